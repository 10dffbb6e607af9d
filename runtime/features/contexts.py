"""Which words a contextual model reads together, and the windows of pieces that hold them."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, pairwise
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from entitype.common.arrays import Floats, Integers
from entitype.common.windows import Window, cut_document
from entitype.formats.sentences import Sentence, documents

Document = list[list[str]]
Pieces = Sequence[Sequence[int]]
"""The piece ids of each word of all sentences."""
Context = Literal["sentence", "near", "passage", "document"]
"""`near` is a sentence with the nearest words of its document. A `passage` is as many of a
document's sentences as fill a window."""

_NEAR_WORDS = 32


class ContextSpan(NamedTuple):
    """The `wanted` words are encoded within `context`. Both index all the words, concatenated."""

    wanted: range
    context: range


class WordWindow(NamedTuple):
    """For each `wanted` piece: its word, its weight in that word's mean, and if it is the first."""

    window: Window
    words: Integers
    shares: Floats
    is_first: NDArray[np.bool_]


def words_by_document(sentences: Iterable[Sentence]) -> list[Document]:
    return [[sentence.tokens for sentence in group] for group in documents(sentences)]


def context_spans(
    texts: Iterable[Document], pieces: Pieces, context: Context, size: int
) -> Iterator[ContextSpan]:
    """Spans that provide every word once, in order, and together with its sentence."""
    end = 0
    for document in texts:
        edges = list(accumulate(map(len, document), initial=end))
        start, end = end, edges[-1]
        if context == "document":
            edges = [start, end]
        elif context == "passage":
            edges = [*_passage_starts(edges, pieces, size), end]
        near = _NEAR_WORDS * (context == "near")
        for first, last in pairwise(edges):
            yield ContextSpan(
                range(first, last), range(max(start, first - near), min(end, last + near))
            )


def word_windows(
    pieces: Pieces, stretch: ContextSpan, size: int, *, every_piece: bool = False
) -> Iterator[WordWindow]:
    """Windows of at most `size` pieces, for the first or for every piece of each wanted word."""
    wanted, context = stretch
    units, words = pieces[context.start : context.stop], np.arange(context.start, context.stop)
    shares = np.ones(len(units), np.float32)
    if every_piece:
        counts = np.fromiter(map(len, units), np.int64)
        words, shares = words.repeat(counts), (shares / counts).astype("f").repeat(counts)
        units = [[piece] for unit in units for piece in unit]
    is_first, end = np.diff(words, prepend=-1) > 0, 0
    for ids, places in cut_document(units, size):
        own = np.arange(end, end := end + len(places))
        kept = (wanted.start <= words[own]) & (words[own] < wanted.stop)
        if len(own := own[kept]):
            yield WordWindow(Window(ids, places[kept]), words[own], shares[own], is_first[own])


def equal_words(texts: Iterable[Document]) -> Integers:
    """A group number for each word, from 0. Equal words of one document share a group."""
    groups: dict[tuple[int, str], int] = {}
    numbers = [
        groups.setdefault((number, word), len(groups))
        for number, document in enumerate(texts)
        for sentence in document
        for word in sentence
    ]
    return np.array(numbers, np.int64)


def _passage_starts(edges: list[int], pieces: Pieces, size: int) -> Iterator[int]:
    filled = 0
    for number, (first, last) in enumerate(pairwise(edges)):
        own = sum(map(len, pieces[first:last]))
        if not number or filled + own > size:
            yield first
            filled = 0
        filled += own
