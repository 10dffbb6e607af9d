"""Text as code points, and tables of what each character is."""

import sys
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from entitype.common.arrays import Integers
from entitype.pipeline.columns.strings import Flags, Strings, lengths
from entitype.pipeline.kernels import kernel

Codes = NDArray[np.uint32]
Bytes = NDArray[np.uint8]


def codes_of(text: str) -> Codes:
    return np.array([text]).view(np.uint32)[: len(text)]


class Joined(NamedTuple):
    """Some strings, each followed by a line break."""

    text: str
    codes: Codes
    starts: Integers
    ends: Integers

    @classmethod
    def of(cls, texts: Strings | Sequence[str]) -> "Joined":
        text, sizes = "\n".join([*texts, ""]), lengths(texts)
        ends = np.cumsum(sizes + 1) - 1
        return cls(text, codes_of(text), ends - sizes, ends)


class CharacterTable:
    """A byte other than zero for each character, which is asked for when that is first met."""

    def __init__(self, describe: Callable[[str], int]) -> None:
        self._describe, self._table = describe, np.zeros(sys.maxunicode + 1, np.uint8)

    def of(self, codes: Codes) -> Bytes:
        found = np.empty(len(codes), np.uint8)
        _look_up(self._table, codes, found)
        if not found.all():
            new = np.flatnonzero(found == 0)
            for code in np.flatnonzero(np.bincount(codes[new])).tolist():
                self._table[code] = self._describe(chr(code))
            found[new] = self._table[codes[new]]
        return found


def stretches(flags: Flags) -> tuple[Integers, Integers]:
    """Where each stretch of true values starts and ends."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False))
    return edges[::2].copy(), edges[1::2].copy()


@kernel
def _look_up(table: Bytes, codes: Codes, found: Bytes) -> None:
    for at in range(len(codes)):
        found[at] = table[codes[at]]
