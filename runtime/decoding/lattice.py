"""The best path through a linear-chain CRF, and the probabilities of tags.

`scores` is (tags, tokens) in step order, so that NumPy's inner loops are the long ones. `moves` is
(from, to), with -inf for what is forbidden. The scores for starting and ending a sentence are
already added to its first and last token. The backward sums of a sentence are the forward sums of
its reverse, so both run in one loop.
"""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from entitype.common.arrays import Integers
from entitype.runtime.decoding.step_order import StepOrder

Doubles = NDArray[np.float64]
Order = StepOrder[Integers]

SAFE_SPREAD = 100.0
"""Every BIOES tag reaches every other within three moves. While a token's scores and the moves
together spread less than this, no product that matters can underflow in double precision."""

_TINY = np.finfo(np.float64).tiny
_PAIRS_AT_ONCE = 1 << 16  # of tags, so that they stay in the processor's cache


def best_path(scores: Doubles, moves: Doubles, order: Order) -> Integers:
    """(tokens,) The Viterbi path. Back pointers are not stored, but recomputed along the path."""
    best = scores.copy()
    steps = [best[:, start : start + size] for start, size in _steps(order)]
    most, outgoing = max(1, _PAIRS_AT_ONCE // moves.size), moves[:, :, None]
    for before, now in pairwise(steps):
        for first in range(0, now.shape[1], most):
            some = now[:, first : first + most]
            some += np.maximum.reduce(before[:, None, first : first + some.shape[1]] + outgoing)

    path = [steps[-1].argmax(0)]
    for now in reversed(steps[:-1]):
        now[:, : len(path[-1])] += moves.take(path[-1], 1)
        path.append(now.argmax(0))
    return np.concatenate(path[::-1])


def sum_paths(scores: Doubles, moves: Doubles, order: Order) -> "ScaledSums | LogSums":
    lowered, moves = scores - scores.max(0), moves - moves.max()
    spread = -sum(one[one > -np.inf].min() for one in (lowered, moves))
    return (ScaledSums if spread <= SAFE_SPREAD else LogSums)(lowered, moves, order)


class ScaledSums:
    """Forward-backward with scaling, which is fast: each step is one matrix product.

    `marginals` is (tags, tokens), the probability of each tag.
    """

    def __init__(self, scores: Doubles, moves: Doubles, order: Order) -> None:
        weights, self._moves, self._order = np.exp(scores), np.exp(moves), order
        both_ways = np.array([self._moves.T, self._moves])
        sums = np.array([weights, weights.take(order.mirror, 1)])
        ones, earlier = np.ones((1, len(moves))), None
        for start, size in _steps(order):
            now = sums[:, :, start : start + size]
            if earlier is not None:
                now *= both_ways @ earlier[:, :, :size]
            now /= ones @ now
            earlier = now
        self._backward: Doubles = sums[1].take(order.mirror, 1)
        self.marginals: Doubles = sums[0] / np.maximum(weights, _TINY, out=weights)
        self.marginals *= self._backward
        self.marginals /= ones @ self.marginals

    def following(self, path: Integers) -> Doubles:
        """(tags, tokens after the first step) Weights for each tag, given the path's tag before."""
        order = self._order
        moves: Doubles = self._moves.T.take(path[order.previous], 1)
        return self._backward[:, order.count :] * moves


class LogSums:
    """Forward-backward in log space, which is slower but right for any scores."""

    def __init__(self, scores: Doubles, moves: Doubles, order: Order) -> None:
        self._moves, self._order = moves, order
        both_ways = np.array([moves, moves.T])[:, :, :, None]
        sums = np.array([scores, scores[:, order.mirror]])
        for before, now in pairwise(sums[:, :, at : at + size] for at, size in _steps(order)):
            now += np.logaddexp.reduce(before[:, :, None, : now.shape[2]] + both_ways, 1)
        self._backward = sums[1].take(order.mirror, 1)
        joint = _weights(sums[0] + self._backward - np.where(scores > -np.inf, scores, 0))
        self.marginals: Doubles = joint / joint.sum(0)

    def following(self, path: Integers) -> Doubles:
        order = self._order
        return _weights(self._backward[:, order.count :] + self._moves[path[order.previous]].T)


def _weights(logs: Doubles) -> Doubles:
    weights: Doubles = np.exp(logs - logs.max(0))
    return weights


def _steps(order: Order) -> list[tuple[int, int]]:
    return list(zip(order.offsets.tolist(), order.sizes, strict=True))
