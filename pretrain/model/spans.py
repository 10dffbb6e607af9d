"""Scoring a span against the text of a label.

A label's vector is its sentence embedding, by the backbone as it was before training. A span's
vector is the mean of its words' vectors, so a span's score is also the mean of its words' scores.
"""

from collections.abc import Container

import torch
import torch.nn.functional as F
from torch import Tensor, nn

SCALE = 20.0
"""A score is this many times a cosine."""
NEUTRAL = 0.2
"""At this cosine, a span makes a label neither more nor less likely than its prior."""


class SpanHead(nn.Linear):
    """It starts as the identity, because a sentence encoder's pieces already lie near labels."""

    def __init__(self, width: int) -> None:
        super().__init__(width, width)
        for weight in self.parameters():
            nn.init.zeros_(weight)

    def forward(self, states: Tensor, firsts: Tensor) -> Tensor:  # type: ignore[override]
        """Return (words, width) unit vectors, from (pieces, width) and each word's first piece."""
        words = run_means(states, torch.arange(len(states), device=states.device), firsts)
        words = words.to(states.dtype)
        return F.normalize((words + super().forward(words)).float())


def has_span_head(weights: Container[str]) -> bool:
    return "span_head.weight" in weights


def run_means(vectors: Tensor, members: Tensor, starts: Tensor) -> Tensor:
    """(runs, width) The mean of the vectors in each run of `members`."""
    return F.embedding_bag(members, vectors.float(), starts, mode="mean")
