"""CSV and TSV with a document in each row. Every cell stays the text that it is."""

import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import count, islice, zip_longest
from typing import NamedTuple

from entitype.common.errors import InputError
from entitype.common.records.file import shown
from entitype.finetune.data import limits
from entitype.finetune.data.readers.fields import mostly
from entitype.finetune.data.readers.names import given_key, named, simplified
from entitype.finetune.data.readers.table import FRAME
from entitype.finetune.data.source import Source
from entitype.finetune.data.tags import is_tag
from entitype.finetune.documents.records import Fields, Table

_SEPARATORS = "\t;,|"
_ONE_COLUMN = "\x1f"
_QUOTED = re.compile(r'"(?:[^"]|"")*+"')
_TOP_LINES, _SAMPLE_ROWS, _LONGEST_HEADER = 20, 50, 20_000


class _Header(NamedTuple):
    """A sheet without one has `line` 0, and its columns' numbers as `cells`."""

    line: int
    cells: list[str]
    separator: str
    padded: bool


def is_named_a_sheet(source: Source) -> bool:
    return bool(re.search(r"\.[ct]sv(\.gz|\.bz2)?$", source.path.name.lower()))


def may_be_a_header(line: str) -> bool:
    """Prose can have "content" between two commas, but it has a space after each."""
    separator = _separator(line, _SEPARATORS)
    cells = _cells(line, separator)
    is_terse = f"{separator} " not in line or named("id", cells)
    return bool(FRAME.match(line) or (cells[1:] and named("text", cells) and is_terse))


def sheet_table(source: Source) -> Table | None:
    """None for prose, and for a sheet with a word in each row."""
    options = source.options
    is_told = is_named_a_sheet(source) or options.format or options.separator or options.columns
    top = _top(source)
    if not (is_told or (top and may_be_a_header(top[0][1]))):
        return None
    if not (header := _find_header(top, source)):
        return None
    names = _names(header.cells)
    text_key = _text_key(header.cells, names, source)
    quoted = _is_quoted(header, source) if options.quotes is None else options.quotes

    def rows() -> Iterator[tuple[int, Fields]]:
        for line, text in top:
            if line < header.line and not text.startswith("#"):
                detail = f"{shown(text)} is above the header; skipped."
                source.report("rows above the header", line, detail)
        for line, cells in _rows(header, quoted, source):
            if "".join(cells[len(names) :]).strip():
                message = f"the row has {len(cells)} cells, not {len(names)}."
                raise source.error(line, f"{message} Put its text in quotes.")
            yield line, dict(zip_longest(names, cells[: len(names)], fillvalue=""))

    sample: list[Fields] = []
    with suppress(InputError):  # if this is a sheet, reading it raises that again
        sample.extend(fields for _, fields in islice(rows(), _SAMPLE_ROWS))
    columns = {name: [row[name] for row in sample if row[name].strip()] for name in names}
    words = [columns[names[at]] for at in named("word", names)]
    if "text" not in options.columns:
        if any(mostly(cells, lambda cell: cell.startswith("[")) for cells in words):
            text_key = None
        elif not text_key or _has_a_word_a_row(columns, text_key, words, source):
            return None
    return Table(rows, names, text_key, "a sheet")


def columns_of(source: Source) -> str:
    """The first row, for a message."""
    line = next((text for _, text in _top(source)), "")
    return ", ".join(map(shown, _cells(line, _separator(line, _SEPARATORS))[:12]))


def _top(source: Source) -> list[tuple[int, str]]:
    filled = (pair for pair in enumerate(source.lines(), 1) if pair[1].strip(f' "{_SEPARATORS}'))
    return [pair for pair in islice(filled, _TOP_LINES) if not FRAME.match(pair[1])]


