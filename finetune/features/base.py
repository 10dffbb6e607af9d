"""The base classes of features."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import ClassVar, Generic, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from entitype.common.arrays import Integers
from entitype.common.records.options import RecordOptions
from entitype.finetune.features.vocabulary import Vocabulary
from entitype.finetune.settings import InputSettings
from entitype.runtime.features.text import Text

Prepared = TypeVar("Prepared")


class Feature(nn.Module, ABC, Generic[Prepared]):
    """`prepare` runs once for a text, and `forward` for each batch of its tokens."""

    needs: ClassVar[frozenset[str]] = frozenset()
    """The fields of `Sentence` that the feature reads besides the tokens."""
    width: int
    fingerprint = ""
    """The fingerprint of the files that the feature was made from, if any."""
    _here: Tensor

    def __init__(self, argument: str, settings: InputSettings, vocabulary: Vocabulary) -> None:
        super().__init__()
        self.settings = settings
        self.register_buffer("_here", torch.empty(0), persistent=False)
        self._build(argument, vocabulary)

    def _build(self, argument: str, vocabulary: Vocabulary) -> None:
        """Make the layers, and set `width`."""

    @abstractmethod
    def prepare(self, text: Text) -> Prepared: ...

    @abstractmethod
    def forward(self, prepared: Prepared, rows: Integers) -> Tensor:
        """Return (rows, width), where `rows` are indices into all the tokens of the text."""

    def passages(self, prepared: Prepared) -> Integers | None:
        """Return each sentence's passage, if the feature can only encode whole passages."""
        return None

    def export(self, folder: Path) -> None:
        """Copy the feature's source into `folder`, which can then serve as its argument."""

    @property
    def device(self) -> torch.device:
        return self._here.device

    def tensor(self, array: np.ndarray) -> Tensor:
        return torch.as_tensor(array, device=self.device)


class FileFeature(Feature[Prepared], ABC):
    """A feature that is made from a user's text file. `read` says how to read that file."""

    def __init__(
        self,
        argument: str,
        settings: InputSettings,
        vocabulary: Vocabulary,
        read: RecordOptions | None = None,
    ) -> None:
        # `_build` needs this, and torch allows setting a plain attribute before `Module.__init__`.
        self.read = (read or RecordOptions()).for_lists()
        super().__init__(argument, settings, vocabulary)
