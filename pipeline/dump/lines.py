"""The lines of one split of a Wikidata JSON dump: `[`, an item a line, and `]`."""

import re
from collections.abc import Iterator

from entitype.common.errors import InputError
from entitype.pipeline.dump.errors import truncated_error
from entitype.pipeline.dump.sources import InputFile
from entitype.pipeline.dump.splits import Split, SplitReader

_NEXT_ITEM = re.compile(rb"\n[ \t]{0,8}\{")
_MARK = b"\xef\xbb\xbf"
_NO_ITEMS = (b"", b"[", b"]")


def check_wikidata(source: InputFile) -> None:
    head = source.head().removeprefix(_MARK)
    if not re.match(rb'\s*(\[\s*\n\s*)?\{[ \t]*"', head):
        raise InputError(
            f"{source.name} is not a Wikidata JSON dump with an item on each line. Give one such "
            "as latest-all.json.bz2; a table of types goes after --types."
        )
    source.check_end()


def read_item_lines(split: Split) -> Iterator[bytes]:
    """Yield each item's line. JSON Lines, as filtering tools write it, is accepted too."""
    records = SplitReader(split, _NEXT_ITEM, from_top=True)
    last = b""  # held back, since a file may end within it
    for line in filter(None, map(_trim, records.lines())):
        if last not in _NO_ITEMS:
            yield last
        last = line
    if records.ends_file and last and not _closes(split.source, last):
        raise truncated_error(split.source.name)
    if last not in _NO_ITEMS:
        yield last


def _trim(line: bytes) -> bytes:
    return line.removeprefix(_MARK).strip()


def _closes(source: InputFile, line: bytes) -> bool:
    is_array = _trim(source.head()).startswith(b"[")
    return line == b"]" if is_array else line.rstrip(b",").endswith(b"}")
