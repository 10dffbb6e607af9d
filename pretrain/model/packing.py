"""Rows joined into one sequence, with what the layers need to keep them apart."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from entitype.common.arrays import Integers
from entitype.common.windows import Window

Move = Callable[[Tensor], Tensor]


@dataclass(frozen=True)
class RowLengths:
    """How many tokens each row has.

    `lengths` stays on the host, so that slicing by it never waits for a GPU. `offsets` is
    (rows + 1,), for the fused attention kernel.
    """

    lengths: list[int]
    offsets: Tensor

    @classmethod
    def of(cls, lengths: Integers) -> "RowLengths":
        offsets = np.concatenate([[0], np.cumsum(lengths)]).astype(np.int32)
        return cls(lengths.tolist(), torch.from_numpy(offsets))

    def moved(self, move: Move) -> "RowLengths":
        return RowLengths(self.lengths, move(self.offsets))


@dataclass(frozen=True)
class PackedRows:
    """The network's input.

    `ids`, `before` and `after` are (tokens,): each token's piece, and how many tokens of its own
    row lie before and after it. `wanted` lists, in order, the tokens whose output is needed,
    and every row has one.
    """

    ids: Tensor
    before: Tensor
    after: Tensor
    rows: RowLengths
    wanted: Tensor
    wanted_rows: RowLengths

    @classmethod
    def of(cls, ids: Integers, lengths: Integers, wanted: Integers | None = None) -> "PackedRows":
        """Pack the rows whose pieces lie end to end in `ids`. By default every token is wanted."""
        places = np.arange(len(ids))
        wanted = places if wanted is None else wanted
        ends = np.cumsum(lengths)
        return cls(
            ids=torch.from_numpy(ids),
            before=torch.from_numpy(places - np.repeat(ends - lengths, lengths)),
            after=torch.from_numpy(np.repeat(ends - 1, lengths) - places),
            rows=RowLengths.of(lengths),
            wanted=torch.from_numpy(wanted),
            wanted_rows=RowLengths.of(np.diff(np.searchsorted(wanted, ends), prepend=0)),
        )

    def moved(self, move: Move) -> "PackedRows":
        """A copy with `move` applied to each tensor, to pin it or to send it to a device."""
        return PackedRows(
            move(self.ids),
            move(self.before),
            move(self.after),
            self.rows.moved(move),
            move(self.wanted),
            self.wanted_rows.moved(move),
        )


def pack_windows(windows: Iterable[Window], tokens: int) -> Iterator[PackedRows]:
    """Join windows, in order, into inputs of about `tokens` tokens."""
    group: list[Window] = []
    filled = 0
    for window in windows:
        group.append(window)
        filled += len(window.ids)
        if filled >= tokens:
            yield _pack(group)
            group, filled = [], 0
    if group:
        yield _pack(group)


def _pack(windows: Sequence[Window]) -> PackedRows:
    ids, wanted = zip(*windows, strict=True)
    lengths = np.array([len(row) for row in ids])
    starts = np.repeat(np.cumsum(lengths) - lengths, [len(places) for places in wanted])
    return PackedRows.of(np.concatenate(ids), lengths, starts + np.concatenate(wanted))
