"""The entries of a user's list of names, and how its types are told from its names."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from entitype.common.tables import TITLE_HEADER, TYPE_HEADER

_NAME_HEADER = re.compile(r"(pattern|term|phrase|text|word|keyword|mention|surface[ _-]?form)s?")
_TAG = re.compile(r"/\S.*|[A-Z][A-Z\d_-]{2,}")
_BETWEEN_TYPES = re.compile(r"[,;|]|\s(?=/\S)")


class Entry(NamedTuple):
    """`place` says where the file has it, such as "line 3"."""

    place: str
    name: str
    types: tuple[str, ...] = ()


def named_columns(headers: Sequence[str]) -> tuple[int | None, list[int]]:
    """The column of names and those of types, as far as these headers or keys tell."""
    headers = [header.strip("#: ").lower() for header in headers]
    names = [
        column
        for pattern in (TITLE_HEADER, _NAME_HEADER)
        for column, header in enumerate(headers)
        if pattern.fullmatch(header)
    ]
    types = [column for column, header in enumerate(headers) if TYPE_HEADER.fullmatch(header)]
    return (names[0] if names else None), types


@lru_cache(maxsize=4096)
def types_in(*cells: str) -> tuple[str, ...]:
    """`Sports team` is one type. `DRUG|GENE` and `/person /person/actor` are two."""
    parts = (part.strip(" []'\"") for cell in cells for part in _BETWEEN_TYPES.split(cell))
    return tuple(dict.fromkeys(filter(None, parts)))


def are_tags(values: Sequence[str]) -> bool:
    """Whether all are written as `DRUG` or `/person` is. The `TX` of `Austin, TX` is not."""
    return bool(values) and all(map(_TAG.fullmatch, values))


def recur(values: Sequence[str]) -> bool:
    return 0 < 2 * len(set(values)) <= len(values)


def signs_of_types(values: Sequence[str]) -> int:
    is_figer = bool(values) and all(value.startswith("/") for value in values)
    return are_tags(values) + recur(values) + is_figer
