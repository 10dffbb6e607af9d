"""What a tagger returns, and what an encoder says of mentions."""

from collections.abc import Sequence
from typing import NamedTuple

from entitype.finetune.data.records import Span


class ScoredSpan(NamedTuple):
    """An entity over tokens. `score` is the probability of exactly this span and type."""

    start: int
    end: int
    type: str
    score: float

    @property
    def span(self) -> Span:
        return Span(self.start, self.end, self.type)


class Assessed(NamedTuple):
    """A sentence's entities, and the probability of the least likely decision in it.

    The decisions are each entity, and for each other word that it belongs to none.
    """

    spans: list[ScoredSpan]
    certainty: float


class Entity(NamedTuple):
    """An entity in a text: `text[start:end]`. `score` is a probability."""

    start: int
    end: int
    text: str
    type: str
    score: float


class TaggedText(NamedTuple):
    text: str
    entities: list[Entity]


class Item(NamedTuple):
    """A tagged line, record or sentence. `number` counts those of the input from 1.

    `certainty`, where it was asked for, is that of its least certain sentence: see `Assessed`.
    """

    text: str
    entities: list[Entity]
    number: int
    certainty: float | None = None


class MarkedSpan(NamedTuple):
    """A stretch of a text that the user has marked."""

    start: int
    end: int
    text: str


class MarkedText(NamedTuple):
    text: str
    entities: Sequence[MarkedSpan | Entity]


class RankedType(NamedTuple):
    type: str
    probability: float


class TypedText(NamedTuple):
    """Each mention with its fine-grained types, the likeliest first."""

    text: str
    entities: list[tuple[MarkedSpan | Entity, list[RankedType]]]
