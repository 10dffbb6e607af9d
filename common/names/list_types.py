"""How types are written in a list of names, and how a column of them differs from others."""

import re
from collections.abc import Sequence
from functools import lru_cache
from unicodedata import normalize

from entitype.common.records.fields import mostly

FEW_ROWS = 20  # among which types need not recur

_TAG = re.compile(r"/\S+|[A-Z][A-Z\d_-]{2,}")
_NUMBER = re.compile(r"[-+]?\d[\d.,:/ -]*")
_ID = re.compile(r"[A-Za-z]*[-_:]?\d+|\w+://\S+")
_CODE = re.compile(r"[A-Za-z]+[-_:]?[A-Z]?\d+")


@lru_cache(maxsize=65536)
def types_in(*cells: str) -> tuple[str, ...]:
    """`capital city` is one type. `city|port`, `LOC CITY` and `/person /person/actor` are two."""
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
    """Unlike numbers, dates and ids, which are neither names nor types."""
    are_codes = all(map(_ID.fullmatch, cells)) and not are_repeated(cells)
    return not (are_codes or all(map(_NUMBER.fullmatch, cells)))


def are_ids(cells: Sequence[str]) -> bool:
    """Such as `Q42` and `MESH:D001241`. Plain numbers may as well be counts."""
    return bool(cells) and all(_CODE.fullmatch(cell) for cell in cells)


def are_short(cells: Sequence[str]) -> bool:
    """Unlike remarks."""
    return mostly(
        cells, lambda cell: all(one.count(" ") < 2 or one.isupper() for one in types_in(cell))
    )
