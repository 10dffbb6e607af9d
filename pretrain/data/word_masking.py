"""Masking pieces outside the mentions, for the network to predict as BERT does."""

from dataclasses import replace

import numpy as np

from entitype.common.arrays import Integers
from entitype.common.masking import NO_LABEL, MaskedRows
from entitype.pretrain.data.draws import Purpose, RowDraws


def mask_words(
    rows: MaskedRows, rate: float, draws: RowDraws, mask_id: int
) -> tuple[MaskedRows, Integers]:
    """Mask about `rate` of the unlabelled pieces.

    Also return the original id of each masked piece, and NO_LABEL for every other token.
    """
    row = np.repeat(np.arange(len(rows.lengths)), rows.lengths)
    place = np.arange(len(row)) - (np.cumsum(rows.lengths) - rows.lengths)[row]
    hidden = (draws.uniform(row, place, Purpose.HIDDEN_WORD) < rate) & (rows.labels == NO_LABEL)
    masked = replace(rows, input_ids=np.where(hidden, mask_id, rows.input_ids))
    return masked, np.where(hidden, rows.input_ids, NO_LABEL)
