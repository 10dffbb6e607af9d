"""The counts that an encoder's lexicon holds for the word of each piece.

This is pretraining's `Lexicon` in NumPy, since ONNX has neither its search nor its hash.
"""

from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from entitype.common.arrays import Floats, Integers, find
from entitype.common.names.keys import POWERS


class ExportedLexicon(NamedTuple):
    """`spelling` has each piece's key, its number of letters, and 1 if it continues a word."""

    spelling: Integers
    keys: Integers
    rows: NDArray[Any]
    counts: NDArray[Any]

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(*(np.load(folder / f"{name}.npy", mmap_mode="r") for name in cls._fields))

    def save(self, folder: Path) -> None:
        for name, array in self._asdict().items():
            np.save(folder / f"{name}.npy", array)

    def of(self, ids: Integers, real: NDArray[np.bool_]) -> Floats:
        """`ids` and the mask `real` are (windows, longest). Returns (windows, longest, columns)."""
        keys, letters, continues = self.spelling[ids.ravel()].T
        starts_word = (continues == 0) | ~real.ravel()
        starts_word[:: ids.shape[1]] = True
        firsts, word_of = np.flatnonzero(starts_word), np.cumsum(starts_word) - 1
        before = np.cumsum(letters) - letters
        powers = POWERS.view(np.int64).take(before - before[firsts][word_of], mode="clip")
        places, is_known = find(self.keys, np.add.reduceat(keys * powers, firsts))
        counts = is_known[:, None] * self.counts[self.rows[places]]
        return np.asarray(counts[word_of].reshape(*ids.shape, -1), np.float32)
