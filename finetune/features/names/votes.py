"""Tag scores that come directly from a list's matches, bypassing all layers and dropout."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

_TRUST, _RATE = 8.0, 0.03


class Votes(nn.Module):
    """The weights start high, so a tagger begins as a lookup and learns where to depart from it.

    It could not learn to trust the list from a few sentences, whose names it soon memorises. A
    listed type votes for the tagger's type of the same name. If no names agree, or the list has no
    types, each match votes for every type with half the weight.
    """

    own_rate = _RATE

    def __init__(self, listed: Sequence[str], types: Sequence[str]) -> None:
        super().__init__()
        same = [[one.casefold() == own.casefold() for own in types] for one in [*listed, ""]]
        shares = torch.tensor(same, dtype=torch.float32)
        self.weight = nn.Parameter(_TRUST * (shares if shares.any() else shares + 0.5))

    def forward(self, listed: Tensor, roles: Tensor) -> Tensor:
        """(tokens, listed types + 1), (tokens, 4) -> (tokens, tags)"""
        return F.pad(((listed @ self.weight)[:, :, None] * roles[:, None]).flatten(1), (1, 0))
