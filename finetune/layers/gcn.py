"""A graph convolutional network over dependency trees (Xu et al. 2021, equation 13)."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from entitype.common.arrays import Integers
from entitype.common.tensors.dropout import Dropout
from entitype.finetune.layers.packing import Packing


@dataclass(frozen=True)
class Trees:
    """A batch's dependency trees as one undirected graph, with a self-loop at every token."""

    heads: Tensor
    """(tokens,) Each token's head. A root is its own head."""
    neighbours: Tensor
    """(edges,) The neighbours of the first token, then those of the second, and so on."""
    starts: Tensor
    """(tokens,) Where each token's neighbours start."""
    degrees: Tensor
    """(tokens, 1)"""

    @classmethod
    def of(cls, heads: Integers, packing: Packing) -> "Trees":
        """`heads` are CoNLL-U's numbers, in packed order."""
        tokens = np.arange(len(heads))
        head = np.where(heads > 0, packing.offsets[heads - 1] + packing.rank, tokens)
        attached = head != tokens
        sources = np.concatenate([tokens, tokens[attached], head[attached]])
        targets = np.concatenate([tokens, head[attached], tokens[attached]])
        degrees = np.bincount(sources)
        neighbours = targets[np.argsort(sources, kind="stable")]
        arrays = (head, neighbours, np.cumsum(degrees) - degrees, degrees[:, None])
        return cls(*(torch.as_tensor(array, device=packing.mirror.device) for array in arrays))


class Gcn(nn.Module):
    """(tokens, input_width) -> (tokens, width). With no layers, it returns its input."""

    def __init__(self, input_width: int, width: int, *, layers: int, dropout: float) -> None:
        super().__init__()
        self.width = width if layers else input_width
        self.layers = nn.ModuleList(
            nn.Linear(width if layer else input_width, width) for layer in range(layers)
        )
        self.dropout = Dropout(dropout)

    def forward(self, g: Tensor, trees: Trees) -> Tensor:
        for depth, layer in enumerate(self.layers):
            g = self.dropout(g) if depth else g
            g = layer(_NeighbourMean.apply(g, trees)).relu_()  # type: ignore[no-untyped-call]
        return g


class _NeighbourMean(torch.autograd.Function):
    """The graph is symmetric, so the backward pass is a gather too, and needs no scatter."""

    @staticmethod
    def forward(ctx: Any, g: Tensor, trees: Trees) -> Tensor:
        ctx.trees = trees
        return F.embedding_bag(trees.neighbours, g.detach(), trees.starts, mode="sum").div_(
            trees.degrees
        )

    @staticmethod
    def backward(ctx: Any, d_mean: Tensor) -> tuple[Tensor, None]:
        trees: Trees = ctx.trees
        shares = d_mean / trees.degrees
        return F.embedding_bag(trees.neighbours, shares, trees.starts, mode="sum"), None
