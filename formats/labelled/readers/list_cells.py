"""Lists in a CSV file's cells, as JSON, Python, pandas and NumPy write them."""

import ast
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import orjson

from entitype.common.records.file import quote_value
from entitype.common.records.json_files import parse_json
from entitype.formats import limits
from entitype.formats.labelled.source import SentenceFile

_LIST = re.compile(r"""(?s)(?:array\()?[\[(]\s*(?:(?:['"\d[{(]|-\d|[\w.]+\(|nan|None).*)?[\])]""")
# NumPy writes no commas, so they mean nothing here.
_PIECE = re.compile(
    r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|dtype=[^)]*+|[\w.]*+\(|[^\s,:()\[\]{}]++|[^\s,:]"""
)
_CLOSERS = {"[": "]", "(": ")", "{": "}"}


def is_list(cell: str) -> bool:
    """Whether a cell spells a list. A tuple needs a quoted item, as text has round brackets too."""
    return bool(_LIST.fullmatch(cell)) and (cell[0] != "(" or cell.lstrip("(")[0] == "'")


def parse_list(cell: str, source: SentenceFile, line: int) -> Any:
    if (cell := cell.strip()) in ("", "nan", "NaN", "None"):
        return None
    with suppress(orjson.JSONDecodeError):
        orjson.loads(cell)
        return parse_json(cell, source, line)
    with suppress(ValueError, SyntaxError):
        [whole] = _items(iter(_PIECE.findall(cell)), "", limits.NESTING)
        return whole
    raise source.error(
        line, f"{quote_value(cell)} is no whole list. Export the data as JSON Lines."
    )


def _items(pieces: Iterator[str], closer: str, depth: int) -> list[Any]:
    items: list[Any] = []
    for piece in pieces:
        if piece == closer:
            return items
        if piece[-1] in _CLOSERS and depth:
            inner: Any = _items(pieces, _CLOSERS[piece[-1]], depth - 1)
            if piece == "{":
                inner = dict(zip(map(str, inner[::2]), inner[1::2], strict=True))
            elif len(piece) > 1:  # array([1 2]) and np.str_('a') stand for what they hold
                [inner] = inner
            items.append(inner)
        elif piece == "...":
            raise ValueError("NumPy left out the middle of a long list")
        elif not piece.startswith("dtype="):
            items.append(None if piece in ("nan", "<NA>") else ast.literal_eval(piece))
    if closer:
        raise ValueError("a bracket is not closed")
    return items
