"""Character classes for the finders, and the division of a text into words.

Words are compared *folded*: one byte per character, with `0` for every digit. Different letters may
share a byte, so a match of folded words is only a candidate.
"""

import re
from collections.abc import Callable, Iterable
from functools import cached_property

import numpy as np

from entitype.common.arrays import Integers
from entitype.pipeline.columns.characters import Bytes, CharacterTable, Codes, Joined
from entitype.pipeline.columns.hashing import EMPTY, Hashes, HashTable, extended, span_hashes
from entitype.pipeline.columns.strings import Flags, Strings
from entitype.pipeline.kernels import kernel
from entitype.pipeline.mentions import patterns

CAPITAL, WORD, DIGIT, LETTER, ALPHABETIC, CASELESS, _ANY = (1 << bit for bit in range(7))
SPACE, ZERO = ord(" "), ord("0")

_TESTS: dict[int, Callable[[str], object]] = {
    CAPITAL: re.compile(patterns.UPPER).match,
    WORD: re.compile(r"\w").match,
    DIGIT: re.compile(r"\d").match,
    LETTER: re.compile(patterns.LETTER).match,
    ALPHABETIC: str.isalpha,
    CASELESS: lambda character: character.isalpha() and character.lower() == character.upper(),
}
_HAS_UNSPACED = re.compile(f"[{patterns.UNSPACED}]").search
_LAST_FOLDED = 0xFFFF


def _classify(character: str) -> int:
    return _ANY + sum(bit for bit, test in _TESTS.items() if test(character))


def _fold(character: str) -> int:
    code, classes = ord(character), _classify(character)
    if code > _LAST_FOLDED or not classes & LETTER:
        return SPACE
    return ZERO if classes & DIGIT else code if character.isascii() else code & 127 | 128


CLASSES, FOLDED = CharacterTable(_classify), CharacterTable(_fold)


class FoldedWords:
    """A text's runs of letters and digits, in the scripts that put spaces between words.

    The text must end with a character that is neither.
    """

    def __init__(self, codes: Codes) -> None:
        self.bytes = FOLDED.of(codes)
        found = np.empty((3, len(codes) // 2 + 1), np.int64)
        self.starts, self.ends, self.hashes = found[:, : _find_words(self.bytes, *found)]

    def splits_word(self, places: Integers) -> Flags:
        inside: Flags = (self.bytes[places] != SPACE) & (self.bytes[places - 1] != SPACE)
        return inside


def folded_hashes(texts: Strings) -> Hashes:
    joined = Joined.of(texts)
    return span_hashes(FOLDED.of(joined.codes), joined.starts, joined.ends)


class WordSet:
    """A set of the first folded word of each phrase, or with `last` of the last one."""

    def __init__(self, phrases: Iterable[str], *, last: bool = False) -> None:
        self._phrases, self._last = sorted(phrases), last
        self.is_spaced = not any(map(_HAS_UNSPACED, self._phrases))

    def has(self, hashes: Hashes) -> Flags:
        return self._table.find(hashes) >= 0

    @cached_property
    def _table(self) -> HashTable:
        joined = Joined.of(self._phrases)
        words = FoldedWords(joined.codes)
        firsts, ends = (np.searchsorted(words.starts, at) for at in (joined.starts, joined.ends))
        # Nearly all words are absent, and a sparse table says so at the first try.
        table = HashTable(32 * len(firsts))
        table.add(words.hashes[(ends - 1 if self._last else firsts)[ends > firsts]])
        return table


@kernel
def _find_words(folded: Bytes, starts: Integers, ends: Integers, hashes: Hashes) -> int:
    """Write each word's start, end and hash, and return the number of words.

    The loop writes at every character, which costs less than a mispredicted branch at each word.
    """
    count, start, hashed = 0, 0, EMPTY
    for at in range(len(folded)):
        starts[count], ends[count], hashes[count] = start, at, hashed
        gap = -1 if folded[at] == SPACE else 0  # all bits or none
        count += gap & (start < at)
        start = gap & at + 1 | ~gap & start
        hashed = gap & EMPTY | ~gap & extended(hashed, folded[at])
    return count
