"""What quotation marks mean in a CSV file, and its lines as rows of cells."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Literal

from entitype.common.errors import InputError
from entitype.common.records.file import RecordFile
from entitype.common.text import MAX_LINE

Row = tuple[int, list[str]]
# Within a quoted cell, Excel and pandas double a quotation mark, and Spark puts a backslash before
# it. Unquoted files may have single cells that were quoted Excel's way; in `none`, no cell is.
Quoting = Literal["excel", "spark", "unquoted", "none"]

csv.field_size_limit(MAX_LINE)

# Quotation marks around anything but plain words, which programs would leave bare.
_NEEDED = re.compile(r'(?:^|\t)"(?![^\t",;]+"(?:\t|$))')
_WITH_DOUBLED = re.compile(r'"[^"]*+(?:""[^"]*+)++"')


def find_quoting(
    file: RecordFile,
    rows: Callable[[Quoting], Iterator[Row]],
    header_line: int,
    width: int,
    may_be_unquoted: bool,
) -> Quoting:
    """The first quoting under which the whole file is a table: Excel's, Spark's or none.

    Many programs write TSV without quoting, so that a text may open with a quotation mark.
    """

    def lines() -> Iterator[str]:
        return filter(str.strip, islice(file.lines(), max(0, header_line - 1), None))

    if file.options.quotes is False or not file.has_character('"'):
        return "none"
    may_be_unquoted = may_be_unquoted and file.options.quotes is None
    if may_be_unquoted and not any(_NEEDED.search(line) for line in lines() if '"' in line):
        is_everywhere = all('"' in line for line in islice(lines(), bool(header_line), None))
        return "excel" if is_everywhere or (header_line and '"' in next(lines())) else "none"
    may_hide_rows = may_be_unquoted and (width != 1 or ".tsv" in file.path.suffixes)
    for quoting in ("excel", "spark"):
        try:
            doubtful = [
                (line, is_wide)
                for line, cells in rows(quoting)
                if (is_wide := width and any(cells[width:]))
                or (may_hide_rows and _may_be_several_rows(cells))
            ]
        except InputError:
            continue
        if not doubtful:
            return quoting
        if not any(is_wide for _, is_wide in doubtful):
            message = "this may be one row with a quoted cell, or several rows with a stray quote."
            flags = ", or pass --quotes or --no-quotes" * file.has_quote_flags
            raise file.error(doubtful[0][0], f"{message} Save the file as CSV{flags}.")
    is_whole = may_be_unquoted and all(line.count("\t") + 1 >= width for line in lines())
    return "unquoted" if is_whole else "excel"  # reading then names the faulty line


def split_rows(
    file: RecordFile, separator: str, quoting: Quoting, line: int = 1, *, padded: bool = False
) -> Iterator[Row]:
    """The rows from `line` on. Line ends inside a cell are kept, so that offsets hold."""
    first, lines = line, islice(file.lines(ends=True), line - 1, None)
    reader = csv.reader(
        _as_excel_writes(lines) if quoting == "spark" else lines,
        delimiter=separator,
        quoting=csv.QUOTE_MINIMAL if quoting in ("excel", "spark") else csv.QUOTE_NONE,
        skipinitialspace=padded,
        strict=True,
    )
    try:
        for cells in reader:
            yield line, list(map(_unquoted, cells)) if quoting == "unquoted" else cells
            line = first + reader.line_num
    except csv.Error as error:
        flag = ", or pass --no-quotes if quotation marks are only text" * file.has_quote_flags
        remedy = f"Close the quoted cell, or export the file again{flag}."
        raise file.error(line, f"this is not a valid CSV row ({error}). {remedy}") from None


def _may_be_several_rows(cells: list[str]) -> bool:
    """Whether the first and the last line of a row each have the tabs of a whole one."""
    if "\n" not in (row := "\t".join(cells)) and "\r" not in row:
        return False
    first, *_, last = re.split(r"[\r\n]", row)
    return min(first.count("\t"), last.count("\t")) >= len(cells) - 1


def _unquoted(cell: str) -> str:
    return (
        cell[1:-1].replace('""', '"') if cell[:1] == '"' and _WITH_DOUBLED.fullmatch(cell) else cell
    )


def _as_excel_writes(lines: Iterable[str]) -> Iterator[str]:
    """Respell Spark's escapes. `csv`'s own `escapechar` would drop unquoted backslashes too."""
    inside = False

    def respelled(match: re.Match[str]) -> str:
        nonlocal inside
        inside ^= match[0] == '"'
        return {'\\"': '""', "\\\\": "\\"}.get(match[0], match[0]) if inside else match[0]

    return (re.sub(r'\\[\\"]|"', respelled, line) for line in lines)
