"""A list of names as text: one a line, or in columns with their types."""

import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

from entitype.common.errors import InputError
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
_QUOTED = re.compile(r'"[^"]*"')


class _Layout(NamedTuple):
    """`width` is the number of columns, if a header says so."""

    delimiter: str = "\t"
    header_line: int = 0
    name: int = 0
    types: Sequence[int] | None = None  # None means all that follow the name and are no numbers
    width: int | None = None


def read_sheet(path: Path, lines: Sequence[Line]) -> Iterator[Entry]:
    sample = lines[:: 1 + len(lines) // _SAMPLE_LINES]
    delimiter = find_delimiter(sample)
    is_rare = 2 * sum(delimiter in line for _, line in sample) <= len(sample)
    if is_rare and any("\t" in line.strip() for _, line in lines):
        delimiter = "\t"  # few of the names have a type
    parted = [text for _, line in sample if delimiter in (text := _QUOTED.sub("", line))]
    is_spaced = 2 * sum(f"{delimiter} " in text for text in parted) > len(parted)
    layout = _by_header(lines, delimiter) or _by_content(path, sample, delimiter, is_spaced)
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


def _type_cells(cells: list[str], layout: _Layout) -> list[str]:
    if layout.types is not None:
        return [cells[column] for column in layout.types if column < len(cells)]
    return [cell for cell in cells[layout.name + 1 :] if cell and not _NUMBER.fullmatch(cell)]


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


def _by_content(path: Path, sample: Sequence[Line], delimiter: str, is_spaced: bool) -> _Layout:
    """`Smith, John` is one name and `aspirin,DRUG` is not. What could be either is refused."""
    rows = [cells_in(line, delimiter) for _, line in sample]
    columns = [list(filter(None, column)) for column in zip_longest(*rows[len(rows) > 2 :])]
    name = next((at for at, column in enumerate(columns) if not _are_numbers(column)), 0)
    layout = _Layout(delimiter, name=name)
    typed = [(line, _type_cells(row, layout)) for line, row in zip(sample, rows, strict=True)]
    typed = [(line, cells) for line, cells in typed if cells]
    # A header in other words is the one row whose type is no tag.
    first, rest = typed[:1], [cell for _, cells in typed[1:] for cell in cells]
    if len(typed) > 2 and are_tags(rest) and not any(are_tags([cell]) for cell in first[0][1]):
        (number, _), _ = first[0]
        if number == sample[0][0] and f"{delimiter} " not in sample[0][1]:
            layout, typed = layout._replace(header_line=number), typed[1:]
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
        return layout
    if delimiter != "\t" and not are_most:
        return _Layout()
    (number, line), _ = typed[0]
    raise InputError(
        f"{path}, line {number}: it is unclear whether {line[:60]!r} is a name and its type. Add a "
        "first line that calls the columns `name` and `type`, or that is just `name` if each line "
        "is one name."
    )


def _are_numbers(values: Sequence[str]) -> bool:
    return all(map(_NUMBER.fullmatch, values))
