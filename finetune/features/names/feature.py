"""`names:SOURCE`: what a name table knows of each token."""

from pathlib import Path

from torch import Tensor

from entitype.common.arrays import Integers
from entitype.common.progress import warn
from entitype.finetune.features.base import FileFeature
from entitype.finetune.features.names.sources import open_names
from entitype.finetune.features.vocabulary import Vocabulary
from entitype.runtime.features.names import Matched, NameMatches
from entitype.runtime.features.text import Text


class Names(FileFeature[Matched]):
    """It has no weights. It is pruned before training, so the tagger learns on what it carries."""

    def _build(self, argument: str, vocabulary: Vocabulary) -> None:
        self.table = open_names(argument, self.read).pruned(
            round(self.settings.names_megabytes * 1e6)
        )
        self.name, self.fingerprint = argument, self.table.fingerprint
        self.inputs = NameMatches(self.table)
        self.width = self.inputs.width

    def prepare(self, text: Text) -> Matched:
        matched = self.inputs.prepare(text)
        if text.reused and (matched.best < 0).all():
            warn(f"A labelled file has none of the names in {self.name}. Check that list.")
        return matched

    def forward(self, prepared: Matched, rows: Integers) -> Tensor:
        return self.tensor(self.inputs.arrays(prepared, rows)["names"])

    def export(self, folder: Path) -> None:
        self.table.save(folder)
