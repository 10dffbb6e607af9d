"""`ls:DIR`: a word's lexical similarity to each entity type (Ghaddar and Langlais 2018)."""

from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor, nn

from entitype.common.arrays import Integers
from entitype.finetune.features.base import Feature
from entitype.finetune.features.ls.table import LsTable
from entitype.finetune.features.vocabulary import Vocabulary
from entitype.runtime.features.text import Text


class Similarities(NamedTuple):
    of_forms: Tensor
    form_of: Integers


class LexicalSimilarity(Feature[Similarities]):
    """The similarities are frozen, and only their scale is learned."""

    def _build(self, argument: str, vocabulary: Vocabulary) -> None:
        self.table = LsTable.load(Path(argument).expanduser())
        self.width, self.fingerprint = len(self.table.types), self.table.fingerprint
        self.scale = nn.Parameter(torch.tensor(self.settings.initial_scale))

    def prepare(self, text: Text) -> Similarities:
        return Similarities(self.table.similarities(text.forms).to(self.device), text.form_of)

    def forward(self, prepared: Similarities, rows: Integers) -> Tensor:
        return self.scale * prepared.of_forms.index_select(0, self.tensor(prepared.form_of[rows]))

    def export(self, folder: Path) -> None:
        self.table.save(folder)
