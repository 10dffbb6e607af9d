"""Hiding pieces outside the mentions, for the network to guess as BERT does."""

from dataclasses import replace

import numpy as np

from entitype.common.masking import NO_LABEL, Integers, MaskedRows, uniform

# Keeps these draws apart from those of the mentions' masks, which have the same keys.
_PURPOSE = 3


def hide_words(
    rows: MaskedRows, *, rate: float, mask_id: int, seed: int, ids: Integers, epochs: Integers
) -> tuple[MaskedRows, Integers]:
    """The rows with about `rate` of their unlabelled pieces masked, and what each mask hides.

    Other tokens get NO_LABEL there. A row's result depends on the seed, its epoch and its id alone.
    """
    row = np.repeat(np.arange(len(ids)), rows.lengths)
    place = np.arange(len(row)) - (np.cumsum(rows.lengths) - rows.lengths)[row]
    keys = np.full(len(row), seed), epochs[row], ids[row], place, np.full(len(row), _PURPOSE)
    hidden = (uniform(*keys) < rate) & (rows.labels == NO_LABEL)
    masked = replace(rows, input_ids=np.where(hidden, mask_id, rows.input_ids))
    return masked, np.where(hidden, rows.input_ids, NO_LABEL)
