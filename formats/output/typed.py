"""Mentions with their fine-grained types."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from entitype.formats.json_lines import json_line, rounded
from entitype.formats.output import texts
from entitype.formats.output.sentences import csv_rows
from entitype.formats.results import Entity, MarkedSpan, RankedType, TypedText

RANKED_COLUMNS = ("fine_type", "probability")


def write_jsonl(typed: Iterable[TypedText]) -> Iterator[str]:
    for text, entities in typed:
        yield json_line({"text": text, "entities": [described(*pair) for pair in entities]})


def write_csv(typed: Iterable[TypedText]) -> Iterator[str]:
    """A row for each of a mention's types. `item` counts lines or sentences from 1."""
    yield "\ufeff" + csv_rows([["item", *Entity._fields, *RANKED_COLUMNS]])
    for number, (_, entities) in enumerate(typed, 1):
        yield csv_rows([number, *row] for pair in entities for row in rows_of(described(*pair)))


def write_text(typed: Iterable[TypedText], for_terminal: bool = True) -> Iterator[str]:
    """`[Ada Berg PER /person/artist 61%]`: the tagger's type, if any, and the likeliest."""
    for text, entities in typed:
        shown = []
        for mention, types in entities:
            entity = mention if isinstance(mention, Entity) else Entity(*mention, "", 1.0)
            words = [entity.type] if entity.type else []
            words += [f"{name} {probability:.0%}" for name, probability in types[:1]]
            shown.append(entity._replace(type=" ".join(words)))
        colours = [entity.type for entity in shown] if for_terminal else ()
        yield texts.bracketed(texts.segments(text, shown), colours) + "\n"


WRITERS: dict[str, Callable[[Iterable[TypedText]], Iterator[str]]] = {
    "jsonl": write_jsonl,
    "csv": write_csv,
    "text": write_text,
}


def described(mention: MarkedSpan | Entity, types: Sequence[RankedType]) -> dict[str, Any]:
    return with_types(_fields(mention), types)


def with_types(fields: dict[str, Any], types: Sequence[RankedType]) -> dict[str, Any]:
    return fields | {"types": list(map(_fields, types))}


def rows_of(mention: dict[str, Any], names: Sequence[str] = Entity._fields) -> list[list[Any]]:
    """A row for each of a mention's types: its fields `names`, and then the `RANKED_COLUMNS`."""
    return [[*map(mention.get, names), *ranked.values()] for ranked in mention["types"]]


def _fields(record: MarkedSpan | Entity | RankedType) -> dict[str, Any]:
    return {
        name: rounded(value) if isinstance(value, float) else value
        for name, value in record._asdict().items()
    }
