"""The DCNN, each layer as a matrix product over packed tokens."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from entitype.common.tensors.dropout import Dropout


class Convolutions(nn.ModuleList):
    """The whole stack. Its shapes depend on the number of tokens alone, so it compiles well."""

    def forward(self, states: Tensor, before: Tensor, after: Tensor) -> Tensor:
        for layer in self:
            states = layer(states, before, after)
        return states


class GatedConvolution(nn.Module):
    """A dilated convolution of width 3 with a gated linear unit, which never crosses rows."""

    def __init__(self, width: int, *, dilation: int, residual: bool, dropout: float) -> None:
        super().__init__()
        self.dilation = dilation
        self.filters = nn.Linear(3 * width, 2 * width)
        self.dropout = Dropout(dropout)
        self.norm = nn.LayerNorm(width) if residual else None
        nn.init.normal_(self.filters.weight, std=(3 * width) ** -0.5)
        nn.init.zeros_(self.filters.bias)

    def forward(self, states: Tensor, before: Tensor, after: Tensor) -> Tensor:
        """(tokens, width) -> (tokens, width)"""
        has_left, has_right = ((room >= self.dilation).unsqueeze(1) for room in (before, after))
        taps = _Taps.apply(states, has_left, has_right, self.dilation)  # type: ignore[no-untyped-call]
        output: Tensor = self.dropout(F.glu(self.filters(taps)))
        return output if self.norm is None else self.norm(states + output)


class _Taps(torch.autograd.Function):
    """(tokens, width) -> (tokens, 3 * width): each token between its two neighbours, or zeros.

    Autograd's own backward pass through the shifts would fill and add a whole tensor for each.
    """

    @staticmethod
    def forward(ctx: Any, states: Tensor, has_left: Tensor, has_right: Tensor, gap: int) -> Tensor:
        ctx.save_for_backward(has_left.to(states.dtype), has_right.to(states.dtype))
        ctx.gap = gap
        # One gather, in which a missing neighbour is row 0, of zeros.
        padded = torch.cat([torch.zeros_like(states[:1]), states])
        own = torch.arange(1, padded.shape[0], device=states.device).unsqueeze(1)
        rows = torch.cat([(own - gap) * has_left, own, (own + gap) * has_right], dim=1)
        return padded.index_select(0, rows.flatten()).view(states.shape[0], -1)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None, None, None]:
        (has_left, has_right), gap = ctx.saved_tensors, ctx.gap
        left, middle, right = gradients[0].chunk(3, dim=1)
        total = middle.clone(memory_format=torch.contiguous_format)
        total[:-gap].addcmul_(left[gap:], has_left[gap:])
        total[gap:].addcmul_(right[:-gap], has_right[:-gap])
        return total, None, None, None
