"""A list of names as text: one a line, or in columns with their types."""

import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

from entitype.common.errors import InputError
from entitype.common.progress import warn
from entitype.common.tables import HEAD_LINES, Line, cells_in, find_delimiter
from entitype.finetune.features.names.entries import (
    Entry,
    are_tags,
    named_columns,
    recur,
    signs_of_types,
    types_in,
)

_SAMPLE_LINES = 2000
_FEW_ROWS = 20  # among which types need not recur
_NUMBER = re.compile(r"[-+]?\d[\d.,]*")
_ID = re.compile(r"[A-Z]*[-_:]?\d+")
_MOST_TITLES = 5
_QUOTED = re.compile(r'"[^"]*"')
_MOST_LINES = 20  # of one row. A stray quote must not swallow the list.


class _Layout(NamedTuple):
    """`width` is the number of columns, if a header says so."""

    delimiter: str = "\t"
    header_line: int = 0
    name: int = 0
    types: Sequence[int] = ()
    width: int | None = None


def read_sheet(path: Path, lines: Sequence[Line]) -> Iterator[Entry]:
    sample = lines[:: 1 + len(lines) // _SAMPLE_LINES]
    delimiter = find_delimiter(sample)
    is_rare = 2 * sum(delimiter in line for _, line in sample) <= len(sample)
    if is_rare and any("\t" in line.strip() for _, line in lines):
        delimiter = "\t"  # few of the names have a type
    lines = list(_rows(lines, delimiter))
    layout = _by_header(lines, delimiter)
    top = layout.header_line if layout else _last_title(path, lines, delimiter)
    lines = [line for line in lines if line[0] > top]
    sample = lines[:: 1 + len(lines) // _SAMPLE_LINES]
    parted = [text for _, line in sample if delimiter in (text := _QUOTED.sub("", line))]
    is_spaced = 2 * sum(f"{delimiter} " in text for text in parted) > len(parted)
    layout = (
        layout or _by_header(lines, delimiter) or _by_content(path, lines, delimiter, is_spaced)
    )
    if not (layout.header_line or layout.name or layout.types):
        _check_last_words(path, sample)
    is_strict = layout.delimiter == "," and layout.name == 0 and not is_spaced
    for number, line in lines:
        if number <= layout.header_line:
            continue
        cells = cells_in(line.rstrip(), layout.delimiter)
        is_too_wide = layout.width and any(cells[layout.width :])
        has_comma = is_strict and line.startswith(f"{cells[0]}, ") and any(cells[1:2])
        if is_too_wide or (has_comma and not are_tags(cells[1:2])):
            raise InputError(
                f"{path}, line {number}: {line[:60]!r} does not fit the columns. Put a name or a "
                f"list of types that holds a {layout.delimiter!r} in double quotes."
            )
        name = cells[layout.name] if layout.name < len(cells) else ""
        yield Entry(f"line {number}", name, types_in(*_type_cells(cells, layout)))


def _rows(lines: Sequence[Line], delimiter: str) -> Iterator[Line]:
    """The lines of a quoted cell are one row. A quote that closes no cell belongs to its name."""
    at = 0
    while at < len(lines):
        (number, row), count = lines[at], 1
        if row.count('"') % 2:
            ahead = [text for _, text in lines[at : at + _MOST_LINES]]
            reader = csv.reader(ahead, delimiter=delimiter, strict=True)
            with suppress(csv.Error):
                next(reader)
                row, count = "\n".join(ahead[: reader.line_num]), reader.line_num
        yield number, row
        at += count


def _type_cells(cells: list[str], layout: _Layout) -> list[str]:
    own = [cells[column] for column in layout.types if column < len(cells) and cells[column]]
    return own if layout.width else [cell for cell in own if not _NUMBER.fullmatch(cell)]


def _last_title(path: Path, lines: Sequence[Line], delimiter: str) -> int:
    """The line of the last title: of the first rows, those that are unlike all the others."""
    head = lines[:HEAD_LINES]
    rows = [list(filter(None, cells_in(line, delimiter))) for _, line in head]
    tagged = [any(are_tags([cell]) for cell in row[1:]) for row in rows]
    gaps = [at for at in range(1, len(head)) if head[at][0] > head[at - 1][0] + 1]
    is_set_off = len(head) > 2 and (gaps == [1] or head[0][1].rstrip().endswith(":"))
    count = _unlike(tagged) or _unlike([len(row) > 1 for row in rows])
    count = count or int(is_set_off and len(rows[0]) == 1)
    if count:
        (number, line), more = head[0], f", with {count - 1} more" * (count > 1)
        warn(
            f"{path}, line {number}: {line[:60]!r} is taken for a title and left out{more}. If it "
            "is a name, add a first line that calls the columns `name` and `type`."
        )
    return head[count - 1][0] if count else 0


def _unlike(marks: Sequence[bool]) -> int:
    """How many of the first rows lack what nearly all the others have."""
    first = marks.index(True) if any(marks) else 0
    is_usual = sum(marks) > 1 and sum(marks) >= 0.9 * len(marks[first:])
    return first if is_usual and first <= min(_MOST_TITLES, sum(marks)) else 0


def _type_columns(columns: Sequence[Sequence[str]], name: int) -> list[int]:
    """The column that is most like types, and others that are written as it is."""
    later = [at for at in range(name + 1, len(columns)) if not _are_numbers(columns[at])]
    worded = [at for at in later if not all(map(_ID.fullmatch, columns[at]))] or later
    if not worded:
        return []
    fullest = max(len(columns[at]) for at in worded)
    best = max(worded, key=lambda at: (2 * len(columns[at]) > fullest, _likeness(columns[at])))
    types = set(types_in(*columns[best]))
    return [
        at
        for at in worded
        if 2 * sum(cell in types for cell in columns[at]) > len(columns[at])
        or (at != best and all(cell.isupper() or cell[0] == "/" for cell in columns[at]))
        or at == best
    ]


def _likeness(values: Sequence[str]) -> tuple[bool, bool, bool]:
    """To types. Remarks may recur too, but they are longer."""
    is_short = sum(len(value.split()) for value in values) < 3 * len(values)
    return are_tags(values), is_short, recur(values)


def _by_header(lines: Sequence[Line], delimiter: str) -> _Layout | None:
    head = [(number, cells_in(line, delimiter)) for number, line in lines[:HEAD_LINES]]
    for number, cells in head:
        name, types = named_columns(cells)
        if name is not None and types:
            return _Layout(delimiter, number, name, types, len(cells))
    number, cells = head[0]
    name, types = named_columns(cells)
    if name is not None and len(cells) == 1:
        return _Layout(header_line=number)
    if name is not None and not any(
        are_tags([cell]) for cell in cells if not cells[name].isupper()
    ):
        # Beside `name`, the only other column may hold the types under any header.
        others = [column for column, cell in enumerate(cells) if cell and column != name]
        values = [row[at] for _, row in head[1:] for at in others if at < len(row) and row[at]]
        is_typed = len(others) == 1 and signs_of_types(values) and not _are_numbers(values)
        return _Layout(delimiter, number, name, others if is_typed else (), len(cells))
    # As in `drug,class`; but `Motown,record label` may be a row like the others.
    if len(cells) == 2 and len(types) == 1 and not any(cells[types[0]] in r for _, r in head[1:]):
        return _Layout(delimiter, number, 1 - types[0], types, len(cells))
    return None


def _by_content(path: Path, lines: Sequence[Line], delimiter: str, is_spaced: bool) -> _Layout:
    """`Smith, John` is one name and `aspirin,DRUG` is not. What could be either is refused."""
    # The rows of a list in which few names have a type must not all be missed.
    parted = [line for line in lines if delimiter in line[1]][:_FEW_ROWS]
    sample = sorted({*lines[:: 1 + len(lines) // _SAMPLE_LINES], *parted})
    rows = [cells_in(line, delimiter) for _, line in sample]
    columns = [list(filter(None, column)) for column in zip_longest(*rows)]
    name = next(
        (at for at, column in enumerate(columns) if not _are_numbers(column[len(rows) > 2 :])), 0
    )
    layout = _Layout(delimiter, name=name, types=_type_columns(columns, name))
    typed = [(line, _type_cells(row, layout)) for line, row in zip(sample, rows, strict=True)]
    typed = [(line, cells) for line, cells in typed if cells]
    if not typed:
        is_numbered = delimiter == "\t" or all(len(row) > 1 for row in rows)
        return layout if is_numbered and not is_spaced else _Layout()

    names, values = columns[name], [cell for _, cells in typed for cell in cells]
    are_most, are_few = 2 * len(typed) > len(rows), len(typed) < _FEW_ROWS
    if delimiter == "\t":
        is_typed = recur(values) or are_few
    elif is_spaced:
        is_typed = signs_of_types(values) > 1 and not all(map(str.isupper, names))
    else:
        are_words = are_most and all(map(str.islower, values))
        is_typed = recur(values) or (are_few and (are_tags(values) or are_words))
    if is_typed and signs_of_types(values) >= signs_of_types(names):
        for at in range(name + 1, len(columns)):
            if at in layout.types or _are_numbers(columns[at]):
                continue
            if _signs_of_remarks(columns[at], len(rows)) <= _signs_of_remarks(names, len(rows)):
                raise InputError(
                    f"{path}, line {typed[0][0][0]}: it is unclear whether column {name + 1} or "
                    f"{at + 1} holds the names. Add a first line that calls the columns `name`, "
                    "`type` and `note`, in their order."
                )
            warn(
                f"{path}: column {at + 1} is not read as types. If it holds some, add a first "
                "line that calls the columns `name`, `type` and `type 2`."
            )
        return layout
    if delimiter != "\t" and not are_most:
        return _Layout()
    (number, line), _ = typed[0]
    raise InputError(
        f"{path}, line {number}: it is unclear whether {line[:60]!r} is a name and its type. Add a "
        "first line that calls the columns `name` and `type`, or that is just `name` if each line "
        "is one name."
    )


def _check_last_words(path: Path, lines: Sequence[Line]) -> None:
    """`Oslo LOC` and `Acme LLC` look alike. In a list of capitals, no word stands out."""
    parts = [line.strip().rpartition(" ") for _, line in lines]
    marked = [at for at, (name, _, last) in enumerate(parts) if name and are_tags([last])]
    if 2 * len(marked) > len(lines) and not all(line.isupper() for _, line in lines):
        number, line = lines[marked[0]]
        raise InputError(
            f"{path}, line {number}: it is unclear whether {line[:60]!r} ends in a type. Put a tab "
            "before each type, or add a first line that is just `name` if each line is one name."
        )


def _signs_of_remarks(values: Sequence[str], rows: int) -> int:
    """Unlike names, remarks and ids are often missing, repeated, numbered or in running words."""
    words = [word for value in values for word in value.split()]
    lower = sum(map(str.islower, words))
    is_prose = lower >= 2 * len(values) and 2 * lower > len(words) >= 3 * len(values)
    are_ids = all(_ID.fullmatch(value) or "://" in value for value in values)
    return (len(values) < 0.9 * rows) + recur(values) + is_prose + are_ids


def _are_numbers(values: Sequence[str]) -> bool:
    return all(map(_NUMBER.fullmatch, values))
