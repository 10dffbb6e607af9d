"""Tag schemes (IO, IOB1, IOB2, BIOES and BILOU), to spans and back."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from entitype.formats.sentences import Span

Scheme = Literal["io", "iob1", "iob2", "bioes", "bilou"]

UNTYPED = "ENTITY"
EMPTY_CELLS = frozenset({"", "_", "-"})
# What tools write for a label that was never chosen.
NO_TYPES = frozenset({"", "O", "null", "NULL", "None", "nan", "NaN", "undefined"})
INTEGER = re.compile(r"-?[0-9]{1,9}(?:\.0)?")

_PREFIXED = re.compile(r"(?P<mark>[BIESLUM])(?:[-_](?P<type>\S.*))?", re.I)
_SUFFIXED = re.compile(r"(?P<type>\w{2,})[-_](?P<mark>[BIES])")
_SAME_AS = {"L": "E", "U": "S", "M": "I"}


class Tag(NamedTuple):
    """`mark` is B, I, E, S or O; or empty for a bare type, such as `PER`."""

    mark: str
    type: str


OUTSIDE = Tag("O", "")


@lru_cache(maxsize=4096)
def parse_tag(text: str) -> Tag:
    text = text.strip()
    if text in ("O", "o") or text in EMPTY_CELLS:
        return OUTSIDE
    if not (match := _PREFIXED.fullmatch(text) or _SUFFIXED.fullmatch(text)):
        return Tag("", text)
    mark = match["mark"].upper()
    return Tag(_SAME_AS.get(mark, mark), match["type"] or UNTYPED)


def is_tag(text: str) -> bool:
    """Whether a cell is surely a tag: O, or both a prefix (or suffix) and a type."""
    text = text.strip()
    if text == "O" or not 2 < len(text) < 80:
        return text == "O"
    mark, kind = parse_tag(text)
    if not mark or kind[0].isdigit() or (text[0].islower() and text[1] in "-_"):
        return False  # such as B-52 and e-mail
    return not re.search(r"[,;] ?[OBI]\b", text)


def as_number(value: object) -> int:
    """An offset, head or index, as CSV or JSON writes it. Anything else gives -1."""
    if type(value) is int:
        return value
    digits = str(value).strip().removesuffix(".0") if isinstance(value, str | float) else ""
    return int(digits) if digits.isdecimal() and len(digits) < 10 else -1


def find_spans(tags: Sequence[Tag]) -> list[Span]:
    """Decode tags by conlleval's rules: a tag that cannot continue an entity starts one."""
    spans = []
    start, current = 0, ""
    for index, (mark, kind) in enumerate(tags):
        if current and (kind != current or mark == "B" or mark == "S"):
            spans.append(Span(start, index, current))
            current = ""
        if not kind:
            continue
        if not current:
            start, current = index, kind
        if mark == "E" or mark == "S":
            spans.append(Span(start, index + 1, kind))
            current = ""
    return [*spans, Span(start, len(tags), current)] if current else spans


def spans_to_tags(spans: Iterable[Span], length: int, scheme: Scheme = "iob2") -> list[str]:
    """The tags of sorted spans. IO cannot separate neighbours of one type."""
    tags = ["O"] * length
    for start, end, kind in spans:
        follows_its_type = start > 0 and tags[start - 1][2:] == kind
        tags[start:end] = [f"I-{kind}"] * (end - start)
        if scheme != "io" and (scheme != "iob1" or follows_its_type):
            tags[start] = f"B-{kind}"
        if scheme in ("bioes", "bilou"):
            last, single = "ES" if scheme == "bioes" else "LU"
            tags[end - 1] = f"{single if end - start == 1 else last}-{kind}"
    return tags
