"""What a file's character offsets count, judged by how well its spans then fit their texts."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, islice
from typing import NamedTuple

from entitype.common.text import INVISIBLE
from entitype.finetune.data.records import Span
from entitype.finetune.data.source import Source, shown

_ASTRAL, _LF_AFTER_CR = "[\U00010000-\U0010ffff]", "\r\n"
# What each match adds to the count of its last character, and what a message calls that.
_COUNTINGS: dict[str, tuple[dict[str, int], str]] = {
    "characters": ({}, "characters"),
    "utf-16": ({_ASTRAL: 1}, "UTF-16 units"),
    "lf": ({_LF_AFTER_CR: -1}, "characters with CR LF as one"),
    "utf-16-lf": ({_ASTRAL: 1, _LF_AFTER_CR: -1}, "UTF-16 units with CR LF as one"),
    "crlf": ({"(?<!\r)\n": 1}, "characters with a line break as two"),
    "bytes": ({"[^\0-\x7f]": 1, "[^\0-\u07ff]": 1, _ASTRAL: 1}, "bytes of UTF-8"),
    "composed": ({"[\u0300-\u036f]": -1}, "letters with their accents"),
    "from-1": ({r"\A": 1}, "characters from 1"),
}
_OF_BROWSERS = ("utf-16", "lf", "utf-16-lf")
# Scripts that join words, or their particles, without a space show no cut.
_LETTER = r"(?:[^\W_\u0e00-\u109f\u1780-\u17ff\u2e80-\ufaff\U00020000-\U0003ffff]|[\u0300-\u036f])"
_INSIDE_A_WORD = re.compile(f"(?<={_LETTER}){_LETTER}")
_FILLED = re.compile(rf"(?s)[^\s{INVISIBLE}](?:.*[^\s{INVISIBLE}])?")
_CLAUSE_MARKS = "，。、；：！？"
_TEXTS_AT_ONCE, _IMPOSSIBLE = 1000, 3


class Marked(NamedTuple):
    """A span as the file has it, and the words that the file quotes for it, if it does."""

    span: Span
    quoted: str | None = None


class MarkedText(NamedTuple):
    """The file may give the text's `tokens`, where its sentences start, and what offsets count."""

    text: str
    marked: Sequence[Marked]
    line: int = 0
    ids: Mapping[str, object] = {}
    document: int = 0
    tokens: Sequence[str] = ()
    breaks: Sequence[int] = ()
    counting: str | None = None


class _Way(NamedTuple):
    counting: str
    inclusive: bool


class _Fit(NamedTuple):
    """Spans without blank edges; None for one that cannot be. `cuts` of them part a word."""

    spans: list[Span | None]
    faults: int
    cuts: int


def located(texts: Iterable[MarkedText], source: Source) -> Iterator[tuple[MarkedText, list[Span]]]:
    """One tool writes a file, so each text's evidence serves for the others."""
    faults, rest = Counter[_Way](), iter(texts)
    while batch := [(text, _fits(text, source)) for text in islice(rest, _TEXTS_AT_ONCE)]:
        for _, fits in batch:
            least = min(fit.faults for fit in fits.values())
            faults.update({way: fit.faults - least for way, fit in fits.items()})
        chosen = [(text, fits, _ranked(text, fits, faults, source)) for text, fits in batch]
        cuts = [text.line for text, fits, ways in chosen for _ in range(fits[ways[0]].cuts)]
        total = sum(len(text.marked) for text, _ in batch)
        if len(cuts) > max(1, total / 2) and not source.options.offsets:
            raise source.error(
                cuts[0],
                f"{len(cuts):,} of {total:,} spans start or end inside a word. If that is meant, "
                "pass --offsets characters; if they count words, --offsets tokens.",
            )
        for text, fits, ways in chosen:
            yield text, [_span(text, at, fits, ways, source) for at in range(len(text.marked))]


def agrees(words: str, quoted: str) -> bool:
    # Tools write a line break in the quoted words as a space, or as a backslash and n.
    found, wanted = ("".join(re.sub(r"\\[nr]", " ", s).split()) for s in (words, quoted))
    return found == wanted


def offsets_in(text: str, counting: str) -> Sequence[int]:
    """Each offset in the text, as that counting has it."""
    patterns = _COUNTINGS[counting][0].items()
    extras = [(m.end(), extra) for pattern, extra in patterns for m in re.finditer(pattern, text)]
    if not extras:
        return range(len(text) + 1)
    widths = [0] + [1] * len(text)
    for at, extra in extras:
        widths[at] += extra
    return list(accumulate(widths))


