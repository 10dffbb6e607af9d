"""Running a tagger over batches of input, in constant memory."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from heapq import nsmallest
from itertools import repeat

from entitype.common.progress import progress
from entitype.finetune.data.inputs import Batch, in_batches
from entitype.finetune.data.readers.surface import surface_of
from entitype.finetune.data.records import Sentence, Surface
from entitype.finetune.tagger.api import Tagger
from entitype.finetune.tagger.results import Entity, Item, ScoredSpan, TaggedText


def tagged_items(
    tagger: Tagger, batches: Iterable[Batch], *, assessed: bool = False
) -> Iterator[Item]:
    """One for each text or sentence, with offsets in characters. Certainty takes more time."""
    results = (result for batch in batches for result in _tagged(tagger, batch, assessed))
    for number, (tagged, certainty) in enumerate(results, 1):
        yield Item(*tagged, number, certainty)


def least_certain(items: Iterable[Item], count: int) -> list[Item]:
    """No more than `count` are held at a time. Ties keep their order, and blank texts go."""
    with progress("Tagging", None) as advance:

        def certainty(item: Item) -> float:
            advance()
            return item.certainty or 0.0

        return nsmallest(count, (item for item in items if item.text.strip()), certainty)


def tagged_sentences(tagger: Tagger, batches: Iterable[Batch]) -> Iterator[Sentence]:
    """The input's sentences with the tagger's entities. Each text is one document."""
    texts = 0
    for batch in batches:
        parts: Iterable[list[Sentence]]
        if isinstance(batch[0], str):
            parts = in_batches(_split(tagger, batch, texts))
            texts += len(batch)
        else:
            parts = [batch]
        for sentences in parts:
            for sentence, spans in zip(sentences, tagger.predict(sentences), strict=True):
                yield replace(sentence, entities=[scored.span for scored in spans])


def _tagged(
    tagger: Tagger, batch: Batch, assessed: bool
) -> Iterable[tuple[TaggedText, float | None]]:
    if isinstance(batch[0], str):
        return tagger.assess_texts(batch) if assessed else zip(tagger.tag(batch), repeat(None))
    found = tagger.assess(batch) if assessed else zip(tagger.predict(batch), repeat(None))
    return [
        (_in_characters(sentence, spans), certainty)
        for sentence, (spans, certainty) in zip(batch, found, strict=True)
    ]


def _in_characters(sentence: Sentence, spans: list[ScoredSpan]) -> TaggedText:
    text, offsets = sentence.surface or surface_of(sentence.tokens)
    entities = []
    for span in spans:
        start, end = offsets[span.start][0], offsets[span.end - 1][1]
        entities.append(Entity(start, end, text[start:end], span.type, span.score))
    return TaggedText(text, entities)


def _split(tagger: Tagger, texts: list[str], first: int) -> Iterator[Sentence]:
    for document, text in enumerate(texts, first):
        for tokens, starts, ends in tagger.segmenter.split(text):
            offsets = [(a - starts[0], b - starts[0]) for a, b in zip(starts, ends, strict=True)]
            surface = Surface(text[starts[0] : ends[-1]], offsets)
            yield Sentence(tokens, document=document, surface=surface)
