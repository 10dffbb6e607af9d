"""`vectors:FILE`: pretrained word vectors, frozen or fine-tuned."""

from pathlib import Path

import numpy as np
from torch import Tensor, nn

from entitype.common.arrays import Integers
from entitype.common.progress import note, warn
from entitype.finetune.features.base import FileFeature
from entitype.finetune.features.vectors.file import read_vectors
from entitype.finetune.features.vocabulary import Vocabulary
from entitype.runtime.features.numbering import UNKNOWN
from entitype.runtime.features.text import Text
from entitype.runtime.features.vector_table import MISSING, VECTORS
from entitype.runtime.features.vectors import VectorRows, WordVectors

LOW_COVERAGE = 50.0
# Larger vectors, such as spaCy's Spanish ones, saturate an LSTM's gates, which then hardly learn.
_LARGEST_DEVIATION = 0.5


class Vectors(FileFeature[VectorRows]):
    """The table stays as it is, so words that training never saw keep their vectors.

    Training learns offsets that are added to the vectors: one for all the words without a vector
    and, with `tune_vectors`, one for each vector that the training data uses.
    """

    def _build(self, argument: str, vocabulary: Vocabulary) -> None:
        self.name, self.table = argument, read_vectors(argument, self.read.encoding)
        self.width, self.fingerprint = self.table.width, self.table.fingerprint
        seen = np.setdiff1d(self.table.find(vocabulary.words), [MISSING])
        deviation = float(self.table.vectors(seen).std()) if len(seen) else 0.0
        self.scale = _LARGEST_DEVIATION / max(deviation, _LARGEST_DEVIATION)
        learned = np.append(MISSING, seen if self.settings.tune_vectors else seen[:0])
        self.inputs = WordVectors(self.table, learned)
        self.changes = nn.Embedding(1 + len(learned), self.width, padding_idx=UNKNOWN, sparse=True)
        nn.init.zeros_(self.changes.weight)

    def prepare(self, text: Text) -> VectorRows:
        found = self.inputs.prepare(text)
        if text.reused:
            self._report(100 * float(np.mean(found.vectors != MISSING)))
        return found

    def forward(self, prepared: VectorRows, rows: Integers) -> Tensor:
        arrays = self.inputs.arrays(prepared, rows)
        changes: Tensor = self.changes(self.tensor(arrays["changes"]))
        return changes.add(self.tensor(arrays["vectors"]), alpha=self.scale)

    def export(self, folder: Path) -> None:
        VECTORS.write(folder, self.table.write_files(folder))

    def _report(self, coverage: float) -> None:
        if coverage >= LOW_COVERAGE:
            note(f"{self.name} has vectors for {coverage:.1f}% of the tokens.")
        else:
            warn(
                f"{self.name} has vectors for ONLY {coverage:.1f}% of the tokens. Check that it is "
                "in the corpus's language, and that the right column is read as the word."
            )
