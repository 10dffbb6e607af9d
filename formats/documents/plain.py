"""Plain text: a document a line, or a paragraph where lines are wrapped."""

import io
import re
import sys
from collections.abc import Iterable, Iterator
from select import select

from entitype.common.progress import note
from entitype.common.text import (
    STANDARD_INPUT,
    decode_lines,
    detect_encoding,
    encoding_sample,
    name_of,
)
from entitype.formats import limits
from entitype.formats.documents.tables import may_be_a_header
from entitype.formats.labelled.formats import format_of_lines, may_start_a_table
from entitype.formats.labelled.options import ReadOptions

# A blank line and the next item of a list still end a sentence.
_BREAKS = re.compile(r"(?:\r\n?|\n)(?P<stays>(?:[^\S\r\n]*(?:\r\n?|\n))+|(?=[ \t]*[-*•] ))?")
_BROKEN_WORD = re.compile(r"(?<=[^\W\d_])([-\u2010\xad])( *(?:\r\n?|\n)[ \t]*)(?=([^\W\d_]))")
_SOFT_HYPHEN = "\xad"


def unwrapped(text: str) -> str:
    """The text with spaces for the breaks of wrapped lines. Every offset stays as it was.

    A word that a hyphen breaks is joined by soft hyphens, which are no part of any token. Before a
    capital its own hyphen stays, as in Baden-Württemberg.
    """
    text = _BROKEN_WORD.sub(
        lambda m: (m[1] if m[3].isupper() else _SOFT_HYPHEN) + _SOFT_HYPHEN * len(m[2]), text
    )
    return _BREAKS.sub(lambda m: " " * len(m[0]) if m["stays"] is None else m[0], text)


def paragraphs(lines: Iterable[str]) -> Iterator[str]:
    """What lies between blank lines, in parts where it is beyond the limit of a text."""
    held: list[str] = []
    size = 0
    for line in lines:
        if held and (not line.strip() or size + len(line) > limits.TEXT_CHARACTERS):
            yield "\n".join(held)
            held, size = [], 0
        if line.strip():
            held.append(line)
            size += len(line) + 1
    if held:
        yield "\n".join(held)


def arriving_lines(options: ReadOptions) -> Iterator[str] | None:
    """Standard input, if its first bytes show plain text. Anything else is read as a file is."""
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


def nothing_has_arrived() -> bool:
    stream = sys.stdin.buffer
    return not (stream.seekable() or select([stream], [], [], 0)[0])


def _is_plain_text(head: str, options: ReadOptions) -> bool:
    if options.format or options.columns or options.separator:
        return options.format == "text"
    lines = [line for line in head.removeprefix("\ufeff").splitlines() if line.strip()]
    is_open = any(may_start_a_table(line) or may_be_a_header(line) for line in lines[:1])
    return format_of_lines(lines) == "text" and not is_open
