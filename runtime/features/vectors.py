"""Each token's pretrained vector, and which learned correction is added to it."""

from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from entitype.common.arrays import Integers, find
from entitype.runtime.features.inputs import Arrays, Inputs
from entitype.runtime.features.numbering import UNKNOWN
from entitype.runtime.features.text import Text
from entitype.runtime.features.vector_table import VECTORS, VectorTable


class VectorRows(NamedTuple):
    """For each token, its row in the table and its row of learned changes."""

    vectors: Integers
    changes: Integers


class WordVectors(Inputs[VectorRows]):
    """`learned_rows` are the rows of the table that have a change, in ascending order."""

    kind = "vectors"

    def __init__(self, table: VectorTable, learned_rows: Integers) -> None:
        self.table, self.learned_rows = table, learned_rows

    def prepare(self, text: Text) -> VectorRows:
        rows = self.table.find(text.forms)
        return VectorRows(rows[text.form_of], self.changes_of(rows)[text.form_of])

    def changes_of(self, rows: Integers) -> Integers:
        """For some rows of the table, their rows of learned changes."""
        places, is_learned = find(self.learned_rows, rows)
        return np.where(is_learned, places + 1, UNKNOWN)

    def arrays(self, prepared: VectorRows, rows: Integers) -> Arrays:
        vectors = self.table.vectors(prepared.vectors[rows])
        return {"vectors": vectors, "changes": prepared.changes[rows]}

    def save(self, folder: Path) -> dict[str, Any]:
        VECTORS.write(folder, self.table.write_files(folder))
        return {"learned_rows": self.learned_rows.tolist()}

    @classmethod
    def load(cls, stored: dict[str, Any], folder: Path) -> Self:
        table = VectorTable.load(folder, VECTORS.verified(folder))
        return cls(table, np.array(stored["learned_rows"], np.int64))
