"""The unit of a file's offsets, chosen by how well the spans then fit their texts."""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, islice
from typing import NamedTuple

from entitype.common.records.file import quote_value
from entitype.common.text import INVISIBLE
from entitype.formats.labelled.source import SentenceFile
from entitype.formats.sentences import Span

_ASTRAL, _CR_LF = "[\U00010000-\U0010ffff]", "\r\n"
# For each unit: patterns with the extra width of each match, and the unit's name in messages.
_OFFSET_UNITS: dict[str, tuple[dict[str, int], str]] = {
    "characters": ({}, "characters"),
    "utf-16": ({_ASTRAL: 1}, "UTF-16 units"),
    "lf": ({_CR_LF: -1}, "characters with CR LF as one"),
    "utf-16-lf": ({_ASTRAL: 1, _CR_LF: -1}, "UTF-16 units with CR LF as one"),
    "crlf": ({"(?<!\r)\n": 1}, "characters with a line break as two"),
    "bytes": ({"[^\0-\x7f]": 1, "[^\0-\u07ff]": 1, _ASTRAL: 1}, "bytes of UTF-8"),
    "composed": ({"[\u0300-\u036f]": -1}, "letters with their accents"),
    "from-1": ({r"\A": 1}, "characters from 1"),
}
# One file may mix these, where labels were imported into a tool and others added in its page.
_USUAL = ("characters", "utf-16", "lf", "utf-16-lf")
# Scripts without spaces between words or particles are left out, as any offset may be an edge.
_LETTER = r"(?:[^\W_\u0e00-\u109f\u1780-\u17ff\u2e80-\ufaff\U00020000-\U0003ffff]|[\u0300-\u036f])"
_INSIDE_A_WORD = re.compile(f"(?<={_LETTER}){_LETTER}")
# The end of a word, unless that may be a Japanese or Korean particle, or of an abbreviation.
AFTER_A_NAME = re.compile(
    r"(?<=[^\W_\u3041-\u309f])(?![^\W_]|(?<=[\uac00-\ud7a3]) )|(?<=[A-Za-z]\.)(?=[,.]| [a-z])"
)
_FILLED = re.compile(rf"(?s)[^\s{INVISIBLE}](?:.*[^\s{INVISIBLE}])?")
_CLAUSE_MARKS = "，。、；：！？"
_TEXTS_AT_ONCE, _IMPOSSIBLE = 1000, 3


class RawSpan(NamedTuple):
    """A span as the file has it, and the words that the file quotes for it, if it does."""

    span: Span
    quoted: str | None = None


class RawText(NamedTuple):
    """A text and its spans as the file has them, with any tokens, sentence starts and unit."""

    text: str
    marked: Sequence[RawSpan]
    line: int = 0
    ids: Mapping[str, object] = {}
    document: int = 0
    tokens: Sequence[str] = ()
    breaks: Sequence[int] = ()
    offset_unit: str | None = None


class _Convention(NamedTuple):
    offset_unit: str
    inclusive: bool

    def __str__(self) -> str:
        return f"--offsets {self.offset_unit}" + " --inclusive-ends" * self.inclusive


class _Fit(NamedTuple):
    """How a text's spans fit one convention. Each is trimmed, or None if it is impossible.

    `faults` is a penalty, and `cuts` counts the spans that start or end inside a word.
    """

    spans: list[Span | None]
    faults: int
    cuts: int


class _TextFits(NamedTuple):
    """A text's fit under each convention. The `best` ones tie, and the first of them is used."""

    text: RawText
    fits: dict[_Convention, _Fit]
    best: list[_Convention]


