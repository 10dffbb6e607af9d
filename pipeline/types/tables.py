"""Type tables: a title and its types on each line, or DBpedia's triples."""

import gzip
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from entitype.common.errors import InputError
from entitype.common.files import atomic
from entitype.common.progress import warn
from entitype.common.tables import (
    HEAD_LINES,
    TITLE_HEADER,
    TYPE_HEADER,
    Line,
    cells_in,
    filled_lines,
    find_delimiter,
    is_quoted,
)
from entitype.pipeline.types.dbpedia import TRIPLE, read_dbpedia

Row = tuple[str, tuple[str, ...]]

_LAYOUT = "Each line needs a title, a tab, and types with spaces between them."
_LABEL = re.compile(r"[^\s,;|\[\]\"']+")
_UNQUOTED_COMMA = re.compile(r'[^,"]*(?:, [^,]*)+,[^ ,]')
_KNOWN = 100_000
_ADDRESS = re.compile(r"https?://[^/]+/(?:wiki|resource)/")


class _Layout(NamedTuple):
    delimiter: str
    header_line: int = 0
    title: int = 0
    types: Sequence[int] | None = None  # None means every other column


def read_table(path: Path) -> Iterator[Row]:
    """Yield each title as it is written, with its types, surest first.

    Lines that follow each other with the same title are joined.
    """
    lines = filled_lines(path)
    head = list(islice(lines, HEAD_LINES))
    if head and head[0][1].lstrip().startswith(("{", "[")):  # no title has these signs
        raise InputError(
            f"{path} is JSON, not a type table. A Wikidata dump goes after --wikidata."
        )
    if head and TRIPLE.match(head[0][1]):
        rows = read_dbpedia(path, chain(head, lines))
    else:
        rows = _read_rows(path, chain(head, lines), _find_layout(head))
    title, types = next(rows, ("", ()))
    if not types:
        raise InputError(f"{path} gives no title a type. {_LAYOUT}")
    for following, its_types in rows:
        if following == title:
            types = tuple(dict.fromkeys(types + its_types))
        else:
            yield title, types
            title, types = following, its_types
    yield title, types


def written(path: Path, rows: Iterable[Row]) -> Iterator[Row]:
    """The rows, while they go to a table that `read_table` reads. A name in .gz packs it."""
    with atomic(path) as draft, draft.open("wb") as raw:
        packed = path.suffix == ".gz"
        with gzip.GzipFile("", "wb", 6, raw, mtime=0) if packed else raw as file:
            file.write(b"title\ttypes\n")
            for title, types in rows:
                cell = '"' + title.replace('"', '""') + '"' if is_quoted(title) else title
                file.write(f"{cell}\t{' '.join(types)}\n".encode())
                yield title, types


def _find_layout(head: list[Line]) -> _Layout:
    """A header, if there is one, names the columns."""
    delimiter = find_delimiter(head)
    for number, line in head:
        cells = [cell.lower() for cell in cells_in(line, delimiter)]
        titles = [index for index, cell in enumerate(cells) if TITLE_HEADER.fullmatch(cell)]
        types = [index for index, cell in enumerate(cells) if TYPE_HEADER.fullmatch(cell)]
        if titles and types:
            is_plain = titles[0] == 0 and len(types) == len(list(filter(None, cells))) - 1
            return _Layout(delimiter, number, titles[0], None if is_plain else types)
        if any(cell.startswith("/") for cell in cells):
            break
    # A header in other words is the one line that has no FIGER type.
    figer = [any(c.startswith("/") for c in cells_in(line, delimiter)) for _, line in head]
    has_header = len(figer) > 2 and not figer[0] and all(figer[1:])
    return _Layout(delimiter, head[0][0] if has_header else 0)


def _read_rows(path: Path, lines: Iterable[Line], layout: _Layout) -> Iterator[Row]:
    untyped: list[int] = []
    warned_of_spaces = False
    # Few lines differ after their title, so most need not be taken apart.
    known: dict[str, tuple[str, ...]] = {}
    for number, line in lines:
        first, _, rest = line.partition(layout.delimiter)
        if (seen := known.get(rest)) and _is_plain(first):
            yield first, seen
            continue
        if number <= layout.header_line:
            continue
        cells = cells_in(line, layout.delimiter)
        if len(cells) <= max(layout.title, 1) or not cells[layout.title]:
            raise InputError(f"{path}, line {number}: {line[:60]!r} is not a row. {_LAYOUT}")
        columns = layout.types or range(1, len(cells))
        type_cells = [cells[column] for column in columns if column < len(cells)]
        types = tuple(_LABEL.findall(" ".join(type_cells)))
        if not types:
            untyped.append(number)
            continue
        if not types[0].startswith("/"):
            if _has_split_title(line, layout.delimiter, type_cells):
                raise InputError(
                    f"{path}, line {number}: the title seems to hold a {layout.delimiter!r}. Put "
                    "it in double quotes, or name the columns `title` and `types` in a first line."
                )
            if not warned_of_spaces and len(types) > len(type_cells):
                warned_of_spaces = True
                warn(
                    f"{path}, line {number}: read as {len(types)} types, {', '.join(types)}. "
                    "If a type's name has several words, join them with _."
                )
        title, types = cells[layout.title], tuple(dict.fromkeys(types))
        # Whether a comma has split a title depends on the whole line.
        if not layout.title and layout.delimiter != "," and '"' not in line and len(known) < _KNOWN:
            known[rest] = types
        yield _ADDRESS.sub("", title) if title.startswith("http") else title, types
    if untyped:
        warn(f"{path}: {len(untyped):,} titles have no type, the first on line {untyped[0]}.")


def _is_plain(title: str) -> bool:
    return bool(title) and title == title.strip() and '"' not in title and title[:4] != "http"


def _has_split_title(line: str, delimiter: str, type_cells: list[str]) -> bool:
    """As in `Quechee, Vermont,LOC`, where the first "type" is the rest of the title."""
    return any(cell.startswith("/") for cell in type_cells) or (
        delimiter == "," and _UNQUOTED_COMMA.match(line) is not None
    )
