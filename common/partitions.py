"""Rows spread over files by their key, so that each file's share can be merged in memory."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa


def by_range(rows: pa.Table, count: int) -> list[pa.RecordBatch]:
    """Split rows among `count` equal ranges of keys. Within a range they keep their order."""
    places = ((rows["key"].to_numpy() >> 32) * count >> 32).astype(np.uint16)
    whole = pa.record_batch([column.combine_chunks() for column in rows.columns], rows.schema)
    if (places[1:] < places[:-1]).any():
        whole = whole.take(np.argsort(places, kind="stable"))
    sizes = np.bincount(places, minlength=count)
    return [whole.slice(end - size, size) for end, size in zip(sizes.cumsum(), sizes, strict=True)]


class Partitions:
    """A file for each range of keys, so reading them in turn keeps the keys in order."""

    def __init__(self, folder: Path, schema: pa.Schema, count: int) -> None:
        folder.mkdir()
        self._paths = [folder / str(index) for index in range(count)]
        self._files = [path.open("wb") for path in self._paths]
        self._writers = [pa.ipc.new_stream(file, schema) for file in self._files]

    def close(self) -> None:
        for file in self._files:
            file.close()

    def add(self, rows: pa.Table) -> None:
        for writer, batch in zip(self._writers, by_range(rows, len(self._paths)), strict=True):
            writer.write_batch(batch)

    def drain(self) -> Iterator[pa.Table]:
        """Yield each partition once, and free its disk space."""
        for path, file, writer in zip(self._paths, self._files, self._writers, strict=True):
            writer.close()
            file.close()
            with pa.OSFile(str(path)) as source:
                rows = pa.ipc.open_stream(source).read_all().combine_chunks()
            path.unlink()
            yield rows
