"""CSV and TSV: the header, the separator and the rows. Every cell stays the text that it is."""

import csv
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count, islice, zip_longest

from entitype.common.records.file import Record, RecordFile, quote_value
from entitype.common.records.quoting import Quoting, Row, find_quoting, split_rows

SEPARATORS = "\t;,|"
ONE_COLUMN = "\x1f"
# Excel's hint, and the fences of a table that was copied from Markdown.
FRAME = re.compile(r'"?sep=.?"?|```[\w-]*')

_TOP_LINES, _TOP_CHARACTERS = 2000, 2_000_000
_HEADER_WITHIN = 20
_Test = Callable[[list[str]], object]


@dataclass(frozen=True)
class CsvFile:
    """`line` is the header's line, or 0. `padded` means that a space follows each separator."""

    file: RecordFile
    separator: str
    line: int = 0
    header: Sequence[str] = ()
    padded: bool = False

    @cached_property
    def top(self) -> list[Row]:
        """The first rows, from which the columns are detected. Faults in them are ignored."""
        lines = _top_lines(self.file)[max(0, self.line - 1) :]
        reader = csv.reader(lines, delimiter=self.separator, skipinitialspace=self.padded)
        return list(self._body((max(0, self.line - 1) + reader.line_num, row) for row in reader))

    @cached_property
    def names(self) -> list[str]:
        """The columns' names, or their numbers.

        Empty and repeated headers are named as by pandas.
        """
        if not self.header:
            return [str(n + 1) for n in range(max((len(row) for _, row in self.top), default=0))]
        names: list[str] = []
        for place, cell in enumerate(self.header):
            name = cell or f"Unnamed: {place}"
            spellings = (f"{name}.{number}" if number else name for number in count())
            names.append(next(one for one in spellings if one not in names))
        return names

    @cached_property
    def sample(self) -> dict[str, list[str]]:
        """The filled cells of each column in the first rows."""
        columns = zip_longest(*(cells for _, cells in self.top), fillvalue="")
        filled = (list(filter(None, map(str.strip, cells))) for cells in columns)
        return {name: next(filled, []) for name in self.names}

    def rows(self) -> Iterator[Row]:
        """The rows below the header. Any titles above it are reported."""
        for line, text in enumerate(islice(self.file.lines(), max(0, self.line - 1)), 1):
            if _is_filled(text) and not text.startswith("#"):
                detail = f"{quote_value(text.rstrip(SEPARATORS))} is above the header; skipped."
                self.file.report("rows above the header", line, detail)
        return self._body(self._rows(self._quoting))

    def records(self) -> Iterator[Record]:
        names = self.names
        for line, cells in self.rows():
            self.check_width(line, cells)
            record = dict(zip_longest(names, cells[: len(names)], fillvalue=""))
            yield line, self.file.with_partition(record)

    def check_width(self, line: int, cells: Sequence[str]) -> None:
        if "".join(cells[len(self.names) :]).strip():
            message = f"the row has {len(cells)} cells, not {len(self.names)}."
            remedy = f"Put a cell that holds a {self.separator!r} in double quotes."
            raise self.file.error(line, f"{message} {remedy}")

    @cached_property
    def _quoting(self) -> Quoting:
        may_be_unquoted = self.separator in ("\t", ONE_COLUMN)
        return find_quoting(self.file, self._rows, self.line, len(self.header), may_be_unquoted)

    def _rows(self, quoting: Quoting) -> Iterator[Row]:
        return split_rows(self.file, self.separator, quoting, self.line or 1, padded=self.padded)

    def _body(self, rows: Iterator[Row]) -> Iterator[Row]:
        """The rows without the header and its repetitions, `FRAME` lines, and empty rows."""
        header = list(self.header)
        repeated = header[0] if header[1:] else None
        for row in islice(rows, bool(header), None):
            cells = row[1]
            first = cells[0].strip() if cells else ""
            if first == repeated and _trimmed(cells) == header:
                continue
            if first[:3] in ("sep", "```") and FRAME.fullmatch(first) and not any(cells[1:]):
                continue
            if first.strip("\x1a") or "".join(cells[1:]).strip() or cells == [""]:
                yield row


def csv_with_header(file: RecordFile, is_header: _Test, is_surely_one: _Test) -> CsvFile | None:
    """The file with the first row that passes `is_header` as its header, if there is one.

    Narrower titles may stand above it. An earlier row that is as wide could be a record, and then
    the header must also pass `is_surely_one`.
    """
    lines = _top_lines(file)
    filled = [at for at, line in enumerate(lines) if _is_filled(line)][:_HEADER_WITHIN]
    lone, widest = None, 0
    for at in filled:
        separator = widest_separator(lines[at], file.options.separator or SEPARATORS)
        cells, padded = first_row(lines[at:], separator), f"{separator} " in lines[at]
        is_comment = lines[at].startswith("# ")
        if is_header(cells) and (widest < len(cells) or is_surely_one(cells)):
            if cells[1:] and not (lone and padded):
                return CsvFile(file, separator, at + 1, cells, padded)
            if not is_comment:  # a wider header may follow a title such as "Data"
                lone = lone or CsvFile(file, ONE_COLUMN, at + 1, cells)
        widest = max(widest, 0 if is_comment else sum(map(bool, cells)))
    return lone


def csv_without_header(file: RecordFile) -> CsvFile:
    """The file without a header, split by the separator that most lines have outside quotes."""
    lines = [re.sub(r'"[^"]*"', "x", line) for line in _top_lines(file) if _is_filled(line)]
    lines = [line for line in lines if not line.startswith("# ")]
    separators = file.options.separator or SEPARATORS
    separator = max(separators, key=lambda sign: sum(sign in line for line in lines))
    parted = [line for line in lines if separator in line]
    if 2 * len(parted) <= len(lines) and any("\t" in line.strip() for line in lines):
        return CsvFile(file, file.options.separator or "\t")
    padded = 2 * sum(f"{separator} " in line for line in parted) > len(parted)
    return CsvFile(file, separator, padded=padded)


def widest_separator(line: str, separators: str = SEPARATORS) -> str:
    return max(separators, key=lambda one: len(first_row([line], one)))


def first_row(lines: Sequence[str], separator: str) -> list[str]:
    return _trimmed(next(csv.reader(lines, delimiter=separator, skipinitialspace=True), []))


def _trimmed(cells: Sequence[str]) -> list[str]:
    stripped = [cell.strip() for cell in cells]
    while stripped and not stripped[-1]:
        stripped.pop()
    return stripped


def _top_lines(file: RecordFile) -> list[str]:
    lines, size = [], 0
    for line in islice(file.lines(ends=True), _TOP_LINES):
        lines.append(line)
        if (size := size + len(line)) > _TOP_CHARACTERS:
            break
    return lines


def _is_filled(line: str) -> bool:
    return bool(line.strip(f' "\r\n\x1a{SEPARATORS}')) and not FRAME.fullmatch(line.strip())
