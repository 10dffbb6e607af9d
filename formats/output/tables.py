"""Tagged records for programs and spreadsheets: each with its fields, or an entity a row."""

import re
from collections import UserString
from collections.abc import Iterator, Sequence
from typing import Any

from entitype.formats.documents.records import Fields
from entitype.formats.json_lines import json_line, rounded, spelled
from entitype.formats.labelled.spreadsheet import as_text
from entitype.formats.output import typed
from entitype.formats.output.entities import as_fields
from entitype.formats.output.form import Batches, Form
from entitype.formats.output.sentences import csv_rows
from entitype.formats.results import Entity, Item

_NEGATIVE = re.compile(r"-[0-9]+(?:[.,][0-9]+)?")


def write_jsonl(batches: Batches, form: Form) -> Iterator[str]:
    for batch in batches:
        yield "".join(json_line(item.fields | _gained(item, form)) for item in batch)


def write_sheet(batches: Batches, form: Form) -> Iterator[str]:
    """A record a row, with its entities as JSON. The first mark tells Excel that it is UTF-8."""
    assert form.schema is not None
    names = [*form.schema.names, "entities", *["item", "certainty"] * form.ranked]
    yield "\ufeff" + csv_rows([names])
    for batch in batches:
        records = (item.fields | _gained(_as_in_its_cell(item), form) for item in batch)
        yield csv_rows([_cell(record.get(name)) for name in names] for record in records)


def write_csv(batches: Batches, form: Form) -> Iterator[str]:
    """An entity a row, or one of its fine-grained types, and last the record's id."""
    own = (*Entity._fields, *form.attributes)
    names = ["item", *own, *typed.RANKED_COLUMNS * form.fine_types]
    if form.id_name:
        names.append(f"input_{form.id_name}" if form.id_name in names else form.id_name)
    yield "\ufeff" + csv_rows([names])
    for batch in batches:
        yield csv_rows(
            [item.number, *cells, *[_cell(item.id)] * bool(form.id_name)]
            for item in batch
            for entity in _entities(item, form)
            for cells in (typed.rows_of(entity, own) if form.fine_types else [entity.values()])
        )


def write_parquet(batches: Batches, form: Form) -> Iterator[bytes]:
    import pyarrow as pa

    from entitype.common.output.parquet import parquet_chunks
    from entitype.formats.documents.arrow import as_table

    whole, text, number = pa.int64(), pa.string(), pa.float64()
    entity = dict(zip(Entity._fields, (whole, whole, text, text, number), strict=True))
    entity |= {name: number if name == "link_score" else text for name in form.attributes}
    if form.fine_types:
        entity["types"] = pa.list_(pa.struct({"type": text, "probability": number}))
    gained = {"entities": pa.list_(pa.struct(entity))}
    added = pa.schema(gained | ({"item": whole, "certainty": number} if form.ranked else {}))
    assert form.schema is not None
    schema = pa.schema([*form.schema, *added], form.schema.metadata)

    def table(batch: Sequence[Item], fields: pa.Schema) -> pa.Table:
        own = as_table([item.fields for item in batch], fields)
        new = as_table([_gained(item, form) for item in batch], added)
        return pa.table([*own.columns, *new.columns], schema)

    yield from parquet_chunks((table(batch, form.schema) for batch in batches if batch), schema)


def _gained(item: Item, form: Form) -> Fields:
    rank = {"item": item.number, "certainty": rounded(item.certainty or 0)} if form.ranked else {}
    return {"entities": _entities(item, form), **rank}


def _entities(item: Item, form: Form) -> list[Fields]:
    attributes = form.attributes
    entities = [as_fields(entity, attributes) for entity in item.entities]
    if item.rankings is None:
        return entities
    return list(map(typed.with_types, entities, item.rankings))


def _cell(value: Any) -> object:
    """A negative number is no formula, so it is wrapped to get no apostrophe."""
    if value is None or type(value) in (int, float):
        return value
    return UserString(text) if _NEGATIVE.fullmatch(text := spelled(value)) else text


def _as_in_its_cell(item: Item) -> Item:
    """Offsets count the apostrophe that keeps a text from being a formula."""
    if _NEGATIVE.fullmatch(item.text) or as_text(item.text) == item.text:
        return item
    moved = [one._replace(start=one.start + 1, end=one.end + 1) for one in item.entities]
    return item._replace(entities=moved)
