"""A text with entities at character offsets, as sentences of tokens."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from entitype.finetune.data import limits
from entitype.finetune.data.overlaps import flatten
from entitype.finetune.data.readers.surface import surface_of
from entitype.finetune.data.records import Sentence, Span, Surface, spans_within
from entitype.finetune.data.source import Source, shown


class Marked(NamedTuple):
    """A span of characters, and the words that the file quotes for it, if it does."""

    span: Span
    quoted: str | None = None


def text_sentences(
    text: str,
    marked: Sequence[Marked],
    source: Source,
    line: int,
    document: int,
    tokens: Sequence[str] | None = None,
) -> Iterator[Sentence]:
    """Words are cut at the edges of entities, and no sentence ends inside one.

    With the file's own `tokens`, the text stays one sentence. A file that is read for tagging
    gives its texts whole, without tokens, for the tagger to split in its own way.
    """
    if len(text) > limits.TEXT_CHARACTERS:
        limit = f"{limits.TEXT_CHARACTERS:,} characters"
        raise source.error(line, f"the text is over {limit}, which is the limit. Split it.")
    place = source.place(line)
    if not source.labelled:
        yield Sentence([], document=document, line=line, place=place, surface=Surface(text, []))
        return
    spans = [span for mark in marked if (span := _verified(mark, text, source, line))]
    spans = flatten(spans, source, line, lambda span: text[span.start : span.end])
    words, breaks = _split(text, tokens)
    if not words:
        source.report("empty texts", line, "the text is empty; left out.")
        return
    words = _cut(words, spans, text, source, line)
    starts = [start for start, _ in words]
    entities = [Span(bisect_left(starts, a), bisect_left(starts, b), kind) for a, b, kind in spans]
    inside = {at for entity in entities for at in range(entity.start + 1, entity.end)}
    edges = sorted({0, len(words), *(bisect_left(starts, at) for at in breaks)} - inside)
    for first, last in pairwise(edges):
        kept = [text[start:end] for start, end in words[first:last]]
        yield Sentence(kept, spans_within(entities, first, last), document, line=line, place=place)


def utf16_offsets(text: str) -> list[int]:
    """Each offset in the text as a browser has it, which counts an emoji as two."""
    return list(accumulate((1 + (ord(c) > 0xFFFF) for c in text), initial=0))


def from_utf16(marked: Sequence[Marked], text: str) -> list[Marked]:
    units = utf16_offsets(text)
    return [
        Marked(Span(bisect_left(units, start), bisect_left(units, end), kind), quoted)
        for (start, end, kind), quoted in marked
    ]


def _split(text: str, tokens: Sequence[str] | None) -> tuple[list[tuple[int, int]], list[int]]:
    """The words, and where sentences start."""
    if tokens and (surface := surface_of([t for t in tokens if t.strip()], text)).text == text:
        return surface.offsets, []
    from entitype.finetune.segmenter import Segmenter  # NumPy would slow every --help

    sentences = Segmenter().split(text)
    words = [word for _, starts, ends in sentences for word in zip(starts, ends, strict=True)]
    return words, [sentence.starts[0] for sentence in sentences]


def _verified(mark: Marked, text: str, source: Source, line: int) -> Span | None:
    """The span without white space at its edges, checked against the words that it quotes."""
    (start, end, kind), quoted = mark
    if not _agrees(text, start, end, quoted):
        units = utf16_offsets(text[:end])
        first, last = bisect_left(units, start), bisect_left(units, end)
        if not quoted or not _agrees(text, first, last, quoted):
            there = (
                f"{shown(text[start:end])}, not {shown(quoted)}" if quoted else "beyond the text"
            )
            message = f"characters {start} to {end} are {there}. Correct the offsets."
            raise source.error(line, message)
        start, end = first, last
        detail = f"the offsets of {shown(quoted)} count UTF-16 units; converted."
        source.report("spans in UTF-16 units", line, detail)
    words = text[start:end]
    if not words.strip():
        source.report("blank entities", line, f"characters {start} to {end} are blank; left out.")
        return None
    return Span(end - len(words.lstrip()), start + len(words.rstrip()), kind)


def _agrees(text: str, start: int, end: int, quoted: str | None) -> bool:
    # Tools write a line break in the quoted words as a space, or as a backslash and n.
    found, wanted = (
        "".join(s.replace("\\n", " ").split()) for s in (text[start:end], quoted or "")
    )
    return end <= len(text) and (not wanted or found == wanted)


def _cut(
    words: list[tuple[int, int]], spans: Sequence[Span], text: str, source: Source, line: int
) -> list[tuple[int, int]]:
    edges = sorted({edge for span in spans for edge in span[:2]})
    pieces = []
    for start, end in words:
        within = edges[bisect_right(edges, start) : bisect_left(edges, end)]
        pieces += list(pairwise([start, *within, end]))
        if cuts := [edge for edge in within if text[edge - 1 : edge + 1].isalnum()]:
            parts = f"{shown(text[start : cuts[0]])} and {shown(text[cuts[0] : end])}"
            detail = f"an entity's edge is inside a word, which is cut into {parts}."
            source.report("spans off the token grid", line, detail)
    return pieces
