"""The cells of a name table. Each counts how often a name had one use and one label."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike

from entitype.common.arrays import run_starts
from entitype.common.names.keys import Keys
from entitype.common.names.uses import UNTYPED

CELLS = pa.schema(
    [
        ("key", pa.uint64()),
        ("words", pa.uint8()),
        ("use", pa.uint8()),
        ("label", pa.int32()),
        ("count", pa.int64()),
    ]
)
_CELLS_HELD = 4_000_000


def cells_of(
    keys: Keys, *, words: ArrayLike, use: int, labels: ArrayLike = UNTYPED, counts: ArrayLike = 1
) -> pa.Table:
    columns = (keys, words, use, labels, counts)
    types = (field.type.to_pandas_dtype() for field in CELLS)
    return pa.table(
        [np.broadcast_to(c, len(keys)).astype(t) for c, t in zip(columns, types, strict=True)],
        schema=CELLS,
    )


def sum_cells(parts: Iterable[pa.Table]) -> pa.Table:
    """Add up equal cells, sorted by key, use and label. Memory grows only with distinct cells."""
    held, size = [CELLS.empty_table()], 0
    for part in parts:
        held.append(part)
        size += len(part)
        if size > max(_CELLS_HELD, len(held[0])):
            held, size = [_add(pa.concat_tables(held))], 0
    return _add(pa.concat_tables(held))


def _add(cells: pa.Table) -> pa.Table:
    key, words, use, label, count = (column.to_numpy() for column in cells.columns)
    # Two sorts of single integers are many times faster than one by three columns.
    keys, ranks = np.unique(key, return_inverse=True)
    codes = ranks << 32 | use.astype(np.int64) << 28 | label.astype(np.int64) - UNTYPED
    order = np.argsort(codes)
    starts = run_starts(codes[order])
    firsts = order[starts]
    sums = np.add.reduceat(count[order], starts)
    columns = [keys[ranks[firsts]], words[firsts], use[firsts], label[firsts], sums]
    return pa.table(columns, schema=CELLS)
