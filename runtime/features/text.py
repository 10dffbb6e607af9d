"""Sentences as every feature takes them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from entitype.common.arrays import Integers
from entitype.formats.sentences import Sentence


@dataclass(frozen=True)
class Text:
    """Sentences, with their tokens in one run. Work on a word's spelling is done once a form."""

    sentences: Sequence[Sentence]
    lengths: Integers
    forms: list[str]
    form_of: Integers
    """(tokens,) Each token's place in `forms`."""
    reused: bool
    """Whether later runs will meet these sentences again, so that caching pays."""

    @classmethod
    def of(cls, sentences: Sequence[Sentence], *, reused: bool = False) -> "Text":
        places: dict[str, int] = {}
        form_of = [places.setdefault(token, len(places)) for s in sentences for token in s.tokens]
        return cls(sentences, lengths_of(sentences), list(places), np.array(form_of, int), reused)


def lengths_of(sentences: Sequence[Sentence]) -> Integers:
    return np.array([len(sentence.tokens) for sentence in sentences], np.int64)
