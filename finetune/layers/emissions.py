"""The last layer before the CRF."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from entitype.runtime.decoding.bioes import Bioes


class Emissions(nn.Linear):
    """Scores each tag. With `shared`, a tag adds the weights of its BIES role and of its type.

    Boundaries are then learned from the names of all types, and a type from all its names' words.
    """

    def __init__(self, width: int, tags: Bioes, *, shared: bool) -> None:
        super().__init__(width, tags.size)
        self.roles = nn.Parameter(torch.zeros(4, width)) if shared else None
        self.types = nn.Parameter(torch.zeros(len(tags.types), width)) if shared else None

    def forward(self, states: Tensor) -> Tensor:
        """(tokens, width) -> (tokens, tags)"""
        return F.linear(states, self.whole_weight(), self.bias)

    def whole_weight(self) -> Tensor:
        weight: Tensor = self.weight
        if self.roles is not None and self.types is not None:
            weight = weight + F.pad((self.types[:, None] + self.roles).flatten(0, 1), (0, 0, 1, 0))
        return weight
