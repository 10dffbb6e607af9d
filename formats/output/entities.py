"""An entity's fields, as the writers spell them."""

from collections.abc import Sequence
from typing import Any

from entitype.formats.json_lines import rounded
from entitype.formats.results import ID, LINK, Entity


def as_fields(entity: Entity, attributes: Sequence[str] = ()) -> dict[str, Any]:
    """Its five fields and those `attributes`, even where they are None."""
    start, end, text, kind, score = entity
    fields = {"start": start, "end": end, "text": text, "type": kind, "score": rounded(score)}
    for name in attributes:
        value = getattr(entity, name)
        fields[name] = rounded(value) if isinstance(value, float) else value
    return fields


def identifying_fields(entity: Entity) -> dict[str, Any]:
    """The attributes that say which thing it is, for formats that have no null."""
    if entity.id is None and entity.title is None:
        return {}
    fields = as_fields(entity, ID + LINK)
    return {name: fields[name] for name in ID + LINK if fields[name] is not None}


def identity(entity: Entity) -> str:
    """Its id and its title, for people to read."""
    return ", ".join(filter(None, (entity.id, entity.title)))
