"""A job's input, cut into one file for each task.

A CSV row may span lines and a packed file has no places to start from, so inputs are read
once from the top. Tasks then get the batches that a single process would, whatever the format.
"""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import pyarrow as pa

from entitype.formats.documents.arrow import as_table
from entitype.formats.documents.records import ArrowRow, Record, Unit
from entitype.formats.json_lines import value_as_text
from entitype.formats.output.output_format import OutputFormat
from entitype.formats.sentences import Sentence, Surface
from entitype.pipeline.job.workspace import Workspace

_SCHEMA = pa.schema({"first": pa.int64(), "records": pa.large_binary(), "rows": pa.large_binary()})
_SENTENCE_FIELDS = ("tokens", "document", "pos", "heads", "relations", "line", "place")
# Shards grow along the input, so a small one still has many tasks and a huge one few files.
_SHARDS_OF_A_SIZE, _MOST_BATCHES, _MOST_BYTES = 8, 256, 1 << 25


class PackedBatch(NamedTuple):
    """A batch: its first record's number, the records in JSON, and for Parquet their fields."""

    first: int
    records: bytes
    rows: bytes


def cut(
    batches: Iterable[list[Record]], output_format: OutputFormat
) -> Iterator[tuple[list[PackedBatch], int]]:
    """Each shard, and how many records it has. An input without any still gives one."""
    held: list[PackedBatch] = []
    shards, size, start, first = 0, 0, 1, 1
    for batch in batches:
        if len(held) >= min(1 + shards // _SHARDS_OF_A_SIZE, _MOST_BATCHES) or size > _MOST_BYTES:
            yield held, first - start
            held, shards, size, start = [], shards + 1, 0, first
        held.append(packed := _pack(batch, first, output_format))
        size, first = size + len(packed.records) + len(packed.rows), first + len(batch)
    yield held, first - start


def store(shard: Sequence[PackedBatch], workspace: Workspace, file: str) -> None:
    with workspace.table_writer(file, _SCHEMA) as writer:
        for packed in shard:
            writer.write_table(pa.Table.from_pylist([packed._asdict()], _SCHEMA))


def stored_batches(workspace: Workspace, file: str) -> Iterator[tuple[list[Record], int]]:
    """Each batch, and the number of its first record."""
    for table in workspace.tables(file):
        packed = PackedBatch(**table.to_pylist()[0])
        records = [Record(_unit(unit), *rest) for unit, *rest in json.loads(packed.records)]
        if packed.rows:
            parts = pa.ipc.open_stream(packed.rows)
            rows = (ArrowRow(part, place) for part in parts for place in range(len(part)))
            records = [Record(one.unit, row) for one, row in zip(records, rows, strict=True)]
        yield records, packed.first


def _pack(batch: Sequence[Record], first: int, output_format: OutputFormat) -> PackedBatch:
    if output_format.to != "parquet":
        records = [[_plain(unit), fields, known] for unit, fields, known in batch]
        return PackedBatch(first, _json(records), b"")
    table = as_table([record.fields for record in batch], output_format.schema)
    with pa.ipc.new_stream(rows := pa.BufferOutputStream(), table.schema) as writer:
        writer.write_table(table)
    units = [[_plain(record.unit), None] for record in batch]
    return PackedBatch(first, _json(units), rows.getvalue().to_pybytes())


def _json(records: list[Any]) -> bytes:
    """Python's own JSON, which keeps NaN and infinity."""
    return json.dumps(records, ensure_ascii=False, default=value_as_text).encode()


def _plain(unit: Unit) -> Any:
    if isinstance(unit, str):
        return unit
    surface = unit.surface and list(unit.surface)
    return {name: getattr(unit, name) for name in _SENTENCE_FIELDS} | {"surface": surface}


def _unit(plain: Any) -> Unit:
    if isinstance(plain, str):
        return plain
    return Sentence(**plain | {"surface": plain["surface"] and Surface(*plain["surface"])})
