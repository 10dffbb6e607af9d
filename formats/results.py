"""What a tagger is asked and returns, and what an encoder says of mentions."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from entitype.common.names import listed_file
from entitype.formats.attributes import WithAttributes
from entitype.formats.sentences import Sentence, Span

if TYPE_CHECKING:
    from entitype.common.records.options import RecordOptions

# The attributes that an `Entity` gains from a list of names, and from linking.
ID, LINK = ("id",), ("title", "link_score", "wikidata_id")


class _ScoredFields(NamedTuple):
    start: int
    end: int
    type: str
    score: float


class ScoredSpan(WithAttributes, _ScoredFields):
    """An entity over tokens. `score` is the probability that its span and type are right."""

    id: str | None = None

    @property
    def span(self) -> Span:
        return Span(self.start, self.end, self.type).with_id(self.id)


class ScoredSentence(NamedTuple):
    """A sentence's entities, and the probability of the least likely decision in it.

    The decisions are each entity, and for each other word that it belongs to none. The
    `certainty` is there to rank sentences by, and is never calibrated.
    """

    spans: list[ScoredSpan]
    certainty: float


class _EntityFields(NamedTuple):
    start: int
    end: int
    text: str
    type: str
    score: float


class Entity(WithAttributes, _EntityFields):
    """An entity in a text: `text[start:end]`. `score` is as in a `ScoredSpan`.

    It unpacks and compares as those five fields. Its other attributes say which thing it is: `id`
    comes from a list of names, and the rest from linking. `_replace` sets and keeps them.
    """

    id: str | None = None
    title: str | None = None
    link_score: float | None = None
    wikidata_id: str | None = None


class TaggedText(NamedTuple):
    text: str
    entities: list[Entity]


class NameListOptions(NamedTuple):
    """The list of names that takes priority over a tagger, if any, and how lists are read."""

    file: str | None = None
    encoding: str | None = None
    columns: tuple[tuple[str, str], ...] = ()

    @classmethod
    def of(cls, file: str | Path | None, read: "RecordOptions | None" = None) -> "NameListOptions":
        own = (read.encoding, tuple(read.for_lists().columns.items())) if read else ()
        return cls(None if file is None else str(file), *own)


class Tagging(NamedTuple):
    """How to tag. An `encoder` adds its `top` fine-grained types, and `assessed` the certainty."""

    tagger: str
    device: str | None = None
    encoder: str | None = None
    top: int = 3
    min_score: float = 0.0
    join_lines: bool = False
    assessed: bool = False
    by_token: bool = False
    one_thread: bool = False
    find: tuple[tuple[str, str], ...] = ()
    """Each type with its description, if the tagger is an encoder."""
    names: NameListOptions = NameListOptions()
    link: str | None = None
    """The corpus that gives entities their titles."""

    @property
    def lists(self) -> list[str]:
        """The lists of names that the command reads. If there are any, entities have ids."""
        return [file for file in (listed_file(self.tagger), self.names.file) if file is not None]


class TaggedItem(NamedTuple):
    """A tagged line, record or sentence. `number` counts those of the input from 1.

    `certainty`, where it was asked for, is that of its least certain `ScoredSentence`.
    `rankings` are the entities' fine-grained types. Tagging `by_token` also gives `sentences`,
    whose spans are the `entities` in turn. `fields` and `id` are those of its record.
    """

    text: str
    entities: list[Entity]
    number: int
    certainty: float | None = None
    rankings: "list[list[RankedType]] | None" = None
    sentences: Sequence[Sentence] = ()
    fields: Any = None
    id: Any = None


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
    entities: Sequence[tuple[MarkedSpan | Entity, list[RankedType]]]
