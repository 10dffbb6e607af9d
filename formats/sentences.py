"""Labelled text, as every reader gives it and every model takes it."""

from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple
from unicodedata import normalize

from entitype.formats.attributes import WithAttributes


class _SpanFields(NamedTuple):
    start: int
    end: int
    type: str


class Span(WithAttributes, _SpanFields):
    """An entity over the tokens from `start` up to, but without, `end`.

    `id` says which thing it is, where a labelled file or a list of names does.
    """

    id: str | None = None


class Surface(NamedTuple):
    """A sentence as it was written, and the characters of each of its tokens."""

    text: str
    offsets: list[tuple[int, int]]


@dataclass(frozen=True, slots=True)
class Sentence:
    """Tokens and their entities, which are in order and never overlap.

    `document` numbers the documents of a file that marks them. `heads` count tokens from 1, with
    0 for the root, as in CoNLL-U. `line` is where the sentence starts in its file, and `place`
    says that for a message. Files that are read for tagging give a `surface` where they have one;
    those that are read as written also give the `ids` of its record, by their keys.
    """

    tokens: list[str]
    entities: list[Span] = field(default_factory=list)
    document: int | None = None
    pos: list[str] | None = None
    heads: list[int] | None = None
    relations: list[str] | None = None
    line: int = field(default=0, compare=False)
    place: str = field(default="", compare=False, repr=False)
    surface: Surface | None = field(default=None, compare=False, repr=False)
    ids: Mapping[str, object] | None = field(default=None, compare=False, repr=False)


def spans_within(spans: Sequence[Span], first: int, last: int) -> list[Span]:
    """The sorted spans that start in `range(first, last)`, with offsets counted from `first`."""
    own = spans[bisect_left(spans, (first,)) : bisect_left(spans, (last,))]
    return [Span(s.start - first, s.end - first, s.type).with_id(s.id) for s in own]


def composed(word: str) -> str:
    """The word with its letters and accents joined, which macOS and some PDF files keep apart."""
    joined = normalize("NFC", word)
    return joined if len(joined) < len(word) else word


def documents(sentences: Iterable[Sentence]) -> list[list[Sentence]]:
    """Group neighbouring sentences by document. An unmarked sentence stands alone."""
    groups: list[list[Sentence]] = []
    for document, group in groupby(sentences, key=lambda sentence: sentence.document):
        members = list(group)
        groups += [[sentence] for sentence in members] if document is None else [members]
    return groups
