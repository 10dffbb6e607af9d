"""Type tables: a list of titles with their types, or DBpedia's triples."""

import csv
import gzip
import io
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from entitype.common.files import atomic
from entitype.common.names.lists import read_names
from entitype.common.records.file import RecordFile, quote_value
from entitype.common.records.options import RecordOptions
from entitype.common.records.record_table import first_lines, record_format
from entitype.pipeline.types.dbpedia import TRIPLE, read_dbpedia

Row = tuple[str, tuple[str, ...]]

_LAYOUT = "Each line needs a title, a tab and its types. --columns type=NAME names their column."
_ADDRESS = re.compile(r"https?://[^/]+/(?:wiki|resource)/")


def read_table(path: Path, options: RecordOptions | None = None) -> Iterator[Row]:
    """Yield each title as it is written, with its types, the most reliable first.

    Lines that follow each other with the same title are joined.
    """
    file = RecordFile(path, options or RecordOptions())
    rows = _rows(file)
    title, types = next(rows, ("", ()))
    if not types:
        raise file.error(0, f"it gives no title a type. {_LAYOUT}")
    for following, its_types in rows:
        if following == title:
            types = tuple(dict.fromkeys(types + its_types))
        else:
            yield title, types
            title, types = following, its_types
    yield title, types


def write_through(path: Path, rows: Iterable[Row]) -> Iterator[Row]:
    """Yield the rows while writing them to a table for `read_table`, gzipped if it ends in .gz."""
    with atomic(path) as draft, draft.open("wb") as raw:
        packed = gzip.GzipFile("", "wb", 6, raw, mtime=0) if path.suffix == ".gz" else raw
        with io.TextIOWrapper(packed, "utf-8", newline="") as file:
            writer = csv.writer(file, delimiter="\t", lineterminator="\n")
            writer.writerow(["title", "types"])
            for title, types in rows:
                writer.writerow([title, " ".join(types)])
                yield title, types


def _rows(file: RecordFile) -> Iterator[Row]:
    head = [] if record_format(file) == "parquet" else first_lines(file, 50)
    head = [line for line in head if not line.startswith("#")][:2]
    if any(map(TRIPLE.match, head[:1])):
        lines = (
            pair for pair in enumerate(file.lines(), 1) if pair[1].strip()[:1] not in ("", "#")
        )
        yield from read_dbpedia(file.path, lines)
        return
    if any('"claims"' in line and '"id"' in line for line in head):
        raise file.error(0, "this is a Wikidata dump, not a type table. It goes after --wikidata.")
    for line, title, types, _ in read_names(file):
        if title.startswith("#"):  # no page's title does
            continue
        if title and types:
            yield _ADDRESS.sub("", title) if title.startswith("http") else title, types
        elif not title or " /" in title:
            raise file.error(
                line, f"{quote_value(title or ' '.join(types))} is not a row. {_LAYOUT}"
            )
        else:
            file.report("titles without a type", line, f"{quote_value(title)} has no type.")
