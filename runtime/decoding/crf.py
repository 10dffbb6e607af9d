"""From a network's scores for tags to entities, by a CRF's transitions."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from entitype.common.arrays import Integers, ranges
from entitype.formats.results import ScoredSentence, ScoredSpan
from entitype.formats.sentences import Span
from entitype.runtime.decoding.bioes import Bioes, TagProbabilities
from entitype.runtime.decoding.lattice import Doubles, Order, best_path, sum_paths
from entitype.runtime.decoding.step_order import StepOrder

_SCORES_AT_ONCE = 1 << 17


class TagScores(NamedTuple):
    """(tokens, tags) `scores` for the concatenated sentences with these `numbers`.

    None is empty.
    """

    numbers: Integers
    scores: NDArray[np.floating[Any]]


class _Lattice(NamedTuple):
    """`rows` is each token's place among the sentences end to end, which begin at `starts`."""

    scores: Doubles
    order: Order
    rows: Integers
    starts: Integers

    def unpacked(self, values: NDArray[Any]) -> NDArray[Any]:
        result = np.empty_like(values)
        result[self.rows] = values
        return result


@dataclass(frozen=True)
class CrfDecoder:
    """`start` and `end` are (tags,) and `moves` is (from, to), with -inf for what is forbidden.

    Each method takes all the sentences' `lengths`. A sentence without scores has no entities.
    """

    tags: Bioes
    start: Doubles
    moves: Doubles
    end: Doubles

    @classmethod
    def untrained(cls, tags: Bioes) -> Self:
        return cls(tags, *(np.where(allowed, 0.0, -np.inf) for allowed in tags.allowed()))

    def spans(self, batches: Iterable[TagScores], lengths: Integers) -> list[list[Span]]:
        """As `assess`, without the cost of the probabilities."""
        found: list[list[Span]] = [[] for _ in lengths]
        for numbers, scores in _joined(batches):
            lattice = self._lattice(scores, lengths[numbers])
            path = lattice.unpacked(best_path(lattice.scores, self.moves, lattice.order))
            firsts, kinds = self.tags.runs(path, lattice.starts)
            for _, number, start, end, kind in self._entities(firsts, kinds, lattice):
                found[numbers[number]].append(Span(start, end, kind))
        return found

    def assess(self, batches: Iterable[TagScores], lengths: Integers) -> list[ScoredSentence]:
        found = [ScoredSentence([], 1.0) for _ in lengths]
        for numbers, scores in _joined(batches):
            lattice = self._lattice(scores, lengths[numbers])
            path, alone, given = map(lattice.unpacked, self._path_probabilities(lattice))
            firsts, kinds = self.tags.runs(path, lattice.starts)
            given[firsts] = alone[firsts]
            of_runs = np.minimum(np.multiply.reduceat(given, firsts), 1.0)
            least = np.minimum.reduceat(of_runs, np.searchsorted(firsts, lattice.starts))
            own = [ScoredSentence([], certainty) for certainty in least.tolist()]
            probabilities = of_runs.tolist()
            for run, number, start, end, kind in self._entities(firsts, kinds, lattice):
                own[number].spans.append(ScoredSpan(start, end, kind, probabilities[run]))
            for number, assessed in zip(numbers.tolist(), own, strict=True):
                found[number] = assessed
        return found

    def tag_probabilities(
        self, batches: Iterable[TagScores], lengths: Integers
    ) -> TagProbabilities:
        found = np.zeros((lengths.sum(), self.tags.size), np.float16)
        starts = lengths.cumsum() - lengths
        for numbers, scores in _joined(batches):
            lattice = self._lattice(scores, lengths[numbers])
            marginals = sum_paths(lattice.scores, self.moves, lattice.order).marginals
            found[ranges(starts[numbers], lengths[numbers])[lattice.rows]] = marginals.T
        return found

    def _lattice(self, scores: NDArray[Any], lengths: Integers) -> _Lattice:
        order, starts = StepOrder.build(lengths, np.asarray), lengths.cumsum() - lengths
        packed = scores[rows := order.rows(starts)].T.astype(np.float64, "C")
        packed[:, : order.count] += self.start[:, None]
        packed[:, order.last] += self.end[:, None]
        return _Lattice(packed, order, rows, starts)

    def _path_probabilities(self, lattice: _Lattice) -> tuple[Integers, Doubles, Doubles]:
        """The best path, and its tags' probabilities: alone, and given the tag before."""
        scores, order, *_ = lattice
        path, sums = best_path(scores, self.moves, order), sum_paths(scores, self.moves, order)
        tokens, following = np.arange(len(path)), sums.following(path)
        alone = sums.marginals[path, tokens]
        given = following[path[order.count :], tokens[: following.shape[1]]] / following.sum(0)
        return path, alone, np.concatenate([alone[: order.count], given])

    def _entities(
        self, firsts: Integers, kinds: Integers, lattice: _Lattice
    ) -> Iterator[tuple[int, int, int, int, str]]:
        """For each run that is an entity: its number, its sentence's, and its span and type."""
        runs = np.flatnonzero(kinds >= 0)
        starts, ends = firsts[runs], np.append(firsts, len(lattice.rows))[runs + 1]
        numbers = np.searchsorted(lattice.starts, starts, "right") - 1
        shift = lattice.starts[numbers]
        columns = (one.tolist() for one in (runs, numbers, starts - shift, ends - shift))
        return zip(*columns, map(self.tags.types.__getitem__, kinds[runs].tolist()), strict=True)


def _joined(batches: Iterable[TagScores]) -> Iterator[TagScores]:
    """Merge small batches, since with few tags a step's time is mostly NumPy's call overhead."""
    held: list[TagScores] = []
    for one in batches:
        held.append(one)
        if sum(scores.size for _, scores in held) >= _SCORES_AT_ONCE:
            yield TagScores(*map(np.concatenate, zip(*held, strict=True)))
            held = []
    if held:
        yield TagScores(*map(np.concatenate, zip(*held, strict=True)))
