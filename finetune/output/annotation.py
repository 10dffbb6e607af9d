"""Tagged texts as pre-annotations, to be corrected in Label Studio or doccano.

Both leave out blank texts, which give nothing to correct. `item` says where a text came from.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from entitype.finetune.data.readers.offsets import utf16_offsets
from entitype.finetune.output.json_lines import json_line, rounded
from entitype.finetune.tagger.results import Item

# The names in Label Studio's own template for named entities.
_CONTROL = {"from_name": "label", "to_name": "text", "type": "labels"}


def write_label_studio(items: Iterable[Item], types: Sequence[str]) -> Iterator[str]:
    """One JSON list of tasks, since it imports no JSON Lines. It counts code points."""
    yield "[\n"
    for place, item in enumerate(filter(_has_text, items)):
        yield "," * bool(place) + json_line(_task(item))
    yield "]\n"


def write_doccano(items: Iterable[Item], types: Sequence[str]) -> Iterator[str]:
    """doccano counts UTF-16 units. It exports a record's other keys again, so one says that."""
    for text, entities, number, _ in filter(_has_text, items):
        units = utf16_offsets(text)
        spans = [[units[entity.start], units[entity.end], entity.type] for entity in entities]
        yield json_line({"text": text, "label": spans, "item": number, "offsets": "utf-16"})


def _task(item: Item) -> dict[str, Any]:
    results = [
        {
            "id": f"{item.number}-{place}",
            **_CONTROL,
            "value": {"start": start, "end": end, "text": text, "labels": [kind]},
            "score": rounded(score),
        }
        for place, (start, end, text, kind, score) in enumerate(item.entities, 1)
    ]
    prediction: dict[str, Any] = {"model_version": "entitype", "result": results}
    if item.certainty is not None:
        prediction["score"] = rounded(item.certainty)
    return {"data": {"text": item.text, "item": item.number}, "predictions": [prediction]}


def _has_text(item: Item) -> bool:
    return bool(item.text.strip())
