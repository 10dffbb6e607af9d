"""Sequences of any lengths as one array, ordered so that a recurrence reads plain slices."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, Self, TypeVar

import numpy as np

from entitype.common.arrays import Integers

Index = TypeVar("Index", bound=Any)


@dataclass(frozen=True)
class StepOrder(Generic[Index]):
    """Tokens in step order: every sequence's first token, then every second token, and so on.

    Within a step the longest sequence comes first, so the sequences that go on to the next step
    are a prefix of this one.
    """

    sizes: list[int]
    """How many sequences reach each step."""
    sequence: Integers
    """(tokens,) Which of the given sequences a token belongs to."""
    step: Integers
    """(tokens,) A token's place in its sequence."""
    rank: Integers
    """(tokens,) A token's place in its step."""
    offsets: Integers
    """(steps,) Where each step starts."""
    mirror: Index
    """(tokens,) The token as far from its sequence's end as this one is from its start."""
    previous: Index
    """(tokens - sequences,) The token before each one that follows the first step."""

    @classmethod
    def build(cls, lengths: Integers, as_index: Callable[[Integers], Index]) -> Self:
        """Pack sequences of these lengths, none of them zero."""
        longest_first = (-lengths).argsort(kind="stable")
        sizes = len(lengths) - np.bincount(lengths).cumsum()[:-1]
        offsets = sizes.cumsum() - sizes
        step = np.arange(len(sizes)).repeat(sizes)
        rank = np.arange(len(step)) - offsets[step]
        sequence = longest_first[rank]
        mirror = offsets[lengths[sequence] - 1 - step] + rank
        previous = (offsets[step - 1] + rank)[len(lengths) :]
        return cls(
            sizes.tolist(), sequence, step, rank, offsets, as_index(mirror), as_index(previous)
        )

    @property
    def count(self) -> int:
        """The number of sequences. Their first tokens are the first `count` tokens."""
        return self.sizes[0]

    @property
    def last(self) -> Index:
        """(sequences,) Each sequence's last token, longest sequence first."""
        last: Index = self.mirror[: self.count]
        return last

    def rows(self, starts: Integers) -> Integers:
        """(tokens,) Each token's row in an array where the sequences begin at `starts`."""
        return starts[self.sequence] + self.step
