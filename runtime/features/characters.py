"""The characters of each distinct word."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from entitype.common.arrays import Integers
from entitype.runtime.features.inputs import Arrays, Inputs
from entitype.runtime.features.numbering import Numbering, zero_digits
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
    def of(cls, words: Iterable[str], *, zero_digits: bool) -> Self:
        spelled = "".join(map(cls("", zero_digits)._spell, words))
        return cls("".join(sorted(set(spelled))), zero_digits)

    @cached_property
    def numbering(self) -> Numbering:
        return Numbering(self.known)

    def prepare(self, text: Text) -> WordCharacters:
        spelled = [self._spell(form) for form in text.forms]
        lengths = np.array([len(word) for word in spelled], dtype=np.int64)
        characters = self.numbering("".join(spelled))
        return WordCharacters(characters, lengths.cumsum() - lengths, lengths, text.form_of)

    def arrays(self, prepared: WordCharacters, rows: Integers) -> Arrays:
        """Each distinct word is a row of `characters`, padded with -1."""
        forms, form_of = np.unique(prepared.form_of[rows], return_inverse=True)
        lengths = prepared.lengths[forms, None]
        steps = np.arange(lengths.max())
        spelled = prepared.characters.take(prepared.starts[forms, None] + steps, mode="clip")
        return {"characters": np.where(steps < lengths, spelled, -1), "forms": form_of}

    def _spell(self, word: str) -> str:
        if len(word) > 2 * _END_LENGTH:
            word = word[:_END_LENGTH] + word[-_END_LENGTH:]
        return (zero_digits(word) if self.zero_digits else word) or " "
