"""Control characters that carry structure through the text while it is being cleaned.

XML cannot contain them, so no page does. Spans are read from them last, so no step tracks offsets.
"""

import re

END = "\x00"  # closes each text, where a kernel reads many at once
LINK = "\x01"  # on both sides of a link's words
BOLD = "\x02"  # switches bold on or off
GAP = "\x03"  # markup that printed nothing, which still ends a link trail or a run of quotes
HOLE = "\x04"  # words that a reader sees, but that are left out
FORMULA = "\x05"  # a hole where maths was
UNKNOWN_START = "\x06"  # around the number of a template that has no rule
UNKNOWN_END = "\x07"

UNKNOWN = re.compile(f"{UNKNOWN_START}([0-9]+){UNKNOWN_END}")
MARKS = END + LINK + BOLD + GAP + HOLE + FORMULA + UNKNOWN_START + UNKNOWN_END

_ESCAPES = {ord(sign): f"&#{ord(sign)};" for sign in "[]{}<>|'=*:_"}


def without_marks(text: str) -> str:
    if text.isprintable():
        return text
    if UNKNOWN_START in text:
        text = UNKNOWN.sub("", text)
    for mark in MARKS:
        if mark in text:
            text = text.replace(mark, "")
    return text


def unindented(wikitext: str) -> str:
    """Keep a space after this replacement markup from indenting a new line."""
    return wikitext + GAP if wikitext.endswith("\n") else wikitext


def outside(text: str, spans: list[tuple[int, int]]) -> list[str]:
    """The parts of a text around some spans, which may overlap and be in any order."""
    kept: list[str] = []
    position = 0
    for start, end in sorted(spans):
        if start >= position:
            kept.append(text[position:start])
        position = max(position, end)
    return [*kept, text[position:]]


def escape(text: str) -> str:
    """Escape text so that no later step reads it as markup."""
    return text.translate(_ESCAPES)
