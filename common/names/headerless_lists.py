"""A list of names without a header: a column of names, and any of types."""

from collections.abc import Sequence
from itertools import zip_longest

from entitype.common.names.list_columns import ListColumns, given_types
from entitype.common.names.list_types import (
    FEW_ROWS,
    are_ids,
    are_repeated,
    are_short,
    are_tags,
    are_words,
)
from entitype.common.records.csv_files import CsvFile, csv_without_header
from entitype.common.records.fields import given_column, mostly
from entitype.common.records.file import RecordFile, quote_value
from entitype.common.records.quoting import Row

_MOST_TITLES = 5
_HEADER = "Add a first line that calls the columns `name` and `type`"
_NUMBERS = "or pass --columns name=NUMBER,type=NUMBER."
_ONE_NAME = "that is just `name` if each line is one name"


def is_comment(cells: Sequence[str]) -> bool:
    """Whether a row starts with `# ` or `##`. A `#` alone may start a hashtag, which is a name."""
    return f"{cells[0].lstrip()} ".startswith(("# ", "##"))


def without_header(file: RecordFile) -> tuple[CsvFile, ListColumns]:
    csv_file = csv_without_header(file)
    if file.options.columns.keys() & {"name", "type"} and csv_file.names:
        return csv_file, _with_ids(_as_given(csv_file), csv_file)
    # A separator that only a few lines have may belong to their names, as in `Smith, John`.
    columns = _by_content(csv_file) or _by_content(csv_file := CsvFile(file, "\t"))
    assert columns
    if columns.titles:
        line, cells = next(row for row in csv_file.top if not is_comment(row[1]))
        detail = f"{quote_value(cells[0])} is taken for a title, and the list read from line"
        file.report("titles", line, f"{detail} {columns.titles + 1}. If not, {_HEADER.lower()}.")
    return csv_file, _with_ids(columns, csv_file)


def _with_ids(columns: ListColumns, csv_file: CsvFile) -> ListColumns:
    rows = [
        cells for line, cells in csv_file.top if line > columns.titles and not is_comment(cells)
    ]
    ids = [
        at
        for at, cells in enumerate(zip_longest(*rows, fillvalue=""))
        if at not in (columns.name, *columns.types)
        and are_ids([*filter(None, map(str.strip, cells))])
    ]
    return columns._replace(ids=ids)


def _as_given(csv_file: CsvFile) -> ListColumns:
    width, types = len(csv_file.names), given_types(csv_file.names, csv_file.file)
    name = int(types == [0])
    if "name" in csv_file.file.options.columns:
        name = given_column("name", csv_file.names, width, csv_file.file)
    return ListColumns(name, range(name + 1, width) if types is None else types)


def _by_content(csv_file: CsvFile) -> ListColumns | None:
    """Choose the columns by their cells. None if the separator does not split the file."""
    rows = [row for row in csv_file.top if not is_comment(row[1])]
    count = _titles(rows, csv_file.padded)
    titles = rows[count - 1][0] if count else 0
    rows = [(line, [cell.strip() for cell in cells]) for line, cells in rows[count:]]
    columns = [list(filter(None, cells)) for cells in zip_longest(*(cells for _, cells in rows))]
    name, *later = [at for at, cells in enumerate(columns) if are_words(cells)] or [0]
    if name and not later and (are_tags(columns[name]) or are_repeated(columns[name])):
        name, later = name - 1, [name]  # the names are addresses or numbers
    elif len(later) == 1 and _types_come_first(columns[name], columns[later[0]]):
        return ListColumns(later[0], [name], titles)

    has_tabs, is_parted = csv_file.separator == "\t", mostly(rows, lambda row: row[1][1:])
    types = _type_columns({at: columns[at] for at in later}, csv_file, is_parted)
    if not (types or has_tabs or (is_parted and (later or not csv_file.padded))):
        return None
    if not later:
        _refuse_types_in_names(
            [(n, cells[name]) for n, cells in rows if cells[name:]], csv_file.file
        )
        return ListColumns(name, [], titles)

    line, cells = next(row for row in rows if any(row[1][name + 1 :]))
    in_capitals = csv_file.padded and all(map(str.isupper, columns[name]))  # as `SMITH, JOHN` is
    if not types or in_capitals or _is_more_like_types(columns[name], columns[types[0]]):
        row = quote_value(csv_file.separator.join(cells))
        message = f"it is unclear whether {row} is a name and its type. {_HEADER}, or {_ONE_NAME}"
        raise csv_file.file.error(line, f"{message}; {_NUMBERS}")
    for at in (at for at in later if at not in types):
        if _may_be_names(columns[at], columns[name]):
            message = f"it is unclear whether column {name + 1} or {at + 1} holds the names."
            raise csv_file.file.error(line, f"{message} {_HEADER}, {_NUMBERS}")
        detail = f"column {at + 1} is not read as types (see --columns)."
        csv_file.file.report("columns left out", 0, detail)
    return ListColumns(name, types, titles)


