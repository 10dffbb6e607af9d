"""Tagged records for programs and spreadsheets: each with its fields, or an entity a row."""

import re
from collections import UserString
from collections.abc import Iterator, Sequence
from typing import Any

from entitype.formats.documents.records import Fields
from entitype.formats.json_lines import json_line, rounded, value_as_text
from entitype.formats.labelled.spreadsheet import escape_formula
from entitype.formats.output import typed
from entitype.formats.output.entities import as_fields
from entitype.formats.output.output_format import Batches, OutputFormat
from entitype.formats.output.sentences import csv_rows
from entitype.formats.results import Entity, TaggedItem

_NEGATIVE = re.compile(r"-[0-9]+(?:[.,][0-9]+)?")


def write_jsonl(batches: Batches, output_format: OutputFormat) -> Iterator[str]:
    for batch in batches:
        yield "".join(json_line(item.fields | _added_fields(item, output_format)) for item in batch)


def write_sheet(batches: Batches, output_format: OutputFormat) -> Iterator[str]:
    """CSV with one record in each row, and its entities as JSON. The BOM is for Excel."""
    assert output_format.schema is not None
    names = [*output_format.schema.names, "entities", *["item", "certainty"] * output_format.ranked]
    yield "\ufeff" + csv_rows([names])
    for batch in batches:
        records = (
            item.fields | _added_fields(_with_cell_offsets(item), output_format) for item in batch
        )
        yield csv_rows([_cell(record.get(name)) for name in names] for record in records)


def write_csv(batches: Batches, output_format: OutputFormat) -> Iterator[str]:
    """CSV with a row for each entity, or each of its fine-grained types.

    The record's id is last.
    """
    own = (*Entity._fields, *output_format.attributes)
    names = ["item", *own, *typed.RANKED_COLUMNS * output_format.fine_types]
    if output_format.id_name:
        names.append(
            f"input_{output_format.id_name}"
            if output_format.id_name in names
            else output_format.id_name
        )
    yield "\ufeff" + csv_rows([names])
    for batch in batches:
        yield csv_rows(
            [item.number, *cells, *[_cell(item.id)] * bool(output_format.id_name)]
            for item in batch
            for entity in _entities(item, output_format)
            for cells in (
                typed.rows_of(entity, own) if output_format.fine_types else [entity.values()]
            )
        )


def write_parquet(batches: Batches, output_format: OutputFormat) -> Iterator[bytes]:
    import pyarrow as pa

    from entitype.common.output.parquet import parquet_chunks
    from entitype.formats.documents.arrow import as_table

    whole, text, number = pa.int64(), pa.string(), pa.float64()
    entity = dict(zip(Entity._fields, (whole, whole, text, text, number), strict=True))
    entity |= {name: number if name == "link_score" else text for name in output_format.attributes}
    if output_format.fine_types:
        entity["types"] = pa.list_(pa.struct({"type": text, "probability": number}))
    gained = {"entities": pa.list_(pa.struct(entity))}
    added = pa.schema(
        gained | ({"item": whole, "certainty": number} if output_format.ranked else {})
    )
    assert output_format.schema is not None
    schema = pa.schema([*output_format.schema, *added], output_format.schema.metadata)

    def table(batch: Sequence[TaggedItem], fields: pa.Schema) -> pa.Table:
        own = as_table([item.fields for item in batch], fields)
        new = as_table([_added_fields(item, output_format) for item in batch], added)
        return pa.table([*own.columns, *new.columns], schema)

    yield from parquet_chunks(
        (table(batch, output_format.schema) for batch in batches if batch), schema
    )


def _added_fields(item: TaggedItem, output_format: OutputFormat) -> Fields:
    rank = (
        {"item": item.number, "certainty": rounded(item.certainty or 0)}
        if output_format.ranked
        else {}
    )
    return {"entities": _entities(item, output_format), **rank}


def _entities(item: TaggedItem, output_format: OutputFormat) -> list[Fields]:
    attributes = output_format.attributes
    entities = [as_fields(entity, attributes) for entity in item.entities]
    if item.rankings is None:
        return entities
    return list(map(typed.with_types, entities, item.rankings))


def _cell(value: Any) -> object:
    """A value for `csv_rows`.

    A negative number is wrapped, so that it is not escaped as a formula.
    """
    if value is None or type(value) in (int, float):
        return value
    return UserString(text) if _NEGATIVE.fullmatch(text := value_as_text(value)) else text


def _with_cell_offsets(item: TaggedItem) -> TaggedItem:
    """Shift the offsets past the apostrophe that keeps a text from being a formula."""
    if _NEGATIVE.fullmatch(item.text) or escape_formula(item.text) == item.text:
        return item
    moved = [one._replace(start=one.start + 1, end=one.end + 1) for one in item.entities]
    return item._replace(entities=moved)
