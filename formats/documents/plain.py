"""Plain text: a document a line, or a paragraph where lines are wrapped."""

import re
from collections.abc import Iterable, Iterator

from entitype.formats import limits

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
    """The text between blank lines. A paragraph over the limit for a text is split."""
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
