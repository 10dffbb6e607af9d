"""Fast search for a pattern that starts with a digit or with one of a few words.

`re` would try the pattern at every word. Here it is tried only at words that can start a match.
"""

import re
from collections.abc import Iterable
from itertools import chain

import numpy as np

from entitype.common.arrays import Integers, ranges
from entitype.pipeline.columns.places import last_up_to
from entitype.pipeline.mentions.batch import AnnotationBatch
from entitype.pipeline.mentions.letters import ZERO, WordSet
from entitype.pipeline.mentions.patterns import LETTER, NOTHING, any_of

Matches = list[re.Match[str]]


class Scanner:
    """Finds whole-word matches of `body`, from left to right and without overlaps."""

    def __init__(self, body: str, openings: Iterable[str], *, digits: bool = False) -> None:
        edge = rf"(?!(?<={LETTER}){LETTER})"
        self.pattern = re.compile(f"{edge}(?:{body}){edge}")
        self._openings, self._digits = WordSet(openings), digits

    def matches(self, batch: AnnotationBatch, origins: Integers, limits: Integers) -> Matches:
        """Return the matches in these ascending ranges that start on unlabelled text."""
        text, words = batch.text, batch.words
        if not self._openings.is_spaced:
            spans = zip(origins.tolist(), limits.tolist(), strict=True)
            every = (found for span in spans for found in self.pattern.finditer(text, *span))
            return [found for found in every if not batch.taken[found.start()]]

        firsts = np.searchsorted(words.starts, origins)
        sizes = np.maximum(np.searchsorted(words.ends, limits) - firsts, 0)
        inside = slice(None) if sizes.sum() == len(words.starts) else ranges(firsts, sizes)
        starts, opens = words.starts[inside], self._openings.has(words.hashes[inside])
        if self._digits:
            opens |= words.bytes[starts] == ZERO
        starts = starts[opens]
        starts = starts[~batch.taken[starts]]
        limits = limits[last_up_to(origins, starts)]

        match, matches, reached = self.pattern.match, [], 0
        for start, limit in zip(starts.tolist(), limits.tolist(), strict=True):
            if start >= reached and (found := match(text, start, limit)):
                reached = found.end()
                matches.append(found)
        return matches

    def everywhere(self, batch: AnnotationBatch) -> Matches:
        return self.matches(batch, batch.origins, batch.limits)

    @classmethod
    def of_words(cls, words: Iterable[str], unless: str = NOTHING) -> "Scanner":
        """Return a scanner for any of `words` that the pattern `unless` does not follow."""
        words = list(words)
        return cls(f"{any_of(words)}(?!{unless})", words)


def edges_of_matches(matches: Matches) -> tuple[Integers, Integers]:
    edges = np.fromiter(chain.from_iterable(map(re.Match.span, matches)), np.int64)
    return edges[::2].copy(), edges[1::2].copy()
