"""Numbers for the words, characters and other items that a tagger knows."""

from collections.abc import Iterable
from itertools import repeat

import numpy as np

from entitype.common.arrays import Integers

UNKNOWN = 0


class Numbering:
    """Numbers from 1 for the known items; all others are UNKNOWN."""

    def __init__(self, items: Iterable[str]) -> None:
        self.items = list(dict.fromkeys(items))
        self._numbers = {item: number for number, item in enumerate(self.items, 1)}
        self.size = len(self._numbers) + 1

    def __call__(self, items: Iterable[str]) -> Integers:
        return np.fromiter(map(self._numbers.get, items, repeat(UNKNOWN)), np.int64)


_ZEROS = str.maketrans("123456789", "000000000")


def zero_digits(word: str) -> str:
    return word if word.isalpha() else word.translate(_ZEROS)
