"""Standard input that is answered as it arrives: plain text, or JSON Lines of texts."""

import codecs
import io
import sys
from collections.abc import Iterator
from itertools import chain
from select import select
from typing import cast

from entitype.common.errors import InputError
from entitype.common.progress import note
from entitype.common.records.file import Record
from entitype.common.records.json_files import has_content, parse_json
from entitype.common.records.record_table import RecordTable
from entitype.common.text import (
    MAX_LINE,
    STANDARD_INPUT,
    copy_of,
    decode_lines,
    detect_encoding,
    encoding_sample,
    name_of,
)
from entitype.formats import limits
from entitype.formats.documents.text_table import TextTable, may_be_a_header, with_text
from entitype.formats.labelled.formats import format_of_lines, may_start_a_table
from entitype.formats.labelled.options import ReadOptions
from entitype.formats.labelled.source import SentenceFile


def stream_lines(options: ReadOptions) -> Iterator[str] | None:
    """The lines of standard input as they arrive, or None unless it starts like plain text."""
    if not isinstance(stream := sys.stdin.buffer, io.BufferedReader):
        return None
    if sys.stdin.isatty():
        note("Type a line to tag it. Ctrl-D ends.")
    head, name = stream.peek(), name_of(STANDARD_INPUT)
    if head.startswith((b"\x1f\x8b", b"BZh", b"PAR1", b"PK\3", b"%PDF-")):
        return None
    whole_lines = head[: head.rfind(b"\n") + 1] or head
    encoding = detect_encoding(encoding_sample(io.BytesIO(whole_lines)), name, options.encoding)
    if not _is_plain_text(head.decode(encoding, "ignore"), options):
        return None
    return decode_lines(stream, name, encoding, limit=limits.TEXT_CHARACTERS)


def stream_records(source: SentenceFile) -> TextTable | None:
    """The records of a `--from json` pipe as they arrive, if its first line shows the text field.

    Any other rule for that field needs many records, so the result is otherwise None and the pipe
    is read like a file.
    """
    stream = sys.stdin.buffer
    if source.options.format != "json" or stream.seekable():
        return None
    head = stream.readline(MAX_LINE)
    if not (table := _table_from_first_line(head, source)):
        if head:
            note(
                "Standard input is read to its end first. For an answer to each line, send JSON "
                "Lines in UTF-8 that have the field `text`, or name it with --columns text=NAME."
            )
        copy_of(stream, head)
        return None

    def records() -> Iterator[Record]:
        rest = decode_lines(stream, source.name, "utf-8", first=2)
        for number, line in enumerate(chain([head.decode("utf-8-sig")], rest), 1):
            if has_content(line):
                yield number, parse_json(line, source, number)

    return table._replace(records=records)


def is_input_idle() -> bool:
    """Whether no input is waiting.

    Blank lines do not count, as the reader may skip them and block.
    """
    stream = cast(io.BufferedReader, sys.stdin.buffer)
    if stream.seekable():
        return False
    return not select([stream], [], [], 0)[0] or stream.peek().isspace()


def _table_from_first_line(line: bytes, source: SentenceFile) -> TextTable | None:
    options = source.options
    # Another encoding is for files that are not UTF-8, which only their last line may show.
    if codecs.lookup(options.encoding or "utf-8").name not in ("utf-8", "utf-8-sig"):
        return None
    try:
        record = parse_json(line.decode("utf-8-sig"), source, 1)
    except (UnicodeError, InputError):
        return None
    key = options.columns.get("text", "text")
    if not (isinstance(record, dict) and isinstance(record.get(key, ()), str | None)):
        return None
    table = with_text(RecordTable.of(lambda: iter([(1, record)]), "JSON"), source)
    return table if table and table.text_key == key else None


def _is_plain_text(head: str, options: ReadOptions) -> bool:
    if options.format or options.columns or options.separator:
        return options.format == "text"
    lines = [line for line in head.removeprefix("\ufeff").splitlines() if line.strip()]
    is_open = any(may_start_a_table(line) or may_be_a_header(line) for line in lines[:1])
    return format_of_lines(lines) == "text" and not is_open
