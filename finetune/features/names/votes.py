"""A list's own scores for the tags, which no layer or dropout stands between."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

_TRUST, _RATE = 8.0, 0.03


class Votes(nn.Module):
    """They start high, so that a tagger begins as a lookup and learns where to depart from it.

    It could not learn that trust from a few sentences, whose names it soon knows by heart.
    A listed type votes for the tagger's type of the same name. If none has one, or the list has no
    types, each gives half as much to all.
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
