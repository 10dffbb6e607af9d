"""Rows with more or fewer cells than the others: repaired if one reading fits, or refused."""

import re

from entitype.common.records.file import quote_value
from entitype.formats.labelled.readers.column_sample import RAGGED
from entitype.formats.labelled.readers.layout import ColumnLayout
from entitype.formats.labelled.readers.token_table import split_at_spaces
from entitype.formats.labelled.source import SentenceFile
from entitype.formats.tags import is_tag

# After a tag, these are a link, a score or a remark, and no part of the type.
_NO_TYPE = re.compile(r"[_#?:=]|\d\.\d|\d{3}|\bQ\d|^-+$")


def repair_row(
    cells: list[str], layout: ColumnLayout, separator: str, source: SentenceFile, line: int
) -> list[str]:
    if len(cells) == 1 and len(spaced := split_at_spaces(cells[0])) == layout.width:
        return spaced
    while len(cells) > layout.width and not cells[-1].strip():
        cells = cells[:-1]
    if len(cells) == layout.width or layout.standard in RAGGED:
        return (cells + [""] * layout.width)[: layout.width]
    if len(cells) > layout.width:
        row = _narrowed(cells, layout, separator, source, line)
    else:
        row = _widened(cells, layout)
    if row is None:
        raise source.error(
            line,
            f"{quote_value(cells)} is a row of {len(cells)} among rows of {layout.width} cells. "
            "Correct the row, or name the right separator with --separator.",
        )
    return row


def _narrowed(
    cells: list[str], layout: ColumnLayout, separator: str, source: SentenceFile, line: int
) -> list[str] | None:
    """Join extra cells to the word or the tag, or drop them, as best fits the other columns."""
    width, word, tags = layout.width, layout.columns["word"], layout.tags
    tag, extra = tags.column if tags else word, len(cells) - width
    readings = []
    for in_word in range(min(extra, 20) + 1 if separator != "\t" else 1):
        row = _joined(cells, word, in_word, separator)
        if not tags:
            readings += [row] * (in_word == extra)
        elif tags.key is not None:
            readings.append(_joined(row, tag, extra - in_word, " "))
        elif is_tag(row[tag]) or row[tag] in layout.seen[tag]:
            more = row[tag + 1 : tag + 1 + extra - in_word]
            if separator == " " and tag > word and _continue_type(more, row[tag], row[word]):
                readings.append(_joined(row, tag, len(more), " "))
            readings.append(row)
    if not readings:
        return None
    others = [column for column in range(width) if column not in (word, tag)]
    row = max(
        readings if tag > word else reversed(readings),
        key=lambda row: sum(row[column] in layout.seen[column] for column in others),
    )
    if row[word] not in (cells[word], separator):
        detail = f"the row has {len(cells)} cells; {quote_value(row[word])} is read as one word."
        source.report("words that hold the separator", line, detail)
    if tags and tags.key is None and " " in row[tag].strip():
        detail = f"the row has {len(cells)} cells; {quote_value(row[tag])} is read as one tag."
        source.report("types that hold the separator", line, detail)
    if len(row) > width:
        detail = f"{quote_value(row[width:])} is beyond the {width} columns; ignored."
        source.report("rows with extra cells", line, detail)
    return row[:width]


def _joined(cells: list[str], at: int, more: int, separator: str) -> list[str]:
    return [*cells[:at], separator.join(cells[at : at + more + 1]), *cells[at + more + 1 :]]


def _continue_type(more: list[str], tag: str, word: str) -> bool:
    odd = any(is_tag(cell) or cell == word or _NO_TYPE.search(cell) for cell in more)
    return bool(more) and tag != "O" and not odd


def _widened(cells: list[str], layout: ColumnLayout) -> list[str] | None:
    padding = [""] * (layout.width - len(cells))
    tag = layout.tags.column if layout.tags else len(cells)
    if len(cells) <= layout.columns["word"] or (tag >= len(cells) > 1 and is_tag(cells[-1])):
        return None
    if len(cells) == 1 and tag == 1 and is_tag(cells[0]):
        return ["", *cells, *padding[1:]]
    return cells + padding