def _fits(text: MarkedText, source: Source) -> dict[_Way, _Fit]:
    options, fits = source.options, dict[_Way, _Fit]()
    given = options.offsets if options.offsets in _COUNTINGS else text.counting
    inclusives = [options.inclusive_ends] if given or options.inclusive_ends else [False, True]
    for counting in [given] if given in _COUNTINGS else _COUNTINGS:
        units = offsets_in(text.text if text.marked else "", counting)
        for inclusive in inclusives:
            plain = isinstance(units, range) and fits.get(_Way("characters", inclusive))
            fits[_Way(counting, inclusive)] = plain or _fit(text, units, inclusive)
    return fits


def _fit(marked_text: MarkedText, units: Sequence[int], inclusive: bool) -> _Fit:
    text, spans, faults, cuts = marked_text.text, list[Span | None](), 0, set[tuple[int, int]]()
    for (first, last, kind), quoted in marked_text.marked:
        start, end = (bisect_right(units, at) - 1 for at in (first, last + inclusive))
        possible = start < end and (units[start], units[end]) == (first, last + inclusive)
        if not possible or (quoted and not agrees(text[start:end], quoted)):
            spans.append(None)
            faults += _IMPOSSIBLE
            continue
        filled = _FILLED.search(text, start, end)
        spans.append(Span(*(filled.span() if filled else (start, start)), kind))
        if filled and not quoted:
            cut = sum(bool(_INSIDE_A_WORD.match(text, at)) for at in (start, end))
            edges = (text[start], text[end - 1])
            faults += cut + sum(c.isspace() or c in _CLAUSE_MARKS for c in edges)
            cuts.update([(start, end)] * cut)
        faults += not filled
    return _Fit(spans, faults, len(cuts))


def _ranked(
    text: MarkedText, fits: dict[_Way, _Fit], faults: Counter[_Way], source: Source
) -> list[_Way]:
    """The file's best way comes first, unless this text clearly has its own."""
    ways = sorted(fits, key=faults.__getitem__)
    best = ways[0]
    alike = [way for way in ways[1:] if way.inclusive == best.inclusive]
    if fits[best].faults > 1 and (own := [way for way in alike if not fits[way].faults]):
        return [own[0], *ways]
    for way in (way for way in alike if way.counting in _OF_BROWSERS):
        if (faults[way], fits[way].faults) == (faults[best], fits[best].faults):
            for one, other in zip(fits[best].spans, fits[way].spans, strict=True):
                if one and other and one != other:
                    _doubt(text, {best.counting: one, way.counting: other}, source)
    return ways


def _doubt(marked: MarkedText, spans: dict[str, Span], source: Source) -> None:
    """The first reading stands only if spaces or the text's ends surround it."""
    text, (start, end, _) = marked.text, next(iter(spans.values()))
    readings = [f"{shown(text[a:b])} with --offsets {name}" for name, (a, b, _) in spans.items()]
    message = f"a span is {', and '.join(readings)}."
    if text[start - 1 : start].strip() or text[end : end + 1].strip():
        raise source.error(marked.line, f"{message} Pass the one that is right.")
    source.report("spans with two readings", marked.line, f"{message} The first is read.")


def _span(
    text: MarkedText, at: int, fits: dict[_Way, _Fit], ways: list[_Way], source: Source
) -> Span:
    """Quoted words settle any doubt. Without them, a shift of every span is never guessed."""
    (start, end, _), quoted = text.marked[at]
    for way in ways if quoted else ways[:1]:
        if not (span := fits[way].spans[at]):
            continue
        words = shown(text.text[span.start : span.end])
        inclusive = way.inclusive > source.options.inclusive_ends
        if (inclusive or way.counting == "from-1") and len(fits) > 1 and not quoted:
            flags = f"--offsets {way.counting} " * (way.counting != "characters")
            flags += "--inclusive-ends" * way.inclusive
            message = f"the span {start} to {end} may be {words}. If so, pass {flags.strip()}"
            raise source.error(text.line, f"{message}; if not, --offsets characters.")
        if inclusive or (span != next(iter(fits.values())).spans[at]):
            unit = _COUNTINGS[way.counting][1] + ", with their last" * inclusive
            detail = f"the offsets of {words} count {unit}; converted."
            source.report(f"spans in {unit}", text.line, detail)
        return span
    there = f"{shown(text.text[start:end])}, not {shown(quoted)}" if quoted else "beyond the text"
    there = there if start < end else "no span"
    raise source.error(text.line, f"characters {start} to {end} are {there}. Correct the offsets.")
