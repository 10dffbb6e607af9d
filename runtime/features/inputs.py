"""What the inputs of every feature have in common."""

from abc import ABC, abstractmethod
from dataclasses import asdict
from pathlib import Path
from typing import Any, ClassVar, Generic, Self, TypeVar

from numpy.typing import NDArray

from entitype.common.arrays import Integers
from entitype.runtime.features.text import Text

Prepared = TypeVar("Prepared")
Arrays = dict[str, NDArray[Any]]


class Inputs(ABC, Generic[Prepared]):
    """`prepare` runs once for a text, and `arrays` for each batch of its tokens."""

    kind: ClassVar[str]
    """Its name in an exported folder."""

    @abstractmethod
    def prepare(self, text: Text) -> Prepared: ...

    @abstractmethod
    def arrays(self, prepared: Prepared, rows: Integers) -> Arrays:
        """A graph's inputs by name, where `rows` are places in the text's run of tokens."""

    def save(self, folder: Path) -> dict[str, Any]:
        """Write any files at `folder`, and return the rest as JSON. A dataclass has no files."""
        return asdict(self)  # type: ignore[call-overload, no-any-return]

    @classmethod
    def load(cls, stored: dict[str, Any], folder: Path) -> Self:
        return cls(**stored)
