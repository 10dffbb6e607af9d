"""One number for each token: that of its word, its shape, its part of speech or its relation."""

from dataclasses import dataclass
from functools import cached_property

from entitype.common.arrays import Integers
from entitype.runtime.features.inputs import Arrays, Inputs
from entitype.runtime.features.numbering import Numbering, zero_digits
from entitype.runtime.features.text import Text

SHAPES = ("upper", "lower", "upper first", "upper later", "numeric", "punctuation", "other")


@dataclass
class Lookup(Inputs[Integers]):
    """The `known` items are numbered from 1."""

    known: list[str]

    @cached_property
    def numbering(self) -> Numbering:
        return Numbering(self.known)

    def arrays(self, prepared: Integers, rows: Integers) -> Arrays:
        return {"ids": prepared[rows]}


@dataclass
class WordIds(Lookup):
    kind = "word"
    lower_case: bool
    zero_digits: bool

    def __post_init__(self) -> None:
        self.known = list(dict.fromkeys(map(self.key, self.known)))

    def prepare(self, text: Text) -> Integers:
        return self.numbering(map(self.key, text.forms))[text.form_of]

    def key(self, word: str) -> str:
        word = word.lower() if self.lower_case else word
        return zero_digits(word) if self.zero_digits else word


class ShapeIds(Lookup):
    kind = "shape"

    def prepare(self, text: Text) -> Integers:
        return self.numbering(map(shape, text.forms))[text.form_of]


class PosIds(Lookup):
    kind = "pos"

    def prepare(self, text: Text) -> Integers:
        return self.numbering(tag for sentence in text.sentences for tag in sentence.pos or ())


class RelationIds(Lookup):
    kind = "relation"

    def prepare(self, text: Text) -> Integers:
        return self.numbering(name for s in text.sentences for name in s.relations or ())


def shape(word: str) -> str:
    if word.islower():
        return "lower"
    if word.isupper():
        return "upper"
    if word[:1].isupper():
        return "upper first"
    if word != word.lower():
        return "upper later"
    if any(map(str.isdigit, word)):
        return "numeric"
    return "other" if any(map(str.isalpha, word)) else "punctuation"
