"""How types are written in a list of names, and how a column of them differs from others."""

import re
from collections.abc import Sequence
from functools import lru_cache
from unicodedata import normalize

from entitype.common.records.fields import mostly

FEW_ROWS = 20  # in a list shorter than this, types need not repeat

_TAG = re.compile(r"/\S+|[A-Z][A-Z\d_-]{2,}")
_NUMBER = re.compile(r"[-+]?\d[\d.,:/ -]*")
_ID = re.compile(r"[A-Za-z]*[-_:]?\d+|\w+://\S+")
_CODE = re.compile(r"[A-Za-z]+[-_:]?[A-Z]?\d+")


@lru_cache(maxsize=65536)
def types_in(*cells: str) -> tuple[str, ...]:
    """The types in cells. `capital city` is one; `city|port` and `LOC CITY` are two each."""
    types: list[str] = []
    for part in re.split(r"[,;|]", normalize("NFKC", "|".join(cells))):
        words = [word for word in (word.strip("[]'\"") for word in part.split()) if word]
        types += words if all(map(_TAG.fullmatch, words)) else [" ".join(words)]
    return tuple(dict.fromkeys(types))


def are_tags(cells: Sequence[str]) -> bool:
    """Whether all are written as `DRUG` or `/person` is. The `TX` of `Austin, TX` is not."""
    types = [one for cell in set(cells) for one in types_in(cell)]
    return bool(types) and all(map(_TAG.fullmatch, types))


def are_repeated(cells: Sequence[str]) -> bool:
    return 0 < 2 * len(set(cells)) <= len(cells)


def are_words(cells: Sequence[str]) -> bool:
    """Whether the cells could be names or types, unlike numbers, dates and ids."""
    are_codes = all(map(_ID.fullmatch, cells)) and not are_repeated(cells)
    return not (are_codes or all(map(_NUMBER.fullmatch, cells)))


def are_ids(cells: Sequence[str]) -> bool:
    """Whether all are like `Q42` or `MESH:D001241`. Plain numbers may as well be counts."""
    return bool(cells) and all(_CODE.fullmatch(cell) for cell in cells)


def are_short(cells: Sequence[str]) -> bool:
    """Whether most cells are short enough to be types, unlike remarks."""
    return mostly(
        cells, lambda cell: all(one.count(" ") < 2 or one.isupper() for one in types_in(cell))
    )
