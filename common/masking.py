"""The paper's masking (Ghaddar and Langlais 2019, section 3), for many rows at once.

The pipeline stores one random masking in the shards, and pretraining can sample a new one for each
epoch.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from entitype.common.arrays import Integers, mix
from entitype.common.settings import Settings

if TYPE_CHECKING:  # an encoder loads without it
    import pyarrow as pa

NO_LABEL = -100


class MaskingRates(Settings):
    """How often a mention is hidden. A primary mention names the article's own subject."""

    mention: float = Field(0.2, ge=0, le=1)
    primary: float = Field(0.5, ge=0, le=1)


@dataclass(frozen=True)
class MaskedRows:
    """Rows end to end: `input_ids` and `labels` are (tokens,), and `lengths` is (rows,)."""

    input_ids: Integers
    labels: Integers
    lengths: Integers


def mask_rows(
    rows: "pa.Table", *, rates: MaskingRates, mask_id: int, seed: int, epoch: int | Integers = 0
) -> MaskedRows:
    """Label each mention's pieces, and shrink the hidden mentions to one labelled mask each.

    `rows` needs the columns `id`, `pieces` and `mentions`; `epoch` may differ by row. A row's
    result depends on the seed, its epoch and its id alone, never on the rows beside it.
    """
    pieces, mentions = (rows[name].combine_chunks() for name in ("pieces", "mentions"))
    input_ids = pieces.flatten().to_numpy().astype(np.int64)
    lengths = pieces.value_lengths().to_numpy().astype(np.int64)
    counts = mentions.value_lengths().to_numpy().astype(np.int64)
    flat = mentions.flatten()
    start, end, label, primary = (
        flat.field(name).to_numpy(zero_copy_only=False)
        for name in ("piece_start", "piece_end", "label", "primary")
    )

    row = np.repeat(np.arange(len(rows)), counts)
    epochs = np.broadcast_to(epoch, len(rows))[row]
    draws = uniform(np.full(len(row), seed), epochs, rows["id"].to_numpy()[row], start)
    hidden = draws < np.where(primary, rates.primary, rates.mention)

    sizes = end - start
    first = (np.cumsum(lengths) - lengths)[row] + start
    owner = np.repeat(np.arange(len(row)), sizes)
    within = np.arange(len(owner)) - (np.cumsum(sizes) - sizes)[owner]
    covered = first[owner] + within

    labels = np.full(len(input_ids), NO_LABEL)
    labels[covered] = label[owner]
    input_ids[first[hidden]] = mask_id
    kept = np.ones(len(input_ids), dtype=bool)
    kept[covered[hidden[owner] & (within > 0)]] = False
    np.subtract.at(lengths, row[hidden], sizes[hidden] - 1)
    return MaskedRows(input_ids[kept], labels[kept], lengths)


def uniform(*keys: Integers) -> NDArray[np.float64]:
    """One number in [0, 1) for each tuple of keys."""
    state = np.zeros(len(keys[0]), dtype=np.uint64)
    for key in keys:
        state = mix(state ^ key.astype(np.uint64))
    return (state >> np.uint64(11)).astype(np.float64) / 2.0**53