def _find_header(top: Sequence[tuple[int, str]], source: Source) -> _Header | None:
    """The first line that names a column of texts or of words. Narrower titles may be above it."""
    given = source.options.columns.get("text", "")
    separators = source.options.separator or _SEPARATORS
    found, widest = [], 0
    for line, text in top:
        separator = _separator(text, separators)
        cells = _cells(text, separator)
        is_given = not given.isdecimal() and simplified(given) in map(simplified, cells)
        is_named = (given and is_given) or named("text", cells) or named("word", cells)
        if is_named and widest < max(2, len(cells)):
            padded = f"{separator} " in text
            found.append(_Header(line, cells, separator if cells[1:] else _ONE_COLUMN, padded))
        if not text.startswith("#") and f"{separator} " not in text.partition('"')[0]:
            widest = max(widest, len(cells))
    if given.lstrip("-").isdecimal() and top and not (found and found[0].line == top[0][0]):
        separator = max(separators, key=lambda one: min(len(_cells(t, one)) for _, t in top[:2]))
        width = len(_cells(top[0][1], separator))
        return _Header(0, [str(number + 1) for number in range(width)], separator, padded=False)
    # A title such as "Data" is no header of one column if a wider one follows at once.
    if found[1:] and not found[0].cells[1:] and found[1].cells[1:] and not found[1].padded:
        return found[1]
    return next(iter(found), None)


def _separator(line: str, separators: str) -> str:
    return max(separators, key=lambda one: len(_cells(line, one)))


def _cells(line: str, separator: str) -> list[str]:
    [cells] = csv.reader([line[:_LONGEST_HEADER]], delimiter=separator, skipinitialspace=True)
    while cells and not cells[-1].strip():
        cells.pop()
    return [cell.strip() for cell in cells]


def _names(cells: Sequence[str]) -> list[str]:
    """As pandas names them, where a header's cell is empty or repeated."""
    names: list[str] = []
    for place, cell in enumerate(cells):
        name = cell or f"Unnamed: {place}"
        spellings = (f"{name}.{number}" if number else name for number in count())
        names.append(next(one for one in spellings if one not in names))
    return names


def _text_key(cells: Sequence[str], names: list[str], source: Source) -> str | None:
    if "text" in source.options.columns:
        return given_key("text", names, source)
    return next((names[at] for at in named("text", cells)), None)


def _has_a_word_a_row(
    columns: dict[str, list[str]], text_key: str, words: Sequence[list[str]], source: Source
) -> bool:
    """Beside words, a column named `sentence` or `document` holds numbers and no texts."""
    texts = columns[text_key]
    has_tags = any(mostly(cells, is_tag) for cells in columns.values())
    if words:
        return has_tags or mostly(texts, str.isdecimal)
    is_alone = len(columns) == 1 and not is_named_a_sheet(source)
    return (has_tags or is_alone) and mostly(texts, lambda text: " " not in text.strip())


def _is_quoted(header: _Header, source: Source) -> bool:
    """Many programs write TSV without quoting, so that a text may open with a quotation mark."""
    if header.separator != "\t":
        return True
    is_tidy = True
    for line in islice(source.lines(), header.line, None):
        cells = line.split("\t")
        if line.strip() and len(cells) < len(header.cells):
            return True
        is_tidy = is_tidy and all(_QUOTED.fullmatch(cell) for cell in cells if cell[:1] == '"')
    return is_tidy


def _rows(header: _Header, quoted: bool, source: Source) -> Iterator[tuple[int, list[str]]]:
    """Line ends inside a cell are kept, so that offsets hold in the user's own copy."""
    csv.field_size_limit(limits.TEXT_CHARACTERS)
    reader = csv.reader(
        source.lines(ends=True),
        delimiter=header.separator,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=header.padded,
        strict=True,
    )
    line, in_body = 1, not header.line
    try:
        for cells in reader:
            is_header = [cell.strip() for cell in cells[: len(header.cells)]] == header.cells
            is_filled = "".join(cells).strip(" \x1a") not in ("", "```") or cells == [""]
            if in_body and is_filled and not (is_header and header.line and header.cells[1:]):
                yield line, cells
            line, in_body = reader.line_num + 1, in_body or is_header
    except csv.Error as error:
        remedy = "Export it again, or pass --no-quotes if quotation marks are only text here."
        raise source.error(line, f"this is no row of a sheet ({error}). {remedy}") from None
    if not in_body:
        raise source.error(header.line, "the header spans several lines. Put it on one.")
