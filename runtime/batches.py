"""Tagging batches of texts and sentences, for the commands and the server."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from entitype.formats.documents.plain import unwrapped
from entitype.formats.documents.records import Unit, batched
from entitype.formats.labelled.readers.surface import surface_of
from entitype.formats.output.output_format import OutputFormat
from entitype.formats.results import Entity, MarkedText, ScoredSpan, TaggedItem, Tagging, TypedText
from entitype.formats.sentences import Sentence, Surface
from entitype.runtime.tagger import Tagger

FineTypes = Callable[[Sequence[MarkedText]], Iterable[TypedText]]


class BatchTagger:
    """A tagger with the options of one command. Threads may share it, one at a time."""

    def __init__(self, tagger: Tagger, tagging: Tagging, typer: FineTypes | None = None) -> None:
        self._tagger, self._tagging, self._typer = tagger, tagging, typer
        self.types, self.needs, self._turn = tagger.types, tagger.needs, threading.Lock()

    def completed(self, output_format: OutputFormat) -> OutputFormat:
        """The output format with the tagger's types and its link table's wiki."""
        if linker := self._tagger.linker:
            output_format = output_format._replace(links=True, wiki=linker.wiki)
        return output_format._replace(types=self.types)

    def tag(self, units: Sequence[Unit], first: int = 1) -> list[TaggedItem]:
        """An item for each unit, numbered from `first`. The record's fields are added later."""
        with self._turn:
            items = (self._by_token if self._tagging.by_token else self._whole)(units, first)
            if linker := self._tagger.linker:
                linker.link_parts(
                    (item.entities, None if isinstance(unit, str) else unit.document)
                    for item, unit in zip(items, units, strict=True)
                )
            return _with_fine_types(items, self._typer) if self._typer else items

    def _whole(self, units: Sequence[Unit], first: int) -> list[TaggedItem]:
        texts = self._texts([unit for unit in units if isinstance(unit, str)])
        split = self._sentences([unit for unit in units if not isinstance(unit, str)])
        items = []
        for number, unit in enumerate(units, first):
            text, found, certainty = next(texts if isinstance(unit, str) else split)
            kept = [entity for entity in found if entity.score >= self._tagging.min_score]
            items.append(
                TaggedItem(text, kept, number, certainty if self._tagging.assessed else None)
            )
        return items

    def _texts(self, texts: list[str]) -> Iterator[tuple[str, list[Entity], float]]:
        results = self._tagger.assess_texts(list(map(self._as_read, texts)))
        for text, ((as_read, found), certainty) in zip(texts, results, strict=True):
            if as_read != text:
                found = [one._replace(text=text[one.start : one.end]) for one in found]
            yield text, found, certainty

    def _sentences(self, split: list[Sentence]) -> Iterator[tuple[str, list[Entity], float]]:
        for sentence, (spans, certainty) in zip(split, self._tagger.assess(split), strict=True):
            surface = _surface(sentence)
            yield surface.text, [_in_characters(surface, span) for span in spans], certainty

    def _by_token(self, units: Sequence[Unit], first: int) -> list[TaggedItem]:
        """Tag units so that each item also has its tokenised sentences. A text is one document."""
        texts = [unit if isinstance(unit, str) else _surface(unit).text for unit in units]
        found: list[list[Sentence]] = [[] for _ in units]
        entities: list[list[Entity]] = [[] for _ in units]
        split = (
            (sentence, place, Surface(texts[place], offsets))
            for place, unit in enumerate(units)
            for sentence, offsets in self._split(unit, first + place - 1)
        )
        for batch in batched(split, lambda one: one[0]):
            predicted = self._tagger.predict([sentence for sentence, _, _ in batch])
            for (sentence, place, whole), spans in zip(batch, predicted, strict=True):
                kept = [span for span in spans if span.score >= self._tagging.min_score]
                found[place].append(replace(sentence, entities=[span.span for span in kept]))
                entities[place] += [_in_characters(whole, span) for span in kept]
        return [
            TaggedItem(text, entities[place], first + place, sentences=found[place])
            for place, text in enumerate(texts)
        ]

    def _split(self, unit: Unit, document: int) -> Iterator[tuple[Sentence, list[tuple[int, int]]]]:
        """Each sentence, and where its tokens are in the whole text."""
        if not isinstance(unit, str):
            yield unit, _surface(unit).offsets
            return
        for tokens, starts, ends in self._tagger.segmenter.split(self._as_read(unit)):
            offsets = list(zip(starts, ends, strict=True))
            own = [(start - starts[0], end - starts[0]) for start, end in offsets]
            surface = Surface(unit[starts[0] : ends[-1]], own)
            yield Sentence(tokens, document=document, surface=surface), offsets

    def _as_read(self, text: str) -> str:
        return unwrapped(text) if self._tagging.join_lines else text


def _with_fine_types(items: list[TaggedItem], typer: FineTypes) -> list[TaggedItem]:
    typed = typer([MarkedText(item.text, item.entities) for item in items])
    return [
        item._replace(rankings=[ranking for _, ranking in own.entities])
        for item, own in zip(items, typed, strict=True)
    ]


def _surface(sentence: Sentence) -> Surface:
    return sentence.surface or surface_of(sentence.tokens)


def _in_characters(surface: Surface, span: ScoredSpan) -> Entity:
    start, end = surface.offsets[span.start][0], surface.offsets[span.end - 1][1]
    return Entity(start, end, surface.text[start:end], span.type, span.score).with_id(span.id)
