"""Fine-grained types for mentions, from the type head that an encoder was pretrained with."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

import numpy as np
import torch

from entitype.common.words import split_words
from entitype.formats.results import MarkedText, RankedType, TypedText
from entitype.pretrain import Encoder


def typed_texts(
    encoder: Encoder, batches: Iterable[Sequence[MarkedText]], top: int
) -> Iterator[TypedText]:
    """Yield each text with its mentions' `top` most probable types. The text is the context."""
    for batch in batches:
        split = [_words(marked) for marked in batch]
        embedded = encoder.embed([words] for words, _ in split)
        for marked, (_, spans), [vectors] in zip(batch, split, embedded, strict=True):
            rankings = [_ranking(encoder, vectors[start:end], top) for start, end in spans]
            yield TypedText(marked.text, list(zip(marked.entities, rankings, strict=True)))


def _words(marked: MarkedText) -> tuple[list[str], list[list[int]]]:
    """Split the text as a corpus would, also at mentions' edges. Add each mention's word range."""
    text = marked.text
    edges = [edge for mention in marked.entities for edge in (mention.start, mention.end)]
    spans = [
        (left + start, left + end)
        for left, right in pairwise(sorted({0, *edges, len(text)}))
        for start, end in split_words(text[left:right])
    ]
    places = np.searchsorted([start for start, _ in spans], edges).reshape(-1, 2)
    return [text[start:end] for start, end in spans], places.tolist()


def _ranking(encoder: Encoder, vectors: torch.Tensor, top: int) -> list[RankedType]:
    """Rank the types by their mean probability over a mention's (words, layers, width) vectors."""
    if not len(vectors):
        return []
    probabilities = encoder.type_probabilities(vectors).mean(0)
    best, numbers = probabilities.topk(min(top, len(encoder.labels)))
    return [
        RankedType(encoder.labels[number], probability)
        for number, probability in zip(numbers.tolist(), best.tolist(), strict=True)
    ]
