"""What the parser's kernels share: character sets, output buffers and decoding."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from entitype.pipeline.columns.characters import Codes, codes_of
from entitype.pipeline.kernels import kernel
from entitype.pipeline.wikitext.marks import END

Rows = NDArray[np.int32]
Signs = NDArray[np.bool_]

SPACES = "".join(filter(str.isspace, map(chr, range(0x3001))))


def decode(codes: Codes) -> str:
    return str(codes.data, "utf-32-le", "surrogatepass")


def decode_all(codes: Codes) -> list[str]:
    """Decode texts that each end with END."""
    return decode(codes).split(END)[:-1]


def rows(most: int, width: int) -> Rows:
    """Allocate a kernel's output buffer. Rows that stay unused cost no memory."""
    return np.empty((most + 1, width), np.int32)


def signs(characters: str) -> Signs:
    """A set of characters for `has`. The last entry stands for all higher code points."""
    codes = codes_of(characters)
    table = np.zeros(codes.max(initial=0) + 2, np.bool_)
    table[codes] = True
    return table


@kernel
def has(table: Signs, code: int) -> np.bool_:
    found: np.bool_ = table[min(np.uint32(code), np.uint32(len(table) - 1))]
    return found


def replace(text: str, changes: Iterable[tuple[int, int, str]]) -> Codes:
    """Replace spans of a text, given in order as (start, end, new words)."""
    parts: list[str] = []
    position = 0
    for start, end, words in changes:
        parts += (text[position:start], words)
        position = end
    parts.append(text[position:])
    return codes_of("".join(parts))
