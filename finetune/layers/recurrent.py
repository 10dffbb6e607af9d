"""The LSTM and the Syn-LSTM (Xu et al. 2021, section 2.2), with one recurrence for both.

A Syn-LSTM cell is an LSTM cell that writes to its memory from two sources, each with a gate and
a candidate of its own. So a cell's pre-activations are laid out in parts, as

    output gate, forget gate, (gate, candidate) for each source.

All that does not depend on the previous step is computed for every token at once, and the loop
steps both directions together. Its backward pass is written out, because autograd would keep a
dozen small nodes for every step.
"""

from typing import Any

import torch
from torch import Tensor, nn

from entitype.finetune.layers.packing import Packing


class Lstm(nn.Module):
    """(tokens, input_width) -> (tokens, directions * units)."""

    def __init__(self, input_width: int, units: int, *, directions: int = 2) -> None:
        super().__init__()
        self.width = directions * units
        self.inputs = nn.Linear(input_width, directions * 4 * units)
        self.recurrent = nn.Parameter(torch.empty(directions, units, 4 * units))
        for parameter in self.parameters():
            nn.init.uniform_(parameter, -(units**-0.5), units**-0.5)

    def forward(self, x: Tensor, packing: Packing) -> Tensor:
        projected = self.inputs(x).view(len(x), len(self.recurrent), -1)
        return _recur(projected, self.recurrent, packing)


class SynLstm(nn.Module):
    """Words x and their graph encodings g -> (tokens, 2 * units), by equations 1 to 8."""

    def __init__(self, word_width: int, graph_width: int, units: int) -> None:
        super().__init__()
        self.width = 2 * units
        self.words = nn.Linear(word_width, 2 * 4 * units)  # for o, f, i and c~
        self.graph = nn.Linear(graph_width, 2 * 4 * units)  # for o, f, m and s~
        self.recurrent = nn.Parameter(torch.empty(2, units, 6 * units))
        for parameter in self.parameters():
            nn.init.uniform_(parameter, -0.1, 0.1)

    def forward(self, x: Tensor, g: Tensor, packing: Packing) -> Tensor:
        x_shared, x_own = self.words(x).view(len(x), 2, 2, -1).unbind(2)
        g_shared, g_own = self.graph(g).view(len(g), 2, 2, -1).unbind(2)
        projected = torch.cat([x_shared + g_shared, x_own, g_own], dim=2)
        return _recur(projected, self.recurrent, packing)

    @torch.no_grad()
    def graph_gate(self, g: Tensor, output: Tensor, packing: Packing) -> Tensor:
        """(tokens, 2 * units) The gate m, worked out afterwards from what `forward` gave."""
        gate = _by_direction(self.graph(g).view(len(g), 2, 4, -1)[:, :, 2], packing)
        hidden = _by_direction(output.unflatten(1, (2, -1)), packing)
        recurrent = self.recurrent.unflatten(2, (6, -1))[:, :, 4]
        gate[:, packing.count :] += hidden.index_select(1, packing.previous) @ recurrent
        return _by_token(gate.sigmoid(), packing).flatten(1)


def _recur(projected: Tensor, recurrent: Tensor, packing: Packing) -> Tensor:
    hidden: Tensor = _Recurrence.apply(projected, recurrent, packing)  # type: ignore[no-untyped-call]
    return hidden


