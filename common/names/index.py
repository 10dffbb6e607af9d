"""Searching millions of keys for others, most of which are not there."""

import numpy as np
from numpy.typing import NDArray

from entitype.common.arrays import find
from entitype.common.names.keys import Keys

_KEYS_AT_ONCE = 1 << 20


class KeyIndex:
    """A flag for each run of top bits turns away most absent keys with one read of memory."""

    def __init__(self, keys: Keys) -> None:
        bits = len(keys).bit_length() + 2
        self._keys, self._shift = keys, np.uint64(64 - bits)
        self._is_used = np.zeros(1 << bits, bool)
        for start in range(0, len(keys), _KEYS_AT_ONCE):
            self._is_used[self._slots(keys[start : start + _KEYS_AT_ONCE])] = True

    def find(self, wanted: Keys) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """The places in `wanted` of those that are there, and their places among the keys."""
        possible = np.flatnonzero(self._is_used[self._slots(wanted)])
        places, is_there = find(self._keys, wanted[possible])
        return possible[is_there], places[is_there]

    def _slots(self, keys: Keys) -> NDArray[np.int64]:
        return (keys >> self._shift).view(np.int64)
