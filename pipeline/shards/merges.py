"""Grows word pieces by merging the commonest pair of neighbours, again and again.

The trainer of `tokenizers` gives the same pieces, but it takes no counts, only running text, and
needs several times as long.
"""

from collections.abc import Iterator, Mapping, Sequence
from heapq import heappop, heappush

import numpy as np

from entitype.common.arrays import Integers
from entitype.pipeline.columns.characters import Joined

INNER = "##"  # marks a piece that goes on with a word
_FEWEST = 2
_NONE = -1  # between two words, and where a piece was merged into the one before


def grow_pieces(words: Mapping[str, int], alphabet: Sequence[str], size: int) -> list[str]:
    """`alphabet`, which spells every word, and then merged pieces until there are `size`."""
    pieces = list(alphabet)
    pairs = _Spelling(words, alphabet).merges()
    while len(pieces) < size and (pair := next(pairs, None)):
        pieces.append(pieces[pair[0]] + pieces[pair[1]].removeprefix(INNER))
    return pieces


class _Spelling:
    """All words end to end, as a linked list of the numbers of their pieces."""

    def __init__(self, words: Mapping[str, int], alphabet: Sequence[str]) -> None:
        joined = Joined.of(list(words))
        signs, kinds = np.unique(joined.codes, return_inverse=True)
        numbers = {piece: number for number, piece in enumerate(alphabet)}
        opening, inner = (
            np.array([numbers.get(mark + chr(sign), _NONE) for sign in signs.tolist()], np.int64)
            for mark in ("", INNER)
        )
        self._pieces = inner[kinds]
        self._pieces[joined.starts] = opening[kinds[joined.starts]]
        counts = np.fromiter(words.values(), np.int64)
        self._counts = counts.repeat(joined.ends - joined.starts + 1)
        places = np.arange(len(kinds))
        self._before, self._after = np.roll(places, 1), np.roll(places, -1)
        self._next_number = len(alphabet)
        # A pair's places all arise in one merge, so its count can only fall once it is queued.
        self._queue: list[tuple[int, int, Integers]] = []
        self._enqueue(places)

    def merges(self) -> Iterator[tuple[int, int]]:
        """Of equally common pairs, the one with the lowest numbers comes first."""
        while self._queue:
            queued, pair, places = heappop(self._queue)
            left, right = divmod(pair, 1 << 32)
            places = places[self._pieces[places] == left]
            places = places[self._pieces[self._after[places]] == right]
            count = int(self._counts[places].sum())
            if count == -queued:
                yield left, right
                self._merge(self._apart(places) if left == right else places)
            elif count >= _FEWEST:
                heappush(self._queue, (-count, pair, places))

    def _merge(self, places: Integers) -> None:
        gone = self._after[places]
        self._pieces[places], self._pieces[gone] = self._next_number, _NONE
        self._next_number += 1
        self._after[places] = following = self._after[gone]
        self._before[following] = places
        before = self._before[places]
        self._enqueue(np.append(before[self._pieces[before] != self._pieces[places]], places))

    def _apart(self, places: Integers) -> Integers:
        """In a run such as `aaaa` the pairs overlap, so only every other one is merged."""
        numbers = np.arange(len(places))
        overlaps = np.append(False, self._after[places[:-1]] == places[1:])
        firsts = np.maximum.accumulate(numbers * ~overlaps)
        return places[np.flatnonzero((numbers - firsts) % 2 == 0)]

    def _enqueue(self, places: Integers) -> None:
        """The pairs that begin there."""
        pairs = self._pieces[places] << 32 | self._pieces[self._after[places]]
        order = pairs.argsort(kind="stable")[np.count_nonzero(pairs < 0) :]
        pairs, places = pairs[order], places[order]
        edges = np.flatnonzero(np.append(pairs, _NONE) != np.append(_NONE, pairs))
        counts = np.add.reduceat(self._counts[places], edges[:-1])
        kept = np.flatnonzero(counts >= _FEWEST)
        columns = counts[kept], pairs[edges[kept]], edges[kept], edges[kept + 1]
        for count, pair, start, end in zip(*(column.tolist() for column in columns), strict=True):
            heappush(self._queue, (-count, pair, places[start:end]))
