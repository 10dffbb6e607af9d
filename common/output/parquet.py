"""A Parquet file as a stream of bytes, so that it can go to a pipe or a store."""

import io
from collections.abc import Iterable, Iterator
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

_ROW_GROUP_BYTES = 1 << 23


def parquet_chunks(tables: Iterable[pa.Table], schema: pa.Schema) -> Iterator[bytes]:
    """Yield the file's bytes in chunks. Small tables are joined into one row group."""
    sink, held = _Sink(), list[pa.Table]()
    with pq.ParquetWriter(sink, schema, compression="zstd") as writer:
        for table in tables:
            held.append(table)
            if sum(one.get_total_buffer_size() for one in held) > _ROW_GROUP_BYTES:
                writer.write_table(pa.concat_tables(held))
                held.clear()
                yield sink.take()
        if held:
            writer.write_table(pa.concat_tables(held))
    yield sink.take()


class _Sink(io.RawIOBase):
    def __init__(self) -> None:
        self._held = bytearray()

    def writable(self) -> bool:
        return True

    def write(self, content: Any) -> int:
        self._held += content
        return len(content)

    def take(self) -> bytes:
        content, self._held = bytes(self._held), bytearray()
        return content
