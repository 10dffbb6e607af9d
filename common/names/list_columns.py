"""Which of a list's named fields hold its names, their types and their ids."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from entitype.common.names.list_types import FEW_ROWS, are_repeated, are_short, are_tags, are_words
from entitype.common.records.fields import (
    Sample,
    columns_for_role,
    given_column,
    key_for,
    normalise_field_name,
    unclear_field_error,
)
from entitype.common.records.file import RecordFile

_NO_TYPES = ", or pass --columns type=none"


class ListColumns(NamedTuple):
    """The positions, from 0, of a list's columns. `ids` are those that may hold ids.

    The lines up to number `titles` are titles, and hold no entries.
    """

    name: int
    types: Sequence[int]
    titles: int = 0
    ids: Sequence[int] = ()


def is_header(cells: list[str], file: RecordFile) -> bool:
    given = {normalise_field_name(file.options.columns.get(role, "")) for role in ("name", "type")}
    if any(
        name in given and name and not name.isdecimal() for name in map(normalise_field_name, cells)
    ):
        return True
    is_named = key_for("name", *cells) or (cells[1:] and key_for("name_type", *cells))
    has_a_type = any(are_tags([cell]) for cell in cells) and not "".join(cells).isupper()
    return is_surely_a_header(cells) or bool(is_named and not has_a_type)


def is_surely_a_header(cells: list[str]) -> bool:
    if not cells[1:]:
        return normalise_field_name(cells[0]) == "name"
    return bool(key_for("name", *cells)) and any(map(_type_stem, cells))


def columns_by_name(sample: Sample, file: RecordFile) -> ListColumns:
    """Choose columns by their headers. `name` and `type` win; others count only if unambiguous."""
    keys, given = list(sample), file.options.columns
    cells = list(map(_as_cells, sample.values()))
    ids = [at for at, key in enumerate(keys) if _holds_ids(key)]
    ids = [at for at in ids if normalise_field_name(keys[at]) == "id"] or ids
    worded = [at for at, key in enumerate(keys) if are_words(cells[at]) and not key_for("id", key)]
    worded = [at for at in worded if at not in ids] or worded
    types = given_types(keys, file)
    typed = [at for at, key in enumerate(keys) if _type_stem(key)]
    plain = [at for at in typed if _type_stem(keys[at]) in ("type", "types")]

    if "name" in given:
        names = [given_column("name", keys, len(keys), file)]
    else:
        names = [at for at in columns_for_role("name", keys) if at not in (types or ())]
        names = [at for at in names if normalise_field_name(keys[at]) == "name"] or names
        others = [at for at in range(len(keys)) if at not in (types or plain or typed)]
        names = names or [at for at in others if at in worded] or others
    if len(names) != 1:
        raise unclear_field_error("name", [keys[at] for at in names] or keys, file)

    if types is None:
        types = [at for at in plain or typed if at not in names]
        if not types:
            others = [at for at in worded if at not in names and not key_for("remark", keys[at])]
            others = [at for at in others if are_short(cells[at])]
            is_alone = len(worded) == 2 and len(cells[names[0]]) < FEW_ROWS
            types = [
                at for at in others if is_alone or are_tags(cells[at]) or are_repeated(cells[at])
            ]
        if not plain and len({_type_stem(keys[at]) or at for at in types}) > 1:
            raise unclear_field_error("type", [keys[at] for at in types], file, _NO_TYPES)
    return ListColumns(names[0], types, ids=[at for at in ids if at not in (*names, *types)])


def id_column(columns: ListColumns, keys: Sequence[str], file: RecordFile) -> int | None:
    if (given := file.options.columns.get("id")) is not None:
        return None if given == "none" else given_column("id", keys, len(keys), file)
    if len(columns.ids) > 1:
        raise unclear_field_error(
            "id", [keys[at] for at in columns.ids], file, ", or pass --columns id=none"
        )
    return next(iter(columns.ids), None)


def given_types(keys: Sequence[str], file: RecordFile) -> list[int] | None:
    if (given := file.options.columns.get("type")) is None:
        return None
    return [] if given == "none" else [given_column("type", keys, len(keys), file)]


def _holds_ids(key: str) -> bool:
    """Whether a header names a column of ids, as `id` and `MeSH ID` do, but not `type_id`."""
    stem, _, last = normalise_field_name(key).rpartition("_")
    return bool(key_for("name_id", last)) and not (stem and (_type_stem(stem) or last == "code"))


def _type_stem(key: str) -> str:
    """A header of types without its number: `fine_type` for `fineType 2`. Empty for others."""
    stem = re.sub(r"_?\d+$", "", normalise_field_name(key))
    return stem if key_for("name_type", stem.rpartition("_")[2]) else ""


def _as_cells(values: Sequence[Any]) -> list[str]:
    items = (item for value in values for item in (value if isinstance(value, list) else [value]))
    return [item for item in items if isinstance(item, str)]
