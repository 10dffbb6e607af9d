"""Searching ascending places of a text for others, which mostly ascend too."""

import numpy as np

from entitype.common.arrays import Integers
from entitype.pipeline.kernels import kernel

_NEAR = 64


def count_before(places: Integers, wanted: Integers) -> Integers:
    """As `np.searchsorted`, but each search goes on from where the last one ended."""
    counts = np.empty(len(wanted), np.int64)
    _count(places, np.ascontiguousarray(wanted), counts)
    return counts


def last_up_to(places: Integers, wanted: Integers) -> Integers:
    """Which of the places is the last that is not after each of `wanted`, or -1."""
    return count_before(places, wanted + 1) - 1


@kernel
def _count(places: Integers, wanted: Integers, counts: Integers) -> None:
    at, size = 0, len(places)
    for number in range(len(wanted)):
        place = wanted[number]
        if (at and places[at - 1] >= place) or (at + _NEAR < size and places[at + _NEAR] < place):
            at, end = 0, size
            while at < end:
                middle = at + end >> 1
                at, end = (middle + 1, end) if places[middle] < place else (at, middle)
        while at < size and places[at] < place:
            at += 1
        counts[number] = at