def resolve_offsets(
    texts: Iterable[RawText], source: SentenceFile
) -> Iterator[tuple[RawText, list[Span]]]:
    """Convert each text's spans to characters.

    Evidence is pooled, since one tool wrote the file.
    """
    faults, rest = Counter[_Convention](), iter(texts)
    while batch := [(text, _fits(text, source)) for text in islice(rest, _TEXTS_AT_ONCE)]:
        for _, fits in batch:
            faults.update(
                {convention: fit.faults for convention, fit in fits.items() if len(fits) > 1}
            )
        text_fits = [_TextFits(text, fits, _best(fits, faults)) for text, fits in batch]
        cuts = [text.line for text, fits, best in text_fits for _ in range(fits[best[0]].cuts)]
        total = sum(len(text.marked) for text, _ in batch)
        if len(cuts) > max(1, total / 2) and not source.options.offsets:
            raise source.error(
                cuts[0],
                f"{len(cuts):,} of {total:,} spans start or end inside a word. If that is meant, "
                "pass --offsets characters; if they count words, --offsets tokens.",
            )
        _refuse_ties(text_fits, source)
        for one in text_fits:
            yield one.text, [_span(one, at, source) for at in range(len(one.text.marked))]


def same_words(words: str, quoted: str) -> bool:
    # Tools write a line break in the quoted words as a space, or as a backslash and n, and
    # PubTator leaves their quotation marks out.
    found, wanted = ("".join(re.sub(r'\\[nr]|"', " ", s).split()) for s in (words, quoted))
    return found == wanted


def offsets_in(text: str, offset_unit: str) -> Sequence[int]:
    """Each offset in the text, counted in that unit."""
    patterns = _OFFSET_UNITS[offset_unit][0].items()
    extras = [(m.end(), extra) for pattern, extra in patterns for m in re.finditer(pattern, text)]
    if not extras:
        return range(len(text) + 1)
    widths = [0] + [1] * len(text)
    for at, extra in extras:
        widths[at] += extra
    return list(accumulate(widths))


def _fits(text: RawText, source: SentenceFile) -> dict[_Convention, _Fit]:
    options, fits = source.options, dict[_Convention, _Fit]()
    given = options.offsets if options.offsets in _OFFSET_UNITS else text.offset_unit
    inclusives = [options.inclusive_ends] if given or options.inclusive_ends else [False, True]
    for offset_unit in [given] if given in _OFFSET_UNITS else _OFFSET_UNITS:
        units = offsets_in(text.text if text.marked else "", offset_unit)
        for inclusive in inclusives:
            plain = isinstance(units, range) and fits.get(_Convention("characters", inclusive))
            fits[_Convention(offset_unit, inclusive)] = plain or _fit(text, units, inclusive)
    return fits


def _fit(marked_text: RawText, units: Sequence[int], inclusive: bool) -> _Fit:
    text, spans, faults, cuts = marked_text.text, list[Span | None](), 0, set[tuple[int, int]]()
    for (first, last, kind), quoted in marked_text.marked:
        start, end = (bisect_right(units, at) - 1 for at in (first, last + inclusive))
        possible = start < end and (units[start], units[end]) == (first, last + inclusive)
        if not possible or (quoted and not same_words(text[start:end], quoted)):
            spans.append(None)
            faults += _IMPOSSIBLE
            continue
        filled = _FILLED.search(text, start, end)
        spans.append(Span(*(filled.span() if filled else (start, start)), kind))
        if filled and not quoted:
            cut = sum(bool(_INSIDE_A_WORD.match(text, at)) for at in (start, end))
            edges = (text[start], text[end - 1])
            faults += cut + sum(c.isspace() or c in _CLAUSE_MARKS for c in edges)
            faults += text.count("(", start, end) > text.count(")", start, end)
            cuts.update([(start, end)] * cut)
        faults += not filled
    return _Fit(spans, faults, len(cuts))


def _best(fits: dict[_Convention, _Fit], faults: Counter[_Convention]) -> list[_Convention]:
    """The conventions that fit the whole file best, unless another clearly fits this text."""
    usual = min(fits, key=faults.__getitem__)
    alike = [
        convention
        for convention in fits
        if convention.inclusive == usual.inclusive and convention.offset_unit in _USUAL
    ]
    own = [
        convention for convention in alike if not fits[convention].faults and fits[usual].faults > 1
    ]
    ranks = {
        convention: (faults[convention], fits[convention].faults) for convention in own or fits
    }
    least = min(ranks.values())
    return [convention for convention, rank in ranks.items() if rank == least]


