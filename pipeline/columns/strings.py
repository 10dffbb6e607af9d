"""Columns of strings, and functions of one string applied down them."""

from collections.abc import Callable, Iterable, Sequence, Sized
from itertools import chain, repeat
from operator import contains
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from entitype.common.arrays import Integers

Strings = NDArray[np.object_]
Flags = NDArray[np.bool_]


class Columns:
    """The base of a dataclass of arrays that are equally long. Indexing it chooses rows."""

    def __len__(self) -> int:
        return len(next(iter(vars(self).values())))

    def __getitem__(self, rows: Flags | Integers) -> Self:
        places = np.flatnonzero(rows) if rows.dtype == bool else rows
        return type(self)(*(column[places] for column in vars(self).values()))

    def __add__(self, other: Self) -> Self:
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return type(self)(*map(np.concatenate, pairs))


def strings(items: Iterable[Any]) -> Strings:
    return np.fromiter(items, object)


def slices(text: str, starts: Integers, ends: Integers) -> Strings:
    return strings([text[a:b] for a, b in zip(starts.tolist(), ends.tolist(), strict=True)])


def lengths(items: Strings | Sequence[Sized]) -> Integers:
    return np.fromiter(map(len, items), np.int64, len(items))


def flattened(lists: Sequence[Sequence[str]]) -> tuple[Integers, Strings]:
    """The number of each item's list, and the items end to end."""
    return np.arange(len(lists)).repeat(lengths(lists)), strings(chain.from_iterable(lists))


def holds(test: Callable[..., object], *columns: NDArray[Any], among: Flags | None = None) -> Flags:
    """For which rows `test` is true. Those that are not `among` the candidates are not tried."""
    if among is None:
        rows = (column.tolist() for column in columns)
        return np.fromiter(map(test, *rows), bool, len(columns[0]))
    passed = among.copy()
    passed[among] = holds(test, *(column[among] for column in columns))
    return passed


def numbers(function: Callable[..., int], *columns: NDArray[Any]) -> Integers:
    rows = (column.tolist() for column in columns)
    return np.fromiter(map(function, *rows), np.int64, len(columns[0]))


def containing(texts: Strings, part: str) -> Flags:
    return np.fromiter(map(contains, texts.tolist(), repeat(part)), bool, len(texts))


def ending_with(texts: Strings, endings: Iterable[str]) -> Flags:
    tests = map(str.endswith, texts.tolist(), repeat(tuple(endings)))
    return np.fromiter(tests, bool, len(texts))
