"""A name's counts in the name table, as a feature vector."""

from typing import NamedTuple

import numpy as np

from entitype.common.arrays import Floats, Integers
from entitype.common.labels import kinds_of
from entitype.common.names.table import NameTable
from entitype.common.names.uses import HELD_OUT, UNTYPED, Use

_WHOLE = [Use.TITLE, Use.ANCHOR, Use.MENTION]
_PART = [Use.IN_TITLE, Use.IN_MENTION]
# A rule repeats its mistakes within an article, so links and titles weigh more than mentions.
_WEIGHTS = np.zeros(len(Use), np.float32)
_WEIGHTS[_WHOLE + _PART] = 3, 1, 0.5, 2, 0.5
_COUNT_SCALE = 0.25


class Profiles(NamedTuple):
    """A row for each name, as a `whole` name and as a `part` of longer ones.

    `share` is the fraction of its uses that are names and not plain words, and `linked` how often
    it is a link.
    """

    whole: Floats
    part: Floats
    share: Floats
    linked: Floats


class Profiler:
    """Makes profiles: the shares of fine and top-level types, and then the counts behind them."""

    def __init__(self, table: NameTable) -> None:
        self._table, types = table, len(table.labels)
        self._kind_columns = types + kinds_of(table.labels)
        self._types = int(self._kind_columns.max(initial=-1)) + 1
        self.widths = [self._types + len(uses) + 3 for uses in (_WHOLE, _PART)]

    def of(self, names: Integers) -> Profiles:
        owners, marked, labels, counts = self._table.cells(names)
        uses, size = marked.astype(np.int64) % HELD_OUT, len(names)
        by_use = _sums(owners, uses, counts, (size, len(Use)))
        plain = by_use[:, Use.PLAIN]

        def profile(chosen: list[Use]) -> Floats:
            typed = np.isin(uses, chosen) & (labels != UNTYPED)
            rows, weights = owners[typed], (counts * _WEIGHTS[uses])[typed]
            columns = np.append(labels[typed], self._kind_columns[labels[typed]])
            types = _sums(np.tile(rows, 2), columns, np.tile(weights, 2), (size, self._types))
            known, total = types.sum(1) / 2, by_use[:, chosen] @ _WEIGHTS[chosen]
            share = total / (total + plain + 1e-6)
            shares = np.sqrt(types * (np.sqrt(share) / (known + 1))[:, None])
            logs = _COUNT_SCALE * np.log1p(by_use[:, [*chosen, Use.PLAIN]])
            return np.column_stack([shares, logs, share, known / (total + 1e-6)])

        whole = profile(_WHOLE)
        linked = by_use[:, Use.ANCHOR] / (by_use[:, [Use.PLAIN, Use.MENTION]].sum(1) + 1)
        return Profiles(whole, profile(_PART), whole[:, -2], linked.clip(max=1))


def _sums(rows: Integers, columns: Integers, values: Floats, shape: tuple[int, int]) -> Floats:
    cells = np.bincount(rows * shape[1] + columns, values, shape[0] * shape[1])
    return cells.reshape(shape).astype(np.float32)
