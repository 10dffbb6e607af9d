"""The characters of each distinct word."""

import string
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from entitype.common.arrays import Integers
from entitype.runtime.features.inputs import Arrays, Inputs
from entitype.runtime.features.numbering import UNKNOWN, Numbering, zero_digits
from entitype.runtime.features.text import Text

# A longer token, such as a web address, keeps this many characters of each end.
_END_LENGTH = 20


@dataclass(frozen=True)
class WordCharacters:
    """The characters of a text's forms, end to end."""

    characters: Integers
    starts: Integers
    lengths: Integers
    form_of: Integers


@dataclass
class CharacterIds(Inputs[WordCharacters]):
    """The `known` characters are numbered from 1."""

    kind = "characters"
    known: str
    zero_digits: bool

    @classmethod
    def of(cls, words: Iterable[str], *, zeroed: bool) -> Self:
        spelled = "".join(map(_ends, words))
        return cls("".join(sorted(set(zero_digits(spelled) if zeroed else spelled))), zeroed)

    @cached_property
    def numbering(self) -> Numbering:
        return Numbering(self.known)

    def prepare(self, text: Text) -> WordCharacters:
        spelled = list(map(_ends, text.forms))
        lengths = np.fromiter(map(len, spelled), np.int64, len(spelled))
        points = np.frombuffer("".join(spelled).encode("utf-32-le", "surrogatepass"), "<u4")
        characters = self._by_code_point.take(points, mode="clip")
        return WordCharacters(characters, lengths.cumsum() - lengths, lengths, text.form_of)

    def arrays(self, prepared: WordCharacters, rows: Integers) -> Arrays:
        """Each distinct word is a row of `characters`, padded with -1."""
        forms, form_of = np.unique(prepared.form_of[rows], return_inverse=True)
        lengths = prepared.lengths[forms, None]
        steps = np.arange(lengths.max())
        spelled = prepared.characters.take(prepared.starts[forms, None] + steps, mode="clip")
        return {"characters": np.where(steps < lengths, spelled, -1), "forms": form_of}

    @cached_property
    def _by_code_point(self) -> Integers:
        """Each code point's number. The last entry stands for every higher code point."""
        known = self.known + string.digits
        numbers = np.full(ord(max(known)) + 2, UNKNOWN)
        read = zero_digits(known) if self.zero_digits else known
        numbers[list(map(ord, known))] = self.numbering(read)
        return numbers


def _ends(word: str) -> str:
    if len(word) > 2 * _END_LENGTH:
        return word[:_END_LENGTH] + word[-_END_LENGTH:]
    return word or " "
