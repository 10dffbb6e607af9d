"""Random numbers that depend on the seed, a row's epoch and its id, never on other rows."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from entitype.common.arrays import Integers
from entitype.common.masking import uniform


class Purpose(IntEnum):
    """Makes different uses of randomness at the same position of a row independent."""

    HIDDEN_WORD = 3
    CASE = 4


class RowDraws(NamedTuple):
    seed: int
    ids: Integers
    epochs: Integers

    def uniform(self, rows: Integers, places: Integers, purpose: Purpose) -> NDArray[np.float64]:
        """Return a number in [0, 1) for each pair of a row's index and a position in that row."""
        seeds, purposes = np.full(len(rows), self.seed), np.full(len(rows), purpose)
        return uniform(seeds, self.epochs[rows], self.ids[rows], places, purposes)
