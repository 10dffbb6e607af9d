"""Several lists of strings to search text for, as one table of all their beginnings."""

from collections.abc import Iterable, Sequence

import numpy as np

from entitype.common.arrays import Integers
from entitype.pipeline.columns.characters import Codes, Joined
from entitype.pipeline.columns.hashing import (
    EMPTY,
    GROUP_STEP,
    Hashes,
    HashTable,
    Slots,
    extended,
    grouped,
    slot_of,
    span_hashes,
)
from entitype.pipeline.columns.places import last_up_to
from entitype.pipeline.columns.strings import Flags, Strings, flattened
from entitype.pipeline.kernels import kernel

_PAIRS = 1 << 16
_PAIR_STEP = 251


class Trie:
    """Each string is in one list, its group. Equal strings of a group have one of `numbers`."""

    def __init__(self, texts: Strings, groups: Integers) -> None:
        joined = Joined.of(texts)
        prefixes = np.empty(len(joined.codes), np.int64)
        _hash_prefixes(joined.codes, joined.starts, joined.ends, groups, prefixes)
        self._table = HashTable(len(prefixes))
        self.numbers = self._table.add(prefixes)[0][joined.ends - 1]
        self.slots, self.is_whole = self._table.slots, np.zeros(self._table.size, bool)
        self.is_whole[self.numbers] = True
        self._joined = joined

    @classmethod
    def of_lists(cls, lists: Iterable[Iterable[str]]) -> "Trie":
        listed: Sequence[list[str]] = [sorted(words) for words in lists]
        groups, texts = flattened(listed)
        return cls(texts, groups)

    def search(self, codes: Codes, edges: Integers) -> tuple[Integers, Integers, Integers]:
        """Start, end and number of each leftmost, longest match. No string may be one character.

        Group i is searched for between `edges[i]` and `edges[i + 1]`.
        """
        own, firsts = self._joined.codes, self._joined.starts
        may_open = np.zeros(_PAIRS, bool)
        may_open[(own[firsts] * _PAIR_STEP + own[firsts + 1]) % _PAIRS] = True
        starts, ends = np.empty((2, len(codes) // 2), np.int64)
        found = _search(self.slots, self.is_whole, may_open, codes, edges, starts, ends)
        starts, ends = starts[:found], ends[:found]
        return starts, ends, self.numbers_at(codes, starts, ends, last_up_to(edges, starts))

    def numbers_at(
        self, codes: Codes, starts: Integers, ends: Integers, groups: Integers
    ) -> Integers:
        """Of the strings that these spans spell."""
        return self._table.find(grouped(span_hashes(codes, starts, ends), groups))


@kernel
def longest(slots: Slots, is_whole: Flags, group: int, codes: Codes, at: int, limit: int) -> int:
    """Where the group's longest string that starts there ends, at `limit` at most. 0 for none."""
    hashed, end = EMPTY, 0
    while at < limit:
        hashed = extended(hashed, codes[at])
        number = slots[slot_of(slots, hashed + group * GROUP_STEP), 1]
        if not number:
            break
        at += 1
        if is_whole[number - 1]:
            end = at
    return end


@kernel
def _hash_prefixes(
    codes: Codes, starts: Integers, ends: Integers, groups: Integers, hashes: Hashes
) -> None:
    """The line break after a string gets the hash of the whole string."""
    for span in range(len(starts)):
        hashed = EMPTY
        for at in range(starts[span], ends[span]):
            hashed = extended(hashed, codes[at])
            hashes[at] = hashed + groups[span] * GROUP_STEP
        hashes[ends[span]] = hashed + groups[span] * GROUP_STEP


@kernel
def _search(
    slots: Slots,
    is_whole: Flags,
    may_open: Flags,
    codes: Codes,
    edges: Integers,
    starts: Integers,
    ends: Integers,
) -> int:
    found = 0
    for group in range(len(edges) - 1):
        reached, limit = 0, edges[group + 1]
        for at in range(edges[group], limit - 1):
            if may_open[codes[at] * _PAIR_STEP + codes[at + 1] & _PAIRS - 1] and at >= reached:
                reached = longest(slots, is_whole, group, codes, at, limit)
                if reached:
                    starts[found], ends[found] = at, reached
                    found += 1
    return found