def _refuse_ties(batch: Sequence[_TextFits], source: SentenceFile) -> None:
    """Refuse a file that two conventions fit equally well, with different spans.

    Any shift fits a text without spaces, so a rare convention counts only with some evidence for
    it.
    """
    differing, likely = (
        Counter[_Convention](),
        defaultdict[_Convention, list[tuple[_TextFits, int]]](list),
    )
    for text_fits in batch:
        text, fits, (first, *others) = text_fits
        for convention in others:
            for at, (one, other) in enumerate(
                zip(fits[first].spans, fits[convention].spans, strict=True)
            ):
                if not one or not other or one == other:
                    continue
                differing[convention] += 1
                ends_well = one.end != other.end and AFTER_A_NAME.match(text.text, other.end)
                if ends_well or (
                    convention.inclusive == first.inclusive and _is_likely(convention, text, other)
                ):
                    likely[convention].append((text_fits, at))
    doubts = [
        convention
        for convention, found in likely.items()
        if len(found) >= min(2, differing[convention] / 3)
    ]
    if doubts:
        text_fits, at = likely[doubts[0]][0]
        raise _ambiguity_error(
            text_fits, at, [text_fits.best[0], *(w for w in text_fits.best if w in doubts)], source
        )


def _is_likely(convention: _Convention, text: RawText, span: Span) -> bool:
    """Whether a convention is plausible. Bytes seldom fit three-byte characters by accident."""
    words = text.text[span.start : span.end]
    is_wide = len(words) > 1 and len(words.encode()) > 2 * len(words)
    return convention.offset_unit in _USUAL or (convention.offset_unit == "bytes" and is_wide)


def _ambiguity_error(
    text_fits: _TextFits, at: int, conventions: Sequence[_Convention], source: SentenceFile
) -> Exception:
    text, (start, end, _) = text_fits.text, text_fits.text.marked[at].span
    spans: dict[Span | None, _Convention] = {}
    for convention in sorted(conventions, key=lambda convention: convention.inclusive):
        spans.setdefault(text_fits.fits[convention].spans[at], convention)
    readings = [
        f"{quote_value(text.text[s.start : s.end])} with {convention}"
        for s, convention in spans.items()
        if s
    ]
    message = f"the span {start} to {end} is {', and '.join(readings)}. Pass the right flags."
    return source.error(text.line, message)


def _span(text_fits: _TextFits, at: int, source: SentenceFile) -> Span:
    """One span in characters. Only quoted words let it shift every span, as inclusive ends do."""
    text, fits, best = text_fits
    (start, end, _), quoted = text.marked[at]
    plain = next(iter(fits))
    for convention in [*best, *fits] if quoted else best[:1]:
        if not (span := fits[convention].spans[at]):
            continue
        inclusive = convention.inclusive > plain.inclusive
        if convention != plain and (inclusive or convention.offset_unit == "from-1") and not quoted:
            raise _ambiguity_error(text_fits, at, [convention, plain], source)
        if inclusive or span != fits[plain].spans[at]:
            unit = _OFFSET_UNITS[convention.offset_unit][1] + ", with their last" * inclusive
            detail = f"the offsets of {quote_value(text.text[span.start : span.end])} count {unit}"
            source.report(f"spans in {unit}", text.line, f"{detail}; converted.")
        return span.with_id(text.marked[at].span.id)
    there = (
        f"{quote_value(text.text[start:end])}, not {quote_value(quoted)}"
        if quoted
        else "beyond the text"
    )
    there = there if start < end else "no span"
    raise source.error(text.line, f"characters {start} to {end} are {there}. Correct the offsets.")