def _type_columns(columns: dict[int, list[str]], csv_file: CsvFile, is_parted: bool) -> list[int]:
    """The columns written as tags; or else those whose cells repeat, or are too few to repeat."""
    has_tabs = csv_file.separator == "\t"
    is_spaced = csv_file.padded and not has_tabs  # as `Austin, TX` is

    def is_tag(cell: str) -> bool:
        return are_tags([cell]) or (has_tabs and cell.isupper())

    if (tagged := [at for at, cells in columns.items() if mostly(cells, is_tag)]) or is_spaced:
        return tagged

    def are_few_words(cells: list[str]) -> bool:
        is_cell = has_tabs or (is_parted and all(map(str.islower, cells)))  # unlike `Smith,John`
        return is_cell and len(cells) < FEW_ROWS and are_short(cells)

    possible = [at for at, cells in columns.items() if are_repeated(cells) or are_few_words(cells)]
    return [at for at in possible if are_short(columns[at])] or possible[:1]


def _titles(rows: Sequence[Row], padded: bool) -> int:
    """How many of the first rows are titles, which lack the second cell that all others have.

    Wider rows are titles too if an empty row separates them from rows with tags, or if one such row
    stands above FIGER's types.
    """
    types = [[] if _is_prose(cells) and not padded else cells[1:] for _, cells in rows[:50]]
    types = [[cell.strip() for cell in own] for own in types]
    parted, tagged = list(map(any, types)), [any(are_tags([c]) for c in own) for own in types]
    gaps = [at for at in range(1, len(types)) if rows[at][0] > rows[at - 1][0] + 1]
    for marks in (tagged, parted):
        first = marks.index(True) if sum(marks) > 1 else 0
        if 0 < first <= min(_MOST_TITLES, sum(marks)) and all(marks[first:]):
            are_figer = all("".join(own).startswith("/") for own in types[first:])
            if marks is parted or first in gaps or (are_figer and first == 1):
                return first
    is_set_off = len(rows) > 2 and (gaps == [1] or rows[0][1][0].rstrip().endswith(":"))
    return int(is_set_off and not parted[0])


def _is_prose(cells: Sequence[str]) -> bool:
    """Whether a row looks like prose: its separator is followed by a space, and not by a tag."""
    return len(cells) > 1 and cells[1].startswith(" ") and not are_tags(cells[1:2])


def _types_come_first(first: Sequence[str], second: Sequence[str]) -> bool:
    """Whether repeated tags stand before capitalised words that never repeat, as in `ORG,Acme`."""
    are_names = len(set(second)) == len(second) and not mostly(second, str.islower)
    return are_tags(first) and len(set(first)) < len(first) and are_names and not are_tags(second)


def _is_more_like_types(first: Sequence[str], second: Sequence[str]) -> bool:
    return (are_tags(first) or are_repeated(first)) and not (
        are_tags(second) or are_repeated(second)
    )


def _may_be_names(cells: Sequence[str], names: Sequence[str]) -> bool:
    """Whether a column could hold the names too. Remarks are often missing, repeated or long."""
    return (
        len(cells) >= len(names)
        and not are_repeated(cells)
        and are_short(cells) >= are_short(names)
    )


def _refuse_types_in_names(lines: Sequence[tuple[int, str]], file: RecordFile) -> None:
    """Refuse lines that may hold a type: `Oslo LOC` cannot be told from `Acme LLC`."""
    for edge, where in ((-1, "ends in"), (0, "starts with")):
        marked = [
            (line, text)
            for line, text in lines
            if len(words := text.split()) > 1 and are_tags([words[edge]]) and not text.isupper()
        ]
        if 2 * len(marked) > len(lines):
            raise file.error(
                marked[0][0],
                f"it is unclear whether {quote_value(marked[0][1])} {where} a type. "
                f"Write each line as a name, a tab and a type, or add a first line {_ONE_NAME}.",
            )
