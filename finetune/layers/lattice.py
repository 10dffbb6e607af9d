"""A CRF's loss, from sums over all the tag paths of packed sentences.

`scores` is (tokens, tags) and `moves` is (from, to), with -inf for what is forbidden. The scores
for starting and ending a sentence are already added to its first and last token.

The backward sums of a sentence are the forward sums of its reverse, so both run in one loop.
"""

from itertools import pairwise
from typing import Any

import torch
from torch import Tensor

from entitype.finetune.layers.packing import Packing
from entitype.runtime.decoding.lattice import SAFE_SPREAD

_LOG_SPACE_CHUNK = 1024


def path_loss(scores: Tensor, moves: Tensor, path: Tensor, packing: Packing) -> Tensor:
    """The negative log-probability of `path`, summed over the sentences."""
    loss: Tensor = _PathLoss.apply(scores, moves, path, packing)  # type: ignore[no-untyped-call]
    return loss


def expected_loss(
    scores: Tensor, moves: Tensor, tags: Tensor, steps: Tensor, packing: Packing
) -> Tensor:
    """Return the expectation of `path_loss`, given the expected counts of tags and of moves."""
    total: Tensor = _PathLoss.apply(scores, moves, None, packing)  # type: ignore[no-untyped-call]
    return total - (_finite(scores) * tags).sum() - (_finite(moves) * steps).sum()


class _PathLoss(torch.autograd.Function):
    """The gradients are the expected counts of tags and moves, minus those of `path` if given."""

    @staticmethod
    def forward(
        ctx: Any, scores: Tensor, moves: Tensor, path: Tensor | None, packing: Packing
    ) -> Tensor:
        sums = _sum_paths(scores, moves, packing)
        if path is None:
            ctx.save_for_backward(sums.marginals.to(scores), sums.expected_moves().to(scores))
            return sums.log_total.to(scores.dtype)
        tags = torch.arange(0, scores.numel(), len(moves), device=path.device) + path
        steps = path[packing.previous] * len(moves) + path[packing.count :]
        counts = (sums.marginals, tags), (sums.expected_moves(), steps)
        ctx.save_for_backward(*(_less_one(*pair).to(scores) for pair in counts))
        own = torch.cat([scores.take(tags), moves.take(steps)]).sum(dtype=torch.float64)
        return (sums.log_total - own).to(scores.dtype)

    @staticmethod
    def backward(ctx: Any, d_loss: Tensor) -> tuple[Tensor, Tensor, None, None]:
        tags, moves = ctx.saved_tensors
        return d_loss * tags, d_loss * moves, None, None


def _less_one(counts: Tensor, places: Tensor) -> Tensor:
    counts.view(-1).index_add_(0, places, counts.new_ones(len(places)), alpha=-1)
    return counts


def _sum_paths(scores: Tensor, moves: Tensor, packing: Packing) -> "_ScaledSums | _LogSums":
    top = scores.amax(1, keepdim=True)
    lowered = scores - top
    spread = -_finite(lowered).min() - _finite(moves - moves.max()).min()
    if spread <= SAFE_SPREAD:
        return _ScaledSums(lowered, top, moves.double(), packing)
    return _LogSums(scores.double(), moves.double(), packing)


class _ScaledSums:
    """The fast forward-backward pass: each step is one matrix product, rescaled to sum to 1.

    `forward` and `backward` are the weights of the paths up to each token and from it on. Both
    include the token's own weight.
    """

    def __init__(self, lowered: Tensor, top: Tensor, moves: Tensor, packing: Packing) -> None:
        self.packing = packing
        self.move_weights = (moves - moves.max()).exp_()
        both_ways = torch.stack([self.move_weights, self.move_weights.T])
        weights = lowered.to(torch.float64, copy=True).exp_()
        sums = weights.new_empty(2, *weights.shape)
        sums[0] = weights
        torch.index_select(weights, 0, packing.mirror, out=sums[1])

        scales = []
        earlier = None
        for size, now in zip(packing.sizes, sums.split(packing.sizes, 1), strict=True):
            if earlier is not None:
                now *= torch.bmm(earlier[:, :size], both_ways)
            scales.append(now.sum(2, keepdim=True))
            earlier = now.div_(scales[-1])
        scale = torch.cat(scales, 1)[0]
        taken_out = top.sum(dtype=torch.float64) + moves.max() * len(packing.previous)
        self.log_total = scale.log().sum() + taken_out

        self.forward, self.backward = sums[0], sums[1].index_select(0, packing.mirror)
        self._spare = sums[1]  # with many tags, new memory costs more than the arithmetic
        weights.clamp_(min=torch.finfo(torch.float64).tiny)
        joint = torch.div(self.forward, weights, out=weights).mul_(self.backward)
        totals = joint.sum(1, keepdim=True)
        self.marginals = joint.mul_(1 / totals)
        self.pair_totals = (scale * totals)[packing.count :]

    def expected_moves(self) -> Tensor:
        before = self._spare[self.packing.count :]
        torch.index_select(self.forward, 0, self.packing.previous, out=before)
        before *= 1 / self.pair_totals
        return self.move_weights * (before.T @ self.backward[self.packing.count :])


class _LogSums:
    """The same sums in log space, which is slower but exact for any scores."""

    def __init__(self, scores: Tensor, moves: Tensor, packing: Packing) -> None:
        self.packing, self.moves = packing, moves
        both_ways = torch.stack([moves, moves.T])[:, None]
        sums = torch.stack([scores, scores[packing.mirror]])
        for before, now in pairwise(sums.split(packing.sizes, 1)):
            now += (before[:, : now.shape[1], :, None] + both_ways).logsumexp(2)
        self.forward, self.backward = sums[0], sums[1, packing.mirror]
        self.log_total = self.forward[packing.last].logsumexp(1).sum()
        self.marginals = (self.forward + self.backward - _finite(scores)).softmax(1)

    def expected_moves(self) -> Tensor:
        before = self.forward[self.packing.previous].split(_LOG_SPACE_CHUNK)
        after = self.backward[self.packing.count :].split(_LOG_SPACE_CHUNK)
        counts = torch.zeros_like(self.moves)
        for left, right in zip(before, after, strict=True):
            pairs = left[:, :, None] + self.moves + right[:, None]
            counts += pairs.flatten(1).softmax(1).sum(0).view_as(counts)
        return counts


def _finite(values: Tensor) -> Tensor:
    return values.nan_to_num(nan=torch.nan, neginf=0)
