"""Kernels for the name table's keys. Their twins in `common.names` need no numba."""

from collections.abc import Sequence

import numpy as np

from entitype.common.arrays import Integers, mix
from entitype.common.names.index import MARKS, KeyIndex
from entitype.common.names.keys import (
    BASE,
    GAP,
    LETTER,
    LONGEST_NAME,
    LONGEST_WORD,
    POWERS,
    SIZES,
    SPELLINGS,
    SPREAD,
    HashedWords,
    Keys,
    learn,
)
from entitype.pipeline.columns.characters import Bytes, CharacterTable, Codes, Joined
from entitype.pipeline.kernels import kernel

_KINDS = CharacterTable(learn)
_BASE, _MARK_BITS, _MARK_MASK = np.uint64(BASE), np.uint64(6), np.uint64(63)


def name_words(texts: Sequence[str]) -> HashedWords:
    """As `HashedWords.of`."""
    joined = Joined.of(texts)
    kinds, size = _KINDS.of(joined.codes), len(joined.codes)
    sums, starts = np.empty(size, np.uint64), np.empty(size, np.int64)
    count = _spell(joined.codes, kinds, SPELLINGS, SIZES, sums, starts)
    origins = np.append(joined.starts, size)
    return HashedWords(sums[:count] * np.uint64(SPREAD), starts[:count].copy(), origins)


def sift_phrases(words: Keys, room: Integers, known: KeyIndex) -> tuple[Keys, Integers]:
    """As `known_phrases`."""
    room = np.minimum(room, LONGEST_NAME)
    keys, sizes = np.empty(room.sum(), np.uint64), np.empty(room.sum(), np.int64)
    count = _sift(mix(words), room, known.marks, known.shift, keys, sizes)
    found, _ = known.find(keys[:count])
    return keys[found], sizes[found]


@kernel
def _spell(
    codes: Codes, kinds: Bytes, spellings: Keys, sizes: Bytes, sums: Keys, starts: Integers
) -> int:
    count = at = 0
    while at < len(codes):
        start, kind = at, kinds[at]
        at += 1
        if kind == GAP:
            continue
        total, letters = spellings[codes[start]], np.int64(sizes[codes[start]])
        while kind == LETTER and kinds[at] == LETTER:
            total += spellings[codes[at]] * POWERS[min(int(letters), LONGEST_WORD - 1)]
            letters += sizes[codes[at]]
            at += 1
        if total:
            sums[count], starts[count] = total, start
            count += 1
    return count


@kernel
def _sift(
    mixed: Keys, room: Integers, marks: Bytes, shift: np.uint64, keys: Keys, sizes: Integers
) -> int:
    """The phrases that the index's Bloom filter lets through."""
    count = 0
    for first in range(len(mixed)):
        key = mixed[first]
        for size in range(2, room[first] + 1):
            key = key * _BASE + mixed[first + size - 1]
            wanted = MARKS[key >> shift & _MARK_MASK]
            if marks[key >> shift >> _MARK_BITS] & wanted == wanted:
                keys[count], sizes[count] = key, size
                count += 1
    return count