class _Recurrence(torch.autograd.Function):
    """(tokens, directions, parts * units) -> (tokens, directions * units).

    Inside, tensors are (directions, tokens, ...), with the second direction's sentences reversed.
    """

    @staticmethod
    def forward(ctx: Any, projected: Tensor, recurrent: Tensor, packing: Packing) -> Tensor:
        directions, units, _ = recurrent.shape
        flat = _by_direction(projected, packing)
        parts = flat.unflatten(2, (-1, units))
        cell, squashed, hidden = (flat.new_empty(directions, len(projected), units) for _ in "123")

        # tanh(a) = 2 sigmoid(2a) - 1, so one sigmoid serves all the parts of a step.
        doubled = recurrent.clone()
        doubled.unflatten(2, (-1, units))[:, :, 3::2] *= 2
        parts[:, :, 3::2] *= 2

        h = c = None
        pieces = (
            tensor.split(packing.sizes, 1) for tensor in (flat, parts, cell, squashed, hidden)
        )
        for size, now, now_parts, new_c, tanh_c, new_h in zip(packing.sizes, *pieces, strict=True):
            if h is not None:
                now.baddbmm_(h[:, :size], doubled)
            now.sigmoid_()
            output, forget, *sources = now_parts.unbind(2)
            if c is None:
                new_c.zero_()
            else:
                torch.mul(forget, c[:, :size], out=new_c)
            for gate, candidate in zip(sources[::2], sources[1::2], strict=True):
                new_c.addcmul_(gate, candidate, value=2).sub_(gate)  # equation 7
            torch.tanh(new_c, out=tanh_c)
            h, c = torch.mul(output, tanh_c, out=new_h), new_c  # equation 8

        ctx.save_for_backward(parts, cell, squashed, hidden, recurrent)
        ctx.packing = packing
        return _by_token(hidden, packing).flatten(1)

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, d_output: Tensor) -> tuple[Tensor, Tensor, None]:
        parts, cell, squashed, hidden, recurrent = ctx.saved_tensors
        packing: Packing = ctx.packing
        first = packing.count
        output, forget = parts[:, :, 0], parts[:, :, 1]

        # These are the derivatives of h by the output gate's pre-activation, and of c by the
        # others.
        d_parts = torch.addcmul(parts, parts, parts, value=-1)
        d_parts[:, :, 0] *= squashed
        d_parts[:, :first, 1] = 0
        d_parts[:, first:, 1] *= cell.index_select(1, packing.previous)
        d_parts[:, :, 2::2] *= parts[:, :, 3::2].mul(2).sub_(1)
        d_parts[:, :, 3::2].mul_(parts[:, :, 2::2]).mul_(4)
        d_cell = torch.addcmul(output, hidden, squashed, value=-1)  # so far, this is dh/dc

        d_hidden = _by_direction(d_output.unflatten(1, (len(recurrent), -1)), packing)
        d_flat = d_parts.flatten(2)
        transposed = recurrent.mT.contiguous()
        tensors = (d_hidden, d_cell, forget, d_flat, d_parts[:, :, 0], d_parts[:, :, 1:])
        steps = zip(*(tensor.split(packing.sizes, 1) for tensor in tensors), strict=True)
        later = None
        for d_h, d_c, f, d_all, d_output_gate, d_rest in reversed(list(steps)):
            if later is None:
                d_c *= d_h
            else:
                later_d_all, later_d_c, later_f = later
                size = later_f.shape[1]
                d_h[:, :size].baddbmm_(later_d_all, transposed)
                d_c.mul_(d_h)[:, :size].addcmul_(later_d_c, later_f)
            d_output_gate *= d_h
            d_rest *= d_c.unsqueeze(2)
            later = d_all, d_c, f

        d_recurrent = hidden.index_select(1, packing.previous).mT @ d_flat[:, first:]
        return _by_token(d_flat, packing), d_recurrent, None


def _by_direction(tokens: Tensor, packing: Packing) -> Tensor:
    """A new (directions, tokens, width) tensor, each direction in the order that it reads."""
    result = tokens.new_empty(tokens.shape[1], len(tokens), tokens.shape[2])
    result[0] = tokens[:, 0]
    if len(result) == 2:
        torch.index_select(tokens[:, 1], 0, packing.mirror, out=result[1])
    return result


def _by_token(directions: Tensor, packing: Packing) -> Tensor:
    """The inverse of `_by_direction`."""
    result = directions.new_empty(directions.shape[1], len(directions), directions.shape[2])
    result[:, 0] = directions[0]
    if len(directions) == 2:
        result[:, 1].index_copy_(0, packing.mirror, directions[1])
    return result
