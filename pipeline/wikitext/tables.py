"""Tables, which hold no prose."""

import re

from entitype.pipeline.wikitext.marks import FORMULA, GAP, HOLE, UNKNOWN_END, UNKNOWN_START, outside

_SILENT = f"(?:[ \t{GAP}{HOLE}{FORMULA}]|{UNKNOWN_START}[0-9]+{UNKNOWN_END})*+"
_TABLE_EDGE = re.compile(rf"\n{_SILENT}(?::*+{_SILENT}(\{{\|)|(\|\}})|(?===))")


def cut_tables(text: str) -> str:
    """Remove tables, however nested. One that is never closed ends at the next heading."""
    if "{" not in text or "{|" not in text:  # one character is far quicker to find
        return text
    text = f"\n{text}"
    opened: list[int] = []
    spans: list[tuple[int, int]] = []
    for edge in _TABLE_EDGE.finditer(text):
        if edge[1]:
            opened.append(edge.start())
        elif opened and edge[2]:
            spans.append((opened.pop(), edge.end()))
    heading = 0
    for start in opened:
        if heading <= start:
            heading = found if (found := text.find("\n==", start)) >= 0 else len(text)
            spans.append((start, heading))
    return f"\n\n{GAP}".join(outside(text, spans))
