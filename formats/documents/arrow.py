"""Records' fields as Arrow tables, all under one schema."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any, cast

import pyarrow as pa

from entitype.common.errors import InputError
from entitype.common.records.file import quote_value
from entitype.common.records.parquet import python_values
from entitype.formats.documents.records import ArrowRow, Fields
from entitype.formats.json_lines import json_text

# A placeholder type for values that no single type holds. They end up stored as JSON text.
_MIXED = pa.dense_union([])
_LONGEST_TYPE = 20_000  # characters. Objects whose keys are data would get a column for each.
_DEEPEST = 30  # Parquet takes two levels for a list, and its readers stop at 100.
_NOT_HELD = (pa.ArrowException, OverflowError, TypeError)


def inferred_schema(rows: Sequence[Fields | ArrowRow]) -> pa.Schema:
    def kind(values: list[Any]) -> pa.DataType:
        try:
            found = pa.array(values).type
        except _NOT_HELD:
            return _MIXED
        return _MIXED if _depth(found) > _DEEPEST or _changes_booleans(values, found) else found

    objects = cast(Sequence[Fields], rows)
    keys = dict.fromkeys(key for row in objects for key in row)
    return pa.schema({key: kind([row.get(key) for row in objects]) for key in keys})


def common_schema(schemas: Iterable[pa.Schema]) -> pa.Schema:
    """A schema that holds the values of all. If all are equal it is the first, with metadata."""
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
    def run_of(numbered: tuple[int, Fields | ArrowRow]) -> object:
        """A key that is equal for Arrow rows that are adjacent in their batch."""
        number, row = numbered
        return (id(row.batch), row.place - number) if isinstance(row, ArrowRow) else None

    runs = ([row for _, row in run] for _, run in groupby(enumerate(rows), run_of))
    return pa.concat_tables(_as_table(run, schema) for run in runs)


def _as_table(run: Sequence[Fields | ArrowRow], schema: pa.Schema) -> pa.Table:
    if not isinstance(first := run[0], ArrowRow):
        objects = cast(Sequence[Fields], run)
        return pa.table([_array([row.get(f.name) for row in objects], f) for f in schema], schema)
    table = first.batch.slice(first.place, len(run))

    def column(field: pa.Field) -> Any:
        if field.name not in table.column_names:
            return pa.nulls(len(table), field.type)
        own = table[field.name]
        return own if own.type == field.type else _array(python_values(own), field)

    return pa.table(list(map(column, schema)), schema)


def _depth(kind: pa.DataType) -> int:
    return 1 + max((_depth(kind.field(at).type) for at in range(kind.num_fields)), default=0)


def _changes_booleans(values: list[Any], kind: pa.DataType) -> bool:
    """Whether this type would turn `true` into 1.0, as Arrow does among floats."""
    values = [value for value in values if value is not None]
    if pa.types.is_struct(kind):
        return any(_changes_booleans([v.get(f.name) for v in values], f.type) for f in kind)
    if pa.types.is_list(kind):
        return _changes_booleans([item for value in values for item in value], kind.value_type)
    return kind != pa.bool_() and bool in map(type, values)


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
            f"No one type of Parquet holds every value of the field {quote_value(field.name)} "
            f"({error}). Write --to jsonl."
        ) from None
