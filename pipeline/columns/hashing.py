"""64-bit hashes that stand for spans of text, and a table of them.

With Arrow's `dictionary_encode` and `index_in` in their place, the whole job takes over a tenth
longer, since Arrow builds its table anew for each lookup. Nor can a kernel probe Arrow's table,
or workers map it from a file, as the search for terms does.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from entitype.common.arrays import Integers
from entitype.pipeline.columns.characters import Bytes, Codes, Joined
from entitype.pipeline.columns.strings import Flags, Strings
from entitype.pipeline.kernels import kernel

Hashes = NDArray[np.int64]
# A row holds a hash and its number plus one, or two zeros.
Slots = NDArray[np.int64]

EMPTY = 0x243F6A8885A308D3  # the hash of no text
GROUP_STEP = 0x2545F4914F6CDD1D
_FACTOR = 0x5851F42D4C957F2D


def span_hashes(codes: Codes | Bytes, starts: Integers, ends: Integers) -> Hashes:
    hashes = np.empty(len(starts), np.int64)
    _hash_spans(codes, starts, ends, hashes)
    return hashes


def string_hashes(texts: Strings | Sequence[str]) -> Hashes:
    joined = Joined.of(texts)
    return span_hashes(joined.codes, joined.starts, joined.ends)


def grouped(hashes: Hashes, groups: Integers) -> Hashes:
    """Equal only within one group, such as an article."""
    return hashes + groups * GROUP_STEP


class HashTable:
    """Numbers distinct hashes from 0, in the order in which they come."""

    def __init__(self, capacity: int) -> None:
        self.capacity, self.size = capacity, 0
        self.slots: Slots = np.zeros((2 << (capacity * 3 // 4).bit_length(), 2), np.int64)

    def add(self, hashes: Hashes) -> tuple[Integers, Integers]:
        """The number of each, and for each new number the place where it first comes."""
        if self.size + len(hashes) > self.capacity:
            raise ValueError("the table is too small")
        numbers, firsts = np.empty((2, len(hashes)), np.int64)
        new = _add(self.slots, self.size, hashes, numbers, firsts)
        self.size += new
        return numbers, firsts[:new]

    def find(self, hashes: Hashes) -> Integers:
        """The number of each, or -1."""
        numbers = np.empty(len(hashes), np.int64)
        _find(self.slots, hashes, numbers)
        return numbers


def numbered(hashes: Hashes) -> tuple[Integers, Integers]:
    """As `add` to a new table."""
    return HashTable(len(hashes)).add(hashes)


def places_in(known: Hashes, wanted: Hashes) -> Integers:
    """Where each of `wanted` first is in `known`, or -1."""
    table = HashTable(2 * len(known))
    _, firsts = table.add(known)
    return np.append(firsts, -1)[table.find(wanted)]


def is_in(known: Hashes, wanted: Hashes) -> Flags:
    return places_in(known, wanted) >= 0


@kernel
def extended(hashed: int, code: int) -> int:
    """The hash of a text with one more character."""
    hashed = (hashed ^ code) * _FACTOR
    return hashed ^ (hashed >> 32 & 0xFFFFFFFF)


@kernel
def slot_of(slots: Slots, hashed: int) -> int:
    """The row that holds a hash, or the free one that would."""
    mask = len(slots) - 1
    slot = hashed * _FACTOR >> 32 & mask
    while slots[slot, 1] and slots[slot, 0] != hashed:
        slot = slot + 1 & mask
    return slot


@kernel
def _hash_spans(codes: Codes | Bytes, starts: Integers, ends: Integers, hashes: Hashes) -> None:
    for span in range(len(starts)):
        hashed = EMPTY
        for at in range(starts[span], ends[span]):
            hashed = extended(hashed, codes[at])
        hashes[span] = hashed


@kernel
def _add(slots: Slots, size: int, hashes: Hashes, numbers: Integers, firsts: Integers) -> int:
    new = 0
    for at in range(len(hashes)):
        slot = slot_of(slots, hashes[at])
        if not slots[slot, 1]:
            firsts[new] = at
            new += 1
            slots[slot, 0], slots[slot, 1] = hashes[at], size + new
        numbers[at] = slots[slot, 1] - 1
    return new


@kernel
def _find(slots: Slots, hashes: Hashes, numbers: Integers) -> None:
    for at in range(len(hashes)):
        numbers[at] = slots[slot_of(slots, hashes[at]), 1] - 1
