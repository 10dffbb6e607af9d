"""Parquet files as Arrow batches, with the columns that pandas and Spark keep elsewhere."""

import json
from base64 import b64decode
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from entitype.common.records.file import Record, RecordFile

_BATCH_ROWS, _BYTES_AT_ONCE = 1000, 1 << 22


def parquet_schema(file: RecordFile) -> pa.Schema:
    with _opened(file) as stored:
        schema = stored.schema_arrow
        if len(set(schema.names)) < len(schema.names):
            raise file.error(0, "two columns have the same name. Rename one.")
        index, metadata = _range_index(stored)
        empty = _completed(pa.RecordBatch.from_pylist([], schema), 0, index, file)
        return empty.schema.with_metadata(metadata) if metadata else empty.schema


def parquet_length(file: RecordFile) -> int:
    with _opened(file) as stored:
        return int(stored.metadata.num_rows)


def parquet_batches(
    file: RecordFile, start: int = 0, columns: Sequence[str] | None = None
) -> Iterator[pa.RecordBatch]:
    """The rows from `start` on. If `columns` is given, no other stored column is read."""
    with _opened(file) as stored:
        index, passed = _range_index(stored)[0], 0
        columns = columns and [name for name in stored.schema_arrow.names if name in columns]
        for number in range(stored.num_row_groups):
            group = stored.metadata.row_group(number)
            if passed + group.num_rows <= start:
                passed += group.num_rows
                continue
            size = min(
                _BATCH_ROWS, 1 + group.num_rows * _BYTES_AT_ONCE // (group.total_byte_size + 1)
            )
            for batch in stored.iter_batches(size, [number], columns, use_threads=False):
                if passed + len(batch) > start:
                    yield _completed(batch, passed, index, file).slice(max(0, start - passed))
                passed += len(batch)


def parquet_records(
    file: RecordFile, start: int = 0, columns: Sequence[str] | None = None
) -> Iterator[Record]:
    rows = chain.from_iterable(map(python_values, parquet_batches(file, start, columns)))
    return enumerate(rows, start + 1)


def python_values(values: Any) -> list[Any]:
    """The rows of a batch or table, or the items of an array."""
    try:
        return list(values.to_pylist())
    except OverflowError:
        if not isinstance(values, pa.RecordBatch | pa.Table):
            return [_python_value(scalar) for scalar in values]
        columns = map(python_values, values.columns)
        return [
            dict(zip(values.schema.names, row, strict=True)) for row in zip(*columns, strict=True)
        ]


def _python_value(scalar: Any) -> Any:
    """An Arrow scalar as a Python value. A date outside the years 1 to 9999 becomes ISO 8601."""
    try:
        return scalar.as_py()
    except OverflowError:
        if isinstance(scalar, pa.StructScalar):
            return {key: _python_value(value) for key, value in scalar.items()}
        if isinstance(scalar, pa.ListScalar):
            return python_values(scalar.values)
        moment = pa.array([scalar]).to_numpy(zero_copy_only=False)[0]
        if isinstance(moment, np.timedelta64):
            return f"PT{moment / np.timedelta64(1, 's'):.0f}S"
        return f"{moment}+00:00" if getattr(scalar.type, "tz", None) else str(moment)


@contextmanager
def _opened(file: RecordFile) -> Iterator[pq.ParquetFile]:
    file.unit = "row"
    try:
        with file.open() as raw:
            metadata = pq.read_metadata(raw)
            yield pq.ParquetFile(
                raw,
                metadata=metadata,
                pre_buffer=False,
                buffer_size=1 << 20,
                coerce_int96_timestamp_unit=_int96_unit(metadata.metadata or {}),
            )
    except (pa.ArrowException, OSError) as error:
        if getattr(error, "errno", None):
            raise
        message = f"this is no whole Parquet file ({error}). Copy or export it again."
        raise file.error(0, message) from None


def _int96_unit(metadata: dict[bytes, bytes]) -> str:
    """The unit for INT96 times. As nanoseconds, Spark's times after 2262 would wrap around."""
    written = metadata.get(b"ARROW:schema")
    schema = pa.ipc.read_schema(pa.py_buffer(b64decode(written))) if written else []
    return "ns" if any("timestamp[ns" in str(field.type) for field in schema) else "us"


def _range_index(stored: pq.ParquetFile) -> tuple[dict[str, range], dict[bytes, bytes]]:
    """A pandas RangeIndex by its column's name, and metadata that describe it as a column.

    pandas stores such an index only in the metadata, which is valid only for the whole file in its
    order.
    """
    schema, rows = stored.schema_arrow, stored.metadata.num_rows
    match pandas := schema.pandas_metadata:
        case {"index_columns": [{"name": name, "start": start, "stop": stop, "step": step}]}:
            labels = range(start, stop, step)
        case _:
            return {}, schema.metadata
    index = {}
    if len(labels) == rows and (name is not None or labels != range(rows)):
        column = "__index_level_0__" if name is None or name in schema.names else str(name)
        kinds = {"pandas_type": "int64", "numpy_type": "int64", "metadata": None}
        pandas["columns"].append({"name": name, "field_name": column, **kinds})
        index[column] = labels
    pandas["index_columns"] = list(index)
    return index, schema.metadata | {b"pandas": json.dumps(pandas).encode()}


def _completed(
    batch: pa.RecordBatch, first: int, index: dict[str, range], file: RecordFile
) -> pa.RecordBatch:
    for name, labels in index.items():
        batch = batch.append_column(name, pa.array(labels[first : first + len(batch)], pa.int64()))
    for name, value in file.partition.items():
        if name not in batch.schema.names:
            batch = batch.append_column(name, pa.repeat(value, len(batch)))
    return batch
