"""Lines of names and their types, as people and spreadsheets save them."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from entitype.common.records.file import RecordFile

Line = tuple[int, str]

HEAD_LINES = 50  # a header may follow some lines of titles
TITLE_HEADER = re.compile(
    r"((wiki(pedia)?|page|article|entity)[ _-]?)?(title|name)s?|page|article|entity"
)
TYPE_HEADER = re.compile(r"(\w+[ _-])?(types?|labels?|tags?|class(es)?|category)([ _-]?\d+)?")


def filled_lines(path: Path, comments: Iterable[str] = ("#",)) -> Iterator[Line]:
    """With their numbers. Empty rows, comments and Excel's `sep=` line are left out."""
    openings = (*comments, "sep=")
    for number, line in enumerate(RecordFile(path).lines(), 1):
        if line.strip(' \t,;"\xa0\x1a') and not line.lstrip(' "').startswith(openings):
            yield number, line


def find_delimiter(lines: Sequence[Line]) -> str:
    """The one that the most lines have."""
    return max("\t;,|", key=lambda sign: sum(sign in line for _, line in lines))


def cells_in(line: str, delimiter: str) -> list[str]:
    if '"' not in line:
        cells = line.split(delimiter)
    elif delimiter != "\t":
        cells = next(
            csv.reader([line[: csv.field_size_limit()]], delimiter=delimiter, skipinitialspace=True)
        )
    else:
        # Quotes can be part of a title, as in "Heroes". Programs that add their own add them to
        # every cell, or to those that hold a comma, a semicolon, a line break or a quote.
        cells = line.split(delimiter)
        everywhere = all(is_quoted(cell) for cell in cells if cell)
        cells = [
            cell[1:-1].replace('""', '"')
            if is_quoted(cell) and (everywhere or re.search(r'[,;\n]|""', cell))
            else cell
            for cell in cells
        ]
    return [cell.strip().replace("\n", " ") for cell in cells]


def is_quoted(cell: str) -> bool:
    return len(cell) > 1 and cell[0] == cell[-1] == '"'
