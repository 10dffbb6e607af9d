"""64-bit keys for names, the same however a name is cased, accented, punctuated or tokenised.

A name is a sequence of *words*: runs of letters and digits, or single Chinese or Japanese
characters. "U.S." and "u s" are the same two words. Stored tables and lexicons depend on every
constant here.
"""

import sys
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from entitype.common.arrays import Integers, mix

Keys = NDArray[np.uint64]

BASE, LONGEST_WORD, LONGEST_NAME = 0x9E3779B97F4A7C15, 128, 16
# A short word's spelling is a small number. This spreads it over all bits, and can be undone.
SPREAD = 0xD6E8FEB86659FD93
POWERS = np.array([pow(BASE, place, 1 << 64) for place in range(LONGEST_WORD)], np.uint64)

# `HashedWords.of` needs about 70 bytes a character, so long lists go through it in parts.
NAMES_AT_ONCE = 100_000

_UNSEEN, GAP, LETTER, WHOLE_WORD = range(4)
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]")
_ALPHANUMERIC = regex.compile(r"[\p{L}\p{N}\p{M}]")
_LETTERS = regex.compile(f"(?:(?!{_UNSPACED.pattern}){_ALPHANUMERIC.pattern})+")
_ACCENTS = regex.compile("[\u0300-\u036f\u3099\u309a]")

# By code point. An entry is filled when its character is first met.
_KINDS, SIZES = np.zeros((2, sys.maxunicode + 1), np.uint8)
SPELLINGS = np.zeros(sys.maxunicode + 1, np.uint64)


def fold(text: str) -> str:
    return _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())


def spelling_of(letters: str) -> int:
    """A 64-bit polynomial hash, so that a word's hash can be computed from those of its parts."""
    return sum(ord(letter) * BASE**place for place, letter in enumerate(letters)) % (1 << 64)


def spellings(keys: Keys) -> Keys:
    """The spellings of the single words that have these keys."""
    return keys * np.uint64(pow(SPREAD, -1, 1 << 64))


class HashedWords(NamedTuple):
    """The hashed words of some texts, which are joined with one character between them.

    `starts` is each word's offset in the joined text. `origins` is each text's offset, followed by
    the offset at which one more text would start.
    """

    keys: Keys
    starts: Integers
    origins: Integers

    @classmethod
    def of(cls, texts: Sequence[str]) -> "HashedWords":
        origins = np.append(0, np.cumsum(np.fromiter(map(len, texts), np.int64) + 1))
        joined = "\n".join(texts).encode("utf-32-le", "surrogatepass")
        points = np.frombuffer(joined, "<u4").astype(np.intp)
        for point in np.unique(points[_KINDS[points] == _UNSEEN]).tolist():
            learn(chr(point))
        kinds = _KINDS[points]
        goes_on = (kinds == LETTER) & np.append(False, kinds == LETTER)[:-1]
        places = np.flatnonzero(kinds != GAP)
        points, firsts = points[places], np.flatnonzero(~goes_on[places])

        sizes = SIZES[points]
        before = np.cumsum(sizes, dtype=np.int64) - sizes
        within = before - before[firsts].repeat(np.diff(firsts, append=len(points)))
        sums = np.add.reduceat(SPELLINGS[points] * POWERS.take(within, mode="clip"), firsts)
        is_word = sums != 0  # an accent by itself is no word
        return cls(sums[is_word] * np.uint64(SPREAD), places[firsts[is_word]], origins)

    def before(self, characters: Integers) -> Integers:
        """How many words start before each of these characters."""
        return np.searchsorted(self.starts, characters)

    def as_names(self) -> tuple[Integers, Keys]:
        """Which of the texts have 1 to LONGEST_NAME words, and their keys."""
        sizes = np.diff(edges := self.before(self.origins))
        usable = np.flatnonzero((sizes > 0) & (sizes <= LONGEST_NAME))
        return usable, name_keys(self.keys, edges[usable], sizes[usable])


def word_end(text: str, start: int) -> int:
    """The end offset of the word that begins at `start`."""
    letters = _LETTERS.match(text, start)
    return letters.end() if letters else start + 1


def name_keys(words: Keys, firsts: Integers, sizes: Integers) -> Keys:
    """The key of each run of words. A run has 1 to LONGEST_NAME of them."""
    keys, mixed = words[firsts], mix(words)
    longer = np.flatnonzero(sizes > 1)
    keys[longer] = mixed[firsts[longer]]
    for place in range(1, LONGEST_NAME):
        longer = longer[sizes[longer] > place]
        keys[longer] = keys[longer] * np.uint64(BASE) + mixed[firsts[longer] + place]
    return keys


def phrases(words: Keys, room: Integers) -> Iterator[tuple[int, Integers, Keys]]:
    """For each size from 2, the first word and the key of every run that fits.

    `room` is how many words a run may have, for each word that it may start at.
    """
    keys = mixed = mix(words)
    firsts = np.arange(len(words))
    for size in range(2, LONGEST_NAME + 1):
        fits = room[firsts] >= size
        if not len(firsts := firsts[fits]) and size > 2:
            return
        keys = keys[fits] * np.uint64(BASE) + mixed[firsts + size - 1]
        yield size, firsts, keys


def room_before(stops: Integers, words: int) -> Integers:
    """For each word, the distance to the next of the ascending `stops` after it, or to the end."""
    edges = np.append(stops, words)
    room: Integers = edges.repeat(np.diff(edges, prepend=0)) - np.arange(words)
    return room


def learn(character: str) -> int:
    """Fill a character's entries in the tables by code point, and return its kind."""
    point, letters = ord(character), fold(character)
    SPELLINGS[point], SIZES[point] = spelling_of(letters), len(letters)
    kind = LETTER if _ALPHANUMERIC.match(character) else GAP
    _KINDS[point] = kind = WHOLE_WORD if _UNSPACED.match(character) else kind
    return kind
