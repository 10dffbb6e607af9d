"""Runs, ranges and searches in flat arrays."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from entitype.common.windows import Integers


def ranges(starts: Integers, sizes: Integers) -> Integers:
    """The numbers of all the ranges, end to end."""
    shifts: Integers = np.repeat(starts - (np.cumsum(sizes) - sizes), sizes)
    return shifts + np.arange(len(shifts))


def edges_of(lists: pa.ListArray) -> Integers:
    """Where each list starts once they are flattened, and where the last ends."""
    return np.append(0, np.cumsum(lists.value_lengths().fill_null(0).to_numpy()))


def lists_of(values: object, sizes: Integers) -> pa.ListArray:
    """The values, cut into lists of these sizes."""
    return pa.ListArray.from_arrays(np.append(0, np.cumsum(sizes)).astype(np.int32), values)


def shifted(lists: pa.ListArray, origins: Integers, field: str | None = None) -> Integers:
    """The numbers in all the lists, or one field of their records, each plus its list's origin."""
    values = lists.flatten().field(field) if field else lists.flatten()
    places: Integers = values.to_numpy() + origins[: len(lists)].repeat(np.diff(edges_of(lists)))
    return places


def find(keys: NDArray[Any], wanted: NDArray[Any]) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
    """Where each of `wanted` is among the sorted `keys`, and whether it is there at all."""
    places = np.zeros(len(wanted), np.intp)
    if not len(keys):
        return places, np.zeros(len(wanted), bool)
    order = np.argsort(wanted)  # searching in order keeps a large table in the processor's cache
    places[order] = np.searchsorted(keys, wanted[order]).clip(max=len(keys) - 1)
    return places, keys[places] == wanted


def run_starts(*columns: NDArray[Any]) -> NDArray[np.intp]:
    """Where each run of equal rows begins."""
    begins = np.zeros(len(columns[0]), bool)
    begins[:1] = True
    for column in columns:
        begins[1:] |= column[1:] != column[:-1]
    return np.flatnonzero(begins)
