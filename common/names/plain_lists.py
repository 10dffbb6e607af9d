"""A list of names without a header: the names come first, and any types after them."""

from collections.abc import Sequence
from itertools import zip_longest

from entitype.common.names.list_columns import Columns, given_types
from entitype.common.names.list_types import FEW_ROWS, are_short, are_tags, are_words, recur
from entitype.common.records.fields import given_column, mostly
from entitype.common.records.file import RecordFile, shown
from entitype.common.records.quoting import Row
from entitype.common.records.sheets import Sheet, headless_sheet

_MOST_TITLES = 5
_HEADER = "Add a first line that calls the columns `name` and `type`"
_ONE_NAME = "that is just `name` if each line is one name"


def is_comment(cells: Sequence[str]) -> bool:
    """A name may be a hashtag."""
    return f"{cells[0].lstrip()} ".startswith(("# ", "##"))


def without_header(file: RecordFile) -> tuple[Sheet, Columns]:
    sheet = headless_sheet(file)
    if file.options.columns.keys() & {"name", "type"} and sheet.names:
        width, types = len(sheet.names), given_types(sheet.names, file)
        name = int(types == [0])
        if "name" in file.options.columns:
            name = given_column("name", sheet.names, width, file)
        return sheet, Columns(name, range(name + 1, width) if types is None else types)
    if (columns := _by_content(sheet)) is None:
        columns = _by_content(sheet := Sheet(file, "\t"))
    assert columns
    if columns.titles:
        first, cells = next(row for row in sheet.top if not is_comment(row[1]))
        rows = "it is" if first == columns.titles else f"the rows to line {columns.titles} are"
        detail = f"{shown(cells[0])} is taken for a title, and {rows} left out."
        file.report("titles", first, f"{detail} If it is a name: {_HEADER.lower()}.")
    return sheet, columns


def _by_content(sheet: Sheet) -> Columns | None:
    """None if the separator belongs to a few of the names, as in `Smith, John`."""
    rows = [
        (n, [cell.strip() for cell in cells]) for n, cells in sheet.top if not is_comment(cells)
    ]
    count = _titles(
        [(n, _as_title(cells, sheet)) for n, cells in sheet.top if not is_comment(cells)]
    )
    titles, rows = rows[count - 1][0] if count else 0, rows[count:]
    columns = [list(filter(None, cells)) for cells in zip_longest(*(cells for _, cells in rows))]
    name, *later = [at for at, cells in enumerate(columns) if are_words(cells)] or [0]
    if name and not later and (are_tags(columns[name]) or recur(columns[name])):
        name, later = name - 1, [name]  # the names are addresses or numbers
    has_tabs = sheet.separator == "\t"
    is_parted = mostly(rows, lambda row: len(row[1]) > 1)
    if not later:
        if not has_tabs and (sheet.padded or not is_parted):
            return None
        _refuse_types_in_names([(n, cells[name]) for n, cells in rows if cells[name:]], sheet.file)
        return Columns(name, [], titles)

    def are_types(cells: Sequence[str]) -> bool:
        if sheet.padded and not has_tabs:
            return are_tags(cells) and not all(map(str.isupper, columns[name]))
        is_plain = has_tabs or (is_parted and all(map(str.islower, cells)))
        is_few = is_plain and len(cells) < FEW_ROWS and are_short(cells)
        return is_few or mostly(cells, lambda cell: are_tags([cell])) or recur(cells)

    possible = [at for at in later if are_types(columns[at])]
    types = [at for at in possible if mostly(columns[at], lambda c: c.isupper() or c[0] == "/")]
    types = types or [at for at in possible if are_short(columns[at])] or possible[:1]
    if not (types or has_tabs or is_parted):
        return None
    line, cells = next(row for row in rows if any(row[1][name + 1 :]))
    if not types or _come_first(columns[name], columns[types[0]]):
        raise sheet.file.error(
            line,
            f"it is unclear whether {shown(sheet.separator.join(cells))} is a name and its type. "
            f"{_HEADER}, or {_ONE_NAME}; or pass --columns name=NUMBER,type=NUMBER.",
        )
    for at in later:
        if at not in types:
            _leave_out(at, name, columns, sheet.file, line)
    return Columns(name, types, titles)


def _as_title(cells: list[str], sheet: Sheet) -> list[str]:
    """One cell, if a space follows its separator as it does in prose."""
    is_prose = not sheet.padded and cells[1:] and cells[1][:1] == " " and not are_tags(cells[1:2])
    return [cell.strip() for cell in (cells[:1] if is_prose else cells)]


def _titles(rows: Sequence[Row]) -> int:
    """How many of the first rows lack the second cell that all the others have.

    Wider rows are titles where an empty row parts them from rows with tags, and a header in other
    words shows among FIGER's types.
    """
    types = [cells[1:] for _, cells in rows[:50]]
    parted, tagged = list(map(any, types)), [any(are_tags([c]) for c in own) for own in types]
    gaps = [at for at in range(1, len(types)) if rows[at][0] > rows[at - 1][0] + 1]
    for marks in (tagged, parted):
        first = marks.index(True) if sum(marks) > 1 else 0
        if 0 < first <= min(_MOST_TITLES, sum(marks)) and all(marks[first:]):
            are_figer = all("".join(own).startswith("/") for own in types[first:])
            if marks is parted or first in gaps or (are_figer and first == 1):
                return first
    is_set_off = len(rows) > 2 and (gaps == [1] or rows[0][1][0].endswith(":"))
    return int(is_set_off and not parted[0])


def _come_first(first: Sequence[str], second: Sequence[str]) -> bool:
    """Whether the first column is more like types than the second."""
    return (are_tags(first) and not are_tags(second) and not recur(second)) or (
        recur(first) and not (recur(second) or are_tags(second))
    )


def _leave_out(
    at: int, name: int, columns: Sequence[Sequence[str]], file: RecordFile, line: int
) -> None:
    """A column of remarks, unless it is as full, as varied and as short as that of the names."""
    own, names = columns[at], columns[name]
    if len(own) >= len(names) and not recur(own) and are_short(own) >= are_short(names):
        message = f"it is unclear whether column {name + 1} or {at + 1} holds the names."
        raise file.error(line, f"{message} {_HEADER}, or pass --columns name=NUMBER,type=NUMBER.")
    file.report("columns left out", 0, f"column {at + 1} is not read as types (see --columns).")


def _refuse_types_in_names(lines: Sequence[tuple[int, str]], file: RecordFile) -> None:
    """`Oslo LOC` is like `Acme LLC`, and `LOC Oslo` like `AWS Lambda`."""
    for edge, where in ((-1, "ends in"), (0, "starts with")):
        marked = [
            (line, text)
            for line, text in lines
            if len(words := text.split()) > 1 and are_tags([words[edge]]) and not text.isupper()
        ]
        if 2 * len(marked) > len(lines):
            raise file.error(
                marked[0][0],
                f"it is unclear whether {shown(marked[0][1])} {where} a type. Write each line as a "
                f"name, a tab and a type, or add a first line {_ONE_NAME}.",
            )
