"""An entity's fields, as the writers spell them."""

from collections.abc import Sequence
from typing import Any

from entitype.formats.json_lines import rounded
from entitype.formats.results import ID, LINK, Entity


def as_fields(entity: Entity, attributes: Sequence[str] = ()) -> dict[str, Any]:
    """An entity's five fields and the given `attributes`, even those that are None."""
    start, end, text, kind, score = entity
    fields = {"start": start, "end": end, "text": text, "type": kind, "score": rounded(score)}
    for name in attributes:
        value = getattr(entity, name)
        fields[name] = rounded(value) if isinstance(value, float) else value
    return fields


def identifying_fields(entity: Entity) -> dict[str, Any]:
    """The entity's id and link, without null values, for formats that have no null."""
    if entity.id is None and entity.title is None:
        return {}
    fields = as_fields(entity, ID + LINK)
    return {name: fields[name] for name in ID + LINK if fields[name] is not None}


def identity(entity: Entity) -> str:
    """The entity's id and title, for people to read."""
    return ", ".join(filter(None, (entity.id, entity.title)))
