"""Tagged texts as pre-annotations, to be corrected in Label Studio or doccano.

Both leave out blank texts, which give nothing to correct. `item` says where a text came from,
and its record's fields stand beside it.
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from entitype.formats.json_lines import json_line, rounded
from entitype.formats.labelled.readers.offset_units import offsets_in
from entitype.formats.output.entities import identifying_fields, identity
from entitype.formats.output.output_format import Batches, OutputFormat
from entitype.formats.results import Entity, TaggedItem

# The names in Label Studio's own template for named entities.
_CONTROL = {"from_name": "label", "to_name": "text", "type": "labels"}


def write_label_studio(batches: Batches, output_format: OutputFormat) -> Iterator[str]:
    """One JSON list of tasks, as Label Studio imports no JSON Lines. Offsets are code points."""
    yield "[\n"
    for place, item in enumerate(_with_text(batches)):
        yield "," * bool(place) + json_line(_task(item))
    yield "]\n"


def write_doccano(batches: Batches, output_format: OutputFormat) -> Iterator[str]:
    """JSON Lines.

    Fields are nested, as doccano needs uniform keys and reserves some, like `data`.
    """
    for item in _with_text(batches):
        spans = ((entity.start, entity.end, entity.type) for entity in item.entities)
        fields = {
            key: value for key, value in item.fields.items() if key != "text" or value != item.text
        }
        yield doccano_line({"item": item.number, "fields": fields}, item.text, spans)


def doccano_line(
    fields: Mapping[str, object], text: str, spans: Iterable[tuple[int, int, str]]
) -> str:
    """One record, with offsets in UTF-16 units. Its key `offsets` says so in doccano's export."""
    units = offsets_in(text, "utf-16")
    label = [[units[start], units[end], kind] for start, end, kind in spans]
    return json_line({**fields, "text": text, "label": label, "offsets": "utf-16"})


def _task(item: TaggedItem) -> dict[str, Any]:
    results = [_region(f"{item.number}-{n}", one) for n, one in enumerate(item.entities, 1)]
    prediction: dict[str, Any] = {"model_version": "entitype", "result": results}
    if item.certainty is not None:
        prediction["score"] = rounded(item.certainty)
    data = {**item.fields, "text": item.text, "item": item.number}
    return {"data": data, "predictions": [prediction]}


def _region(name: str, entity: Entity) -> dict[str, Any]:
    """An entity as a region. Its id and title go in `meta.text`, which Label Studio displays."""
    start, end, text, kind, score = entity
    value = {"start": start, "end": end, "text": text, "labels": [kind]}
    region = {"id": name, **_CONTROL, "value": value, "score": rounded(score)}
    if attributes := identifying_fields(entity):
        region["meta"] = {"text": [identity(entity)], **attributes}
    return region


def _with_text(batches: Batches) -> Iterator[TaggedItem]:
    return (item for batch in batches for item in batch if item.text.strip())
