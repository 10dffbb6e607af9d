"""Marked mentions with their titles."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from entitype.formats.json_lines import json_line
from entitype.formats.output import typed
from entitype.formats.output.entities import as_fields
from entitype.formats.output.sentences import csv_rows
from entitype.formats.results import LINK, Entity, MarkedSpan, TaggedText, TypedText

_COLUMNS = (*MarkedSpan._fields, *LINK)


def write_jsonl(linked: Iterable[TaggedText]) -> Iterator[str]:
    for text, entities in linked:
        yield json_line({"text": text, "entities": list(map(_fields, entities))})


def write_csv(linked: Iterable[TaggedText]) -> Iterator[str]:
    """A row for each mention. `item` counts lines, records or sentences from 1."""
    yield "\ufeff" + csv_rows([["item", *_COLUMNS]])
    for number, (_, entities) in enumerate(linked, 1):
        yield csv_rows([number, *_fields(entity).values()] for entity in entities)


def write_text(linked: Iterable[TaggedText]) -> Iterator[str]:
    return typed.write_text(TypedText(text, [(one, []) for one in own]) for text, own in linked)


WRITERS: dict[str, Callable[[Iterable[TaggedText]], Iterator[str]]] = {
    "jsonl": write_jsonl,
    "csv": write_csv,
    "text": write_text,
}


def _fields(entity: Entity) -> dict[str, Any]:
    fields = as_fields(entity, LINK)
    return {name: fields[name] for name in _COLUMNS}
