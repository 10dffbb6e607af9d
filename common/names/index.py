"""Looking up keys, most of which are absent, among millions of sorted keys."""

import numpy as np
from numpy.typing import NDArray

from entitype.common.arrays import find, run_starts
from entitype.common.names.keys import Keys

_KEYS_AT_ONCE = 1 << 20
MARKS = np.array([1 << one | 1 << other for one in range(8) for other in range(8)], np.uint8)


class KeyIndex:
    """Sorted keys behind a Bloom filter, which rejects nearly any absent key in one memory read.

    A key's top bits choose a byte, and its next six choose two bits in that byte.
    """

    def __init__(self, keys: Keys) -> None:
        bits = len(keys).bit_length() + 2
        self._keys, self.shift = keys, np.uint64(64 - bits - 6)
        self.marks = np.zeros(1 << bits, np.uint8)
        for start in range(0, len(keys), _KEYS_AT_ONCE):
            np.bitwise_or.at(self.marks, *self._slots(keys[start : start + _KEYS_AT_ONCE]))

    def find(self, wanted: Keys) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """The positions of the keys that were found: in `wanted`, and in this index."""
        slots, marks = self._slots(wanted)
        possible = np.flatnonzero(self.marks.take(slots) & marks == marks)
        places, is_there = find(self._keys, wanted[possible])
        return possible[is_there], places[is_there]

    def _slots(self, keys: Keys) -> tuple[NDArray[np.int64], NDArray[np.uint8]]:
        top = (keys >> self.shift).view(np.int64)
        return top >> 6, MARKS.take(top & 63)


class KeyGroups(KeyIndex):
    """An index of unsorted keys, each with a number. `find` gives each key's group of numbers."""

    def __init__(self, keys: Keys, numbers: NDArray[np.int32]) -> None:
        order = np.argsort(keys, kind="stable")
        starts = run_starts(keys := keys[order])
        super().__init__(keys[starts])
        self._numbers, self._edges = numbers[order], np.append(starts, len(keys)).astype(np.int32)

    def members(self, group: int) -> list[int]:
        """A group's numbers, in the order in which they were given."""
        members: list[int] = self._numbers[self._edges[group] : self._edges[group + 1]].tolist()
        return members
