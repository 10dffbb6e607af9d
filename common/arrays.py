"""Runs, ranges and searches in flat arrays."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]
Floats = NDArray[np.float32]


def ranges(starts: Integers, sizes: Integers) -> Integers:
    """The concatenation of `range(start, start + size)` for each start and size."""
    shifts: Integers = np.repeat(starts - (np.cumsum(sizes) - sizes), sizes)
    return shifts + np.arange(len(shifts))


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


def mix(state: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """One step of SplitMix64."""
    state = state + np.uint64(0x9E3779B97F4A7C15)
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state ^ (state >> np.uint64(31))


def row_bytes(dtypes: Mapping[str, str]) -> int:
    """The bytes that one item of each of these arrays takes, in all."""
    return sum(np.dtype(dtype).itemsize for dtype in dtypes.values())
