"""Masked rows as the tensors of one forward pass."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from entitype.common.arrays import Integers
from entitype.common.masking import NO_LABEL, MaskedRows
from entitype.pretrain.model.packing import Move, PackedRows

# Padded sizes take this many values between two powers of 2, so padding averages 2% of the tokens.
_SIZES_AN_OCTAVE = 16

NO_ROWS = MaskedRows(*np.zeros((3, 0), np.int64))


@dataclass(frozen=True)
class MaskedBatch:
    """`labels` has one entry for each wanted token. The two counts leave padding out.

    The wanted tokens at `hidden` have no type: they are masked word pieces, whose ids are `words`.
    A window without a labelled token wants its first token, which has no label.
    """

    packed: PackedRows
    labels: Tensor
    hidden: Tensor
    words: Tensor
    tokens: int
    labelled: int

    @classmethod
    def of(
        cls, rows: MaskedRows, words: Integers | None = None, *, window: int, pad: bool = False
    ) -> "MaskedBatch":
        """Pack rows, cutting those longer than `window`. `pad` rounds up to one of a few sizes."""
        tokens = len(rows.input_ids)
        # Every rank must make every pass and give every weight a gradient, if only of zeros.
        padding = max(_padded_size(tokens) if pad else tokens, 1) - tokens
        ids = np.pad(rows.input_ids, (0, padding))
        labels = np.pad(rows.labels, (0, padding), constant_values=NO_LABEL)
        words = np.zeros(0, np.int64) if words is None else words
        guessed = np.flatnonzero(words != NO_LABEL)
        is_labelled = labels != NO_LABEL
        is_labelled[guessed] = True
        labelled = int(is_labelled.sum())
        # Some attention kernels give NaN for a sequence without a query.
        lengths = _cut(np.append(rows.lengths, padding), window)
        starts = np.cumsum(lengths) - lengths
        is_labelled[starts] |= ~np.logical_or.reduceat(is_labelled, starts)
        wanted = np.flatnonzero(is_labelled)
        packed = PackedRows.of(ids, lengths, wanted)
        answers = labels[wanted], np.searchsorted(wanted, guessed), words[guessed]
        types, hidden, pieces = map(torch.from_numpy, answers)
        return cls(packed, types, hidden, pieces, tokens, labelled)

    def to(self, device: torch.device) -> "MaskedBatch":
        return self._moved(lambda tensor: tensor.to(device, non_blocking=True))

    def pin_memory(self) -> "MaskedBatch":
        """Called by torch's loader, so that the copy to a GPU overlaps with its work."""
        return self._moved(Tensor.pin_memory)

    def _moved(self, move: Move) -> "MaskedBatch":
        tensors = move(self.labels), move(self.hidden), move(self.words)
        return MaskedBatch(self.packed.moved(move), *tensors, self.tokens, self.labelled)


def _padded_size(tokens: int) -> int:
    unit = max(8, (1 << tokens.bit_length()) // (2 * _SIZES_AN_OCTAVE))
    return -(-tokens // unit) * unit


def _cut(lengths: Integers, window: int) -> Integers:
    """Split each length into whole windows and a remainder. A length of 0 gives nothing."""
    counts = -(-lengths // window)
    windows = np.full(counts.sum(), window)
    windows[np.cumsum(counts)[counts > 0] - 1] = (lengths[counts > 0] - 1) % window + 1
    return windows
