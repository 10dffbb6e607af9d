"""Records' fields as Arrow tables, all under one schema."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any, cast

import pyarrow as pa

from entitype.common.errors import InputError
from entitype.common.records.file import shown
from entitype.finetune.documents.records import ArrowRow, Fields
from entitype.finetune.output.json_lines import json_text

# Values that no one type holds are stored as their JSON. This stands for them until the end.
_MIXED = pa.dense_union([])
_LONGEST_TYPE = 20_000  # written out. Objects whose keys are data would have a column for each.
_NOT_HELD = (pa.ArrowException, OverflowError, TypeError)


def inferred_schema(rows: Sequence[Fields | ArrowRow]) -> pa.Schema:
    def kind(values: list[Any]) -> pa.DataType:
        try:
            return pa.array(values).type
        except _NOT_HELD:
            return _MIXED

    objects = cast(Sequence[Fields], rows)
    keys = dict.fromkeys(key for row in objects for key in row)
    return pa.schema({key: kind([row.get(key) for row in objects]) for key in keys})


def common_schema(schemas: Iterable[pa.Schema]) -> pa.Schema:
    """Where all are alike it is the first, with its metadata."""
    common = None
    for schema in schemas:
        if common is None:
            common = schema
        elif common != schema:
            kinds = dict(zip(common.names, common.types, strict=True))
            kinds |= {f.name: _widened(kinds.get(f.name, f.type), f.type) for f in schema}
            common = pa.schema(kinds)
    common = pa.schema([]) if common is None else common
    for place, field in enumerate(common):
        if field.type == _MIXED or "struct<>" in str(field.type):  # which Parquet cannot hold
            common = common.set(place, field.with_type(pa.string()))
    return common


def as_table(rows: Sequence[Fields | ArrowRow], schema: pa.Schema) -> pa.Table:
    """The rows of one batch, which are neighbours in one file if they are Arrow's."""
    if not isinstance(rows[0], ArrowRow):
        objects = cast(Sequence[Fields], rows)
        return pa.table([_array([row.get(f.name) for row in objects], f) for f in schema], schema)
    runs = (list(run) for _, run in groupby(cast(Sequence[ArrowRow], rows), lambda r: id(r.batch)))
    table = pa.Table.from_batches([run[0].batch.slice(run[0].place, len(run)) for run in runs])

    def column(field: pa.Field) -> Any:
        if field.name not in table.column_names:
            return pa.nulls(len(table), field.type)
        own = table[field.name]
        return own if own.type == field.type else _array(own.to_pylist(), field)

    return pa.table(list(map(column, schema)), schema)


def _widened(one: pa.DataType, other: pa.DataType) -> pa.DataType:
    schemas = [pa.schema({"": kind}) for kind in (one, other)]
    try:
        [kind] = pa.unify_schemas(schemas, promote_options="permissive").types
    except _NOT_HELD:
        return _MIXED
    return kind if len(str(kind)) < _LONGEST_TYPE else _MIXED


def _array(values: list[Any], field: pa.Field) -> pa.Array:
    if field.type == pa.string():
        values = [v if v is None or isinstance(v, str) else json_text(v) for v in values]
    try:
        return pa.array(values, field.type)
    except _NOT_HELD as error:
        raise InputError(
            f"No one type of Parquet holds every value of the field {shown(field.name)} ({error}). "
            "Write --to jsonl."
        ) from None
