"""What a feature is, and what it is given."""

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
    """The fields of `Sentence` that it reads, beside the tokens."""
    width: int
    fingerprint = ""
    """Of the files that it was made from, if any."""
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
        """(rows, width), where `rows` are places in the text's run of tokens."""

    def passages(self, prepared: Prepared) -> Integers | None:
        """Each sentence's passage, if the feature must read a whole one for any of its tokens."""
        return None

    def export(self, folder: Path) -> None:
        """Write what it was made from at `folder`, which can then serve as its argument."""

    @property
    def device(self) -> torch.device:
        return self._here.device

    def tensor(self, array: np.ndarray) -> Tensor:
        return torch.as_tensor(array, device=self.device)


class FileFeature(Feature[Prepared], ABC):
    """One that is made from a user's text file, which `read` describes."""

    def __init__(
        self,
        argument: str,
        settings: InputSettings,
        vocabulary: Vocabulary,
        read: RecordOptions | None = None,
    ) -> None:
        # Torch lets a plain attribute be set before its own set-up, which `_build` follows at once.
        self.read = (read or RecordOptions()).for_lists()
        super().__init__(argument, settings, vocabulary)
