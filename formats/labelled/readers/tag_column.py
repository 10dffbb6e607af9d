"""Which column, or which key of CoNLL-U's MISC column, holds the entity tags."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

from entitype.common.records.fields import columns_for_role
from entitype.formats.labelled.readers.brackets import is_bracket_cell
from entitype.formats.labelled.readers.known_tags import CHUNK_TYPES, POS_TAGS
from entitype.formats.labelled.source import SentenceFile
from entitype.formats.tags import EMPTY_CELLS, INTEGER, OUTSIDE, is_tag, parse_tag

# Bars separate the items of MISC. After a space or comma, only a key or a whole tag starts another.
_BETWEEN_ITEMS = re.compile(r"\s*\|\s*|[\s,;](?=[\w:-]++ ?=)|(?<!=)\s(?=[BIESLU]-\w|O$)")


class TagKind(IntEnum):
    """What a column's cells look like. A later kind is likelier to hold the entities."""

    NUMBERS = 1
    CHUNKS = 2
    OUTSIDE = 3
    BARE = 4
    BRACKETS = 5
    MARKED = 6


class TagColumn(NamedTuple):
    """`cells` is a sample of its tags. With a `key`, the cells are like `Key=B-PER|Other=No`."""

    column: int
    key: str | None
    kind: TagKind
    cells: Sequence[str]

    def __str__(self) -> str:
        return self.key or str(self.column + 1)


def value_of(cell: str, key: str) -> str:
    """The value of a key in a MISC cell. The empty key stands for an item without a name."""
    for item in _items(cell):
        name, _, value = item.rpartition("=")
        if name.rstrip() == key and (key or is_tag(value)):
            return value
    return "O"


def _items(cell: str) -> list[str]:
    if " " in cell or "," in cell or ";" in cell:
        return [item.strip(" ,;") for item in _BETWEEN_ITEMS.split(cell)]
    return cell.split("|")


def tag_kind(cells: Sequence[str], *, trusted: bool = False) -> TagKind | None:
    """The kind of tags that these are, if any. A `trusted` column is known to hold tags."""
    counts = Counter(cell.strip() for cell in cells)
    filled = {cell: count for cell, count in counts.items() if cell not in EMPTY_CELLS}
    total = sum(filled.values())
    marked = {cell: count for cell, count in filled.items() if is_tag(cell) and cell != "O"}
    outside = sum(filled.get(cell, 0) for cell in "Oo0")
    if any("(" in cell for cell in filled) and all(map(is_bracket_cell, filled)):
        return TagKind.BRACKETS if trusted or len(filled) > 1 or total < len(cells) else None
    if marked and sum(marked.values()) + outside >= 0.7 * total:
        chunks = sum(n for cell, n in marked.items() if parse_tag(cell).type in CHUNK_TYPES)
        return TagKind.CHUNKS if chunks > 0.8 * sum(marked.values()) else TagKind.MARKED
    if filled and all(map(INTEGER.fullmatch, filled)):
        return TagKind.NUMBERS
    if outside == total:
        return TagKind.OUTSIDE if total or trusted else None
    if trusted:
        return (
            None if sum(filled.get(pos, 0) for pos in POS_TAGS) > len(cells) / 2 else TagKind.BARE
        )
    commonest = max(filled, key=filled.__getitem__)
    capitals = "O" in filled and all(cell.isupper() and cell not in POS_TAGS for cell in filled)
    return TagKind.BARE if commonest in ("O", "o") or capitals else None


def tag_columns(columns: Sequence[Sequence[str]], names: Sequence[str]) -> Iterator[TagColumn]:
    """Every place in a sample that could hold tags."""
    usual = columns_for_role("tag", names)
    for column, cells in enumerate(columns):
        keys = _keys(cells)
        for key in keys:
            values = [value_of(cell, key) for cell in cells]
            kind = tag_kind(values, trusted=True)
            if kind is TagKind.MARKED or (
                kind and kind > TagKind.CHUNKS and columns_for_role("tag", [key])
            ):
                yield TagColumn(column, key, kind, values)
        if keys:
            continue
        if kind := tag_kind(cells, trusted=column in usual):
            yield TagColumn(column, None, kind, cells)


def choose_tag_column(
    found: Sequence[TagColumn], names: Sequence[str], source: SentenceFile
) -> TagColumn | None:
    """The one column that holds the entities; an error where two could."""
    if not found:
        return None
    kind = max(column.kind for column in found)
    best = [column for column in found if column.kind is kind]
    labels = [c.key or (names[c.column] if c.column < len(names) else "") for c in best]
    if len(usual := columns_for_role("tag", labels)) == 1:
        return best[usual[0]]
    if kind <= TagKind.OUTSIDE:
        return best[usual[0] if usual else -1]
    outer = max(best, key=lambda column: len(_labelled(column)))
    rivals = [other for other in best if other.cells != outer.cells and not _nested(other, outer)]
    if rivals and source.wants_labels:
        options = " or ".join(f"--columns tag={column}" for column in best)
        raise source.error(0, f"{len(best)} columns hold entity tags. Choose one: {options}.")
    if others := [str(other) for other in best if other.cells != outer.cells and not rivals]:
        detail = f"column {', '.join(others)} is taken for nested entities and left out"
        source.report("nested levels", 0, f"{detail} (see --columns).")
    return outer


def _keys(cells: Sequence[str]) -> list[str]:
    """The keys of a column in which most cells that are not empty have them."""
    filled = [cell for cell in cells if cell not in EMPTY_CELLS]
    if sum("=" in cell[1:] or "|" in cell[1:] for cell in filled) < max(1, 0.05 * len(filled)):
        return []
    items = [item for cell in dict.fromkeys(filled) for item in _items(cell)]
    if not all("=" in item or is_tag(item) or item in EMPTY_CELLS for item in items[:50]):
        return []
    return list(dict.fromkeys(item.rpartition("=")[0].rstrip() for item in items))[:100]


def _labelled(column: TagColumn) -> set[int]:
    return {row for row, cell in enumerate(column.cells) if parse_tag(cell) != OUTSIDE}


def _nested(inner: TagColumn, outer: TagColumn) -> bool:
    """Whether a later column is a sparse inner level, as in GermEval, and no system's output."""
    rows, outer_rows = _labelled(inner), _labelled(outer)
    copied = sum(inner.cells[row] == outer.cells[row] for row in rows)
    sparse = len(rows) <= len(outer_rows) / 3 and copied <= len(rows) / 2
    return inner.column > outer.column and sparse and len(rows - outer_rows) <= len(rows) / 20
