"""BIOES tags as numbers: 0 is outside, and each type has four tags after it."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from entitype.common.arrays import Integers
from entitype.formats.sentences import Sentence

TagProbabilities = NDArray[np.float16]
"""(tokens, tags)"""

_BEGIN, _INSIDE, _END, _SINGLE = range(4)
_Flags = NDArray[np.bool_]
_Number = TypeVar("_Number", bound=np.floating)


class Bioes:
    def __init__(self, types: Sequence[str]) -> None:
        self.types = list(types)
        self.size = 1 + 4 * len(types)
        self._first_tag = {name: 1 + 4 * number for number, name in enumerate(types)}

    def tags_of(self, types: Iterable[str]) -> list[int]:
        return [self._first_tag[name] + role for name in types for role in range(4)]

    def allowed(self) -> tuple[_Flags, _Flags, _Flags]:
        """Which tags may start a sentence, follow which (from, to), and end a sentence."""
        tags = np.arange(self.size) - 1
        kind, role = tags // 4, tags % 4  # outside behaves as a single of a type of its own
        opens = (role == _BEGIN) | (role == _SINGLE)
        closes = (role == _END) | (role == _SINGLE)
        continues = ~closes[:, None] & ~opens & (kind[:, None] == kind)
        return opens, (closes[:, None] & opens) | continues, closes

    def encode(self, sentences: Iterable[Sentence]) -> Integers:
        """The tags of all the sentences' tokens. An entity of an unknown type is left outside."""
        tags: list[int] = []
        for sentence in sentences:
            row = [0] * len(sentence.tokens)
            for start, end, name in sentence.entities:
                if first := self._first_tag.get(name):
                    roles = [_BEGIN, *[_INSIDE] * (end - start - 2), _END]
                    row[start:end] = [first + r for r in (roles if end - start > 1 else [_SINGLE])]
            tags += row
        return np.array(tags, dtype=np.int64)

    def renumbered(self, probabilities: NDArray[_Number], other: "Bioes") -> NDArray[_Number]:
        """(tokens, other's tags) -> (tokens, tags). A type that is unknown here is outside."""
        if other.types == self.types:
            return probabilities
        firsts = np.array([self._first_tag.get(name, 0) for name in other.types])[:, None]
        places = np.append(0, (firsts + np.arange(4)) * (firsts > 0))
        result = np.zeros((len(probabilities), self.size), probabilities.dtype)
        np.add.at(result.T, places, probabilities.T)
        return result

    def runs(self, tags: Integers, starts: Integers) -> tuple[Integers, Integers]:
        """Where each entity and each outside token starts, and its type's number or -1.

        The sentences are concatenated, and begin at `starts`. An unconstrained CRF can give illegal
        paths, which are read as conlleval reads them.
        """
        kind, role = np.divmod(tags - 1, 4)
        edge = (role == _BEGIN) | (role == _SINGLE)
        edge[1:] |= (role[:-1] >= _END) | (kind[1:] != kind[:-1])
        edge[starts] = True
        return np.flatnonzero(edge), kind[edge]
