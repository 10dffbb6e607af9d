"""The words of many articles, as `split_words` gives them, and their pieces."""

from itertools import chain
from typing import NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from entitype.common.arrays import Integers, ranges
from entitype.common.pieces import WordPieces
from entitype.common.words import APOSTROPHE, LETTER, SPELT_WITH_APOSTROPHES
from entitype.pipeline.columns.characters import Bytes, CharacterTable, Codes
from entitype.pipeline.columns.hashing import EMPTY, Hashes, HashTable, extended, numbered
from entitype.pipeline.columns.strings import lengths, slices
from entitype.pipeline.kernels import kernel

_CACHED_WORDS = 690_000  # as many as a table of 16 MB takes
_SPACE, _VISIBLE, _LETTER, _DIGIT, _MARK, _POINT, _SPELT, _APOSTROPHE = (1 << n for n in range(8))
_PATTERNS = {_LETTER: LETTER, _DIGIT: r"\d", _MARK: r"\p{M}", _POINT: "[.,]"}
_PATTERNS |= {_SPELT: SPELT_WITH_APOSTROPHES, _APOSTROPHE: APOSTROPHE}
_TESTS = {bit: regex.compile(pattern, regex.V1).match for bit, pattern in _PATTERNS.items()}


def _classify(character: str) -> int:
    bits = sum(bit for bit, test in _TESTS.items() if test(character))
    return _SPACE if character.isspace() else _VISIBLE | bits


_CLASSES = CharacterTable(_classify)


def word_spans(codes: Codes, edges: Integers) -> tuple[Integers, Integers]:
    """Words never straddle one of the ascending edges, and cover every visible character."""
    return _hashed_words(codes, edges)[:2]


def _hashed_words(codes: Codes, edges: Integers) -> tuple[Integers, Integers, Hashes]:
    starts, ends, hashes = np.empty((3, len(codes)), np.int64)
    count = _split(codes, _CLASSES.of(codes), np.append(edges, len(codes)), starts, ends, hashes)
    return starts[:count], ends[:count], hashes[:count]


class TokenisedWords(NamedTuple):
    """`first_pieces` has one more item than there are words: the number of pieces."""

    starts: Integers
    ends: Integers
    first_pieces: Integers
    pieces: NDArray[np.int32]


class WordCutter:
    """Cuts each distinct word once, until it has met a great many."""

    def __init__(self, vocabulary: WordPieces) -> None:
        self.vocabulary = vocabulary
        self._forget(_CACHED_WORDS)

    def _forget(self, capacity: int) -> None:
        self._known = HashTable(capacity)
        self._pieces: NDArray[np.int32] = np.zeros(0, np.int32)
        self._firsts: Integers = np.zeros(capacity, np.int64)
        self._sizes: NDArray[np.int32] = np.zeros(capacity, np.int32)

    def cut(self, text: str, codes: Codes, edges: Integers, max_pieces: int) -> TokenisedWords:
        """The words of `word_spans`, each with at most `max_pieces`."""
        starts, ends, hashes = _hashed_words(codes, edges)
        numbers = self._numbers(text, starts, ends, hashes)
        sizes = np.minimum(self._sizes[numbers], max_pieces, dtype=np.int64)
        pieces = self._pieces[ranges(self._firsts[numbers], sizes)]
        return TokenisedWords(starts, ends, np.append(0, np.cumsum(sizes)), pieces)

    def _numbers(self, text: str, starts: Integers, ends: Integers, hashes: Hashes) -> Integers:
        numbers = self._known.find(hashes)
        unknown = np.flatnonzero(numbers < 0)
        among_new, firsts = numbered(hashes[unknown])
        new, before = unknown[firsts], self._known.size
        if before + len(new) > self._known.capacity:
            self._forget(max(_CACHED_WORDS, len(starts)))
            return self._numbers(text, starts, ends, hashes)

        cut = list(map(self.vocabulary.cut_anew, slices(text, starts[new], ends[new]).tolist()))
        pieces, sizes = np.fromiter(chain.from_iterable(cut), np.int32), lengths(cut)
        self._known.add(hashes[new])
        added = slice(before, self._known.size)
        self._firsts[added] = len(self._pieces) + np.cumsum(sizes) - sizes
        self._sizes[added] = sizes
        self._pieces = np.append(self._pieces, pieces)
        numbers[unknown] = before + among_new
        return numbers


@kernel
def _split(
    codes: Codes, classes: Bytes, limits: Integers, starts: Integers, ends: Integers, hashes: Hashes
) -> int:
    count = at = 0
    for limit in limits:
        while at < limit:
            start, first = at, classes[at]
            at += 1
            if first == _SPACE:
                continue
            goes_on = _LETTER if first & _LETTER else _MARK
            # A number such as `3.5` or `1,000` ends with its last digit.
            while first & _DIGIT and at < limit:
                if classes[at] & _POINT and at + 1 < limit and classes[at + 1] & _DIGIT:
                    goes_on = 0
                elif not classes[at] & _DIGIT:
                    break
                at += 1
            hashed = EMPTY
            for passed in range(start, at):
                hashed = extended(hashed, codes[passed])
            while at < limit and (
                classes[at] & goes_on
                or (
                    classes[at] & _APOSTROPHE
                    and at + 1 < limit
                    and classes[at - 1] & classes[at + 1] & _SPELT
                )
            ):
                hashed = extended(hashed, codes[at])
                at += 1
            starts[count], ends[count], hashes[count] = start, at, hashed
            count += 1
    return count
