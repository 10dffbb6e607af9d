"""Sequences of any lengths as one array, ordered so that a recurrence reads plain slices."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

Indices = NDArray[np.int64]


@dataclass(frozen=True)
class Packing:
    """Tokens in step order: every sequence's first token, then every second token, and so on.

    Within a step the longest sequence comes first, so the sequences that go on to the next step
    are a prefix of this one.
    """

    sizes: list[int]
    """How many sequences reach each step."""
    sequence: Indices
    """(tokens,) Which of the given sequences a token belongs to."""
    step: Indices
    """(tokens,) A token's place in its sequence."""
    rank: Indices
    """(tokens,) A token's place in its step."""
    offsets: Indices
    """(steps,) Where each step starts."""
    mirror: Tensor
    """(tokens,) The token as far from its sequence's end as this one is from its start."""
    previous: Tensor
    """(tokens - sequences,) The token before each one that follows the first step."""

    @classmethod
    def of(cls, lengths: Indices, device: torch.device | None = None) -> "Packing":
        """Pack sequences of these lengths, none of them zero."""
        longest_first = np.argsort(-lengths, kind="stable")
        sizes = len(lengths) - np.cumsum(np.bincount(lengths))[:-1]
        offsets = np.cumsum(sizes) - sizes
        step = np.repeat(np.arange(len(sizes)), sizes)
        rank = np.arange(len(step)) - offsets[step]
        sequence = longest_first[rank]
        mirror = offsets[lengths[sequence] - 1 - step] + rank
        previous = (offsets[step - 1] + rank)[len(lengths) :]
        return cls(
            sizes.tolist(),
            sequence,
            step,
            rank,
            offsets,
            torch.as_tensor(mirror, device=device),
            torch.as_tensor(previous, device=device),
        )

    @property
    def count(self) -> int:
        """The number of sequences. Their first tokens are the first `count` tokens."""
        return self.sizes[0]

    @property
    def last(self) -> Tensor:
        """(sequences,) Each sequence's last token, longest sequence first."""
        return self.mirror[: self.count]

    def rows(self, starts: Indices) -> Indices:
        """(tokens,) Each token's row in an array where the sequences begin at `starts`."""
        return starts[self.sequence] + self.step
