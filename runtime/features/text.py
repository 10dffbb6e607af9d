"""Sentences as every feature takes them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, count

import numpy as np

from entitype.common.arrays import Integers
from entitype.formats.sentences import Sentence


@dataclass(frozen=True)
class Text:
    """Sentences with their tokens concatenated. `forms` are the distinct tokens, to save work."""

    sentences: Sequence[Sentence]
    lengths: Integers
    forms: list[str]
    form_of: Integers
    """(tokens,) Each token's place in `forms`."""
    reused: bool
    """Whether later runs will meet these sentences again, so that caching pays."""

    @classmethod
    def of(cls, sentences: Sequence[Sentence], *, reused: bool = False) -> "Text":
        tokens = list(chain.from_iterable(sentence.tokens for sentence in sentences))
        places = dict(zip(dict.fromkeys(tokens), count()))
        form_of = np.fromiter(map(places.__getitem__, tokens), np.int64, len(tokens))
        return cls(sentences, lengths_of(sentences), list(places), form_of, reused)


def lengths_of(sentences: Sequence[Sentence]) -> Integers:
    return np.array([len(sentence.tokens) for sentence in sentences], np.int64)
