"""Texts with entities at character offsets, as sentences of tokens."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from entitype.common.records.file import quote_value
from entitype.formats import limits
from entitype.formats.labelled.overlaps import flatten
from entitype.formats.labelled.readers.offset_units import RawText, resolve_offsets
from entitype.formats.labelled.readers.surface import surface_of
from entitype.formats.labelled.source import SentenceFile
from entitype.formats.sentences import Sentence, Span, Surface, spans_within


def text_sentences(texts: Iterable[RawText], source: SentenceFile) -> Iterator[Sentence]:
    """Split texts into sentences. Words are cut at entities' edges, and sentences never inside.

    A file that is read for tagging gives its texts whole, without tokens, for the tagger to
    split in its own way.
    """
    texts = (_within_limit(text, source) for text in texts)
    if source.labelled:
        for text, spans in resolve_offsets(texts, source):
            yield from _sentences(text, spans, source)
        return
    for text in texts:
        place, surface = source.place(text.line), Surface(text.text, [])
        yield Sentence([], document=text.document, line=text.line, place=place, surface=surface)


def _within_limit(text: RawText, source: SentenceFile) -> RawText:
    if len(text.text) > limits.TEXT_CHARACTERS:
        limit = f"{limits.TEXT_CHARACTERS:,} characters"
        raise source.error(text.line, f"the text is over {limit}, which is the limit. Split it.")
    return text


def _sentences(marked: RawText, spans: list[Span], source: SentenceFile) -> Iterator[Sentence]:
    text, line, place = marked.text, marked.line, source.place(marked.line)
    for at in (span.start for span in spans if span.start == span.end):
        source.report("blank entities", line, f"the span at character {at} is blank; left out.")
    spans = [span for span in spans if span.start < span.end]
    spans = flatten(spans, source, line, lambda span: text[span.start : span.end])
    words, breaks = _split(marked)
    if not words:
        source.report("empty texts", line, "the text is empty; left out.")
        return
    words = _cut(words, spans, text, source, line)
    starts, tokens = [start for start, _ in words], [text[start:end] for start, end in words]
    entities = [
        Span(bisect_left(starts, s.start), bisect_left(starts, s.end), s.type).with_id(s.id)
        for s in spans
    ]
    if source.as_written:
        surface = Surface(text, words)
        yield Sentence(tokens, entities, line=line, place=place, surface=surface, ids=marked.ids)
        return
    inside = {at for entity in entities for at in range(entity.start + 1, entity.end)}
    edges = sorted({0, len(words), *(bisect_left(starts, at) for at in breaks)} - inside)
    for first, last in pairwise(edges):
        own = spans_within(entities, first, last)
        yield Sentence(tokens[first:last], own, marked.document, line=line, place=place)


def _split(marked: RawText) -> tuple[list[tuple[int, int]], Sequence[int]]:
    """The words, and where sentences start. A text with its own tokens has only its own breaks."""
    text, tokens = marked.text, [token for token in marked.tokens if token.strip()]
    if tokens and (surface := surface_of(tokens, text)).text == text:
        return surface.offsets, marked.breaks
    from entitype.formats.segmenter import Segmenter  # NumPy would slow every --help

    sentences = Segmenter().split(text)
    words = [word for _, starts, ends in sentences for word in zip(starts, ends, strict=True)]
    return words, marked.breaks or [sentence.starts[0] for sentence in sentences]


def _cut(
    words: list[tuple[int, int]], spans: Sequence[Span], text: str, source: SentenceFile, line: int
) -> list[tuple[int, int]]:
    edges = sorted({edge for span in spans for edge in span[:2]})
    pieces = []
    for start, end in words:
        within = edges[bisect_right(edges, start) : bisect_left(edges, end)]
        pieces += list(pairwise([start, *within, end]))
        if cuts := [edge for edge in within if text[edge - 1 : edge + 1].isalnum()]:
            parts = f"{quote_value(text[start : cuts[0]])} and {quote_value(text[cuts[0] : end])}"
            detail = f"an entity's edge is inside a word, which is cut into {parts}."
            source.report("spans off the token grid", line, detail)
    return pieces
