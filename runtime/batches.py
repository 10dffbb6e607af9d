"""A tagger at work on batches of texts and sentences."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from entitype.formats.documents.plain import unwrapped
from entitype.formats.documents.records import Unit, batched
from entitype.formats.labelled.readers.surface import surface_of
from entitype.formats.results import Entity, Item, MarkedText, ScoredSpan, Tagging, TypedText
from entitype.formats.sentences import Sentence, Surface
from entitype.runtime.tagger import Tagger

FineTypes = Callable[[Sequence[MarkedText]], Iterable[TypedText]]


class BatchTagger:
    """Threads may share it, and take turns."""

    def __init__(self, tagger: Tagger, tagging: Tagging, typer: FineTypes | None = None) -> None:
        self._tagger, self._tagging, self._typer = tagger, tagging, typer
        self.types, self.needs, self._turn = tagger.types, tagger.needs, threading.Lock()

    def tag(self, units: Sequence[Unit], first: int = 1) -> list[Item]:
        """An item for each, numbered from `first`, and as yet without its record's fields."""
        with self._turn:
            if self._tagging.by_token:
                return self._by_token(units, first)
            texts = self._texts([unit for unit in units if isinstance(unit, str)])
            split = self._sentences([unit for unit in units if not isinstance(unit, str)])
            items = []
            for number, unit in enumerate(units, first):
                text, found, certainty = next(texts if isinstance(unit, str) else split)
                kept = [entity for entity in found if entity.score >= self._tagging.min_score]
                items.append(Item(text, kept, number, certainty))
            return _with_fine_types(items, self._typer) if self._typer else items

    def _texts(self, texts: list[str]) -> Iterator[tuple[str, list[Entity], float | None]]:
        read = list(map(self._as_read, texts))
        results = (
            self._tagger.assess_texts(read)
            if self._tagging.assessed
            else [(tagged, None) for tagged in self._tagger.tag(read)]
        )
        for text, ((as_read, found), certainty) in zip(texts, results, strict=True):
            if as_read != text:
                found = [one._replace(text=text[one.start : one.end]) for one in found]
            yield text, found, certainty

    def _sentences(self, split: list[Sentence]) -> Iterator[tuple[str, list[Entity], float | None]]:
        results = (
            self._tagger.assess(split)
            if self._tagging.assessed
            else [(spans, None) for spans in self._tagger.predict(split)]
        )
        for sentence, (spans, certainty) in zip(split, results, strict=True):
            surface = sentence.surface or surface_of(sentence.tokens)
            yield surface.text, [_in_characters(surface, span) for span in spans], certainty

    def _by_token(self, units: Sequence[Unit], first: int) -> list[Item]:
        """Each item has its sentences with the tagger's entities. A text is one document."""
        found: list[list[Sentence]] = [[] for _ in units]
        split = (
            (own, sentence)
            for number, (unit, own) in enumerate(zip(units, found, strict=True), first)
            for sentence in (self._split(unit, number - 1) if isinstance(unit, str) else [unit])
        )
        for batch in batched(split, lambda pair: pair[1]):
            predicted = self._tagger.predict([sentence for _, sentence in batch])
            for (own, sentence), spans in zip(batch, predicted, strict=True):
                kept = [span.span for span in spans if span.score >= self._tagging.min_score]
                own.append(replace(sentence, entities=kept))
        return [Item("", [], number, sentences=own) for number, own in enumerate(found, first)]

    def _split(self, text: str, document: int) -> Iterator[Sentence]:
        for tokens, starts, ends in self._tagger.segmenter.split(self._as_read(text)):
            offsets = [(a - starts[0], b - starts[0]) for a, b in zip(starts, ends, strict=True)]
            surface = Surface(text[starts[0] : ends[-1]], offsets)
            yield Sentence(tokens, document=document, surface=surface)

    def _as_read(self, text: str) -> str:
        return unwrapped(text) if self._tagging.join_lines else text


def _with_fine_types(items: list[Item], typer: FineTypes) -> list[Item]:
    typed = typer([MarkedText(item.text, item.entities) for item in items])
    return [
        item._replace(rankings=[ranking for _, ranking in own.entities])
        for item, own in zip(items, typed, strict=True)
    ]


def _in_characters(surface: Surface, span: ScoredSpan) -> Entity:
    start, end = surface.offsets[span.start][0], surface.offsets[span.end - 1][1]
    return Entity(start, end, surface.text[start:end], span.type, span.score)
