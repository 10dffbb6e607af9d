"""Rows spread over files by their key, so that each file's share can be merged in memory."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa


class Partitions:
    """Partitions are ranges of keys, so reading them in turn keeps the keys in order."""

    def __init__(self, folder: Path, schema: pa.Schema, count: int) -> None:
        folder.mkdir()
        self._paths = [folder / str(index) for index in range(count)]
        self._files = [path.open("wb") for path in self._paths]
        self._writers = [pa.ipc.new_stream(file, schema) for file in self._files]

    def close(self) -> None:
        for file in self._files:
            file.close()

    def add(self, rows: pa.Table) -> None:
        """Rows with one key stay in the order in which they were added."""
        count = len(self._paths)
        places = ((rows["key"].to_numpy() >> 32) * count >> 32).astype(np.uint16)
        rows = rows.take(np.argsort(places, kind="stable"))
        sizes = np.bincount(places, minlength=count)
        for writer, end, size in zip(self._writers, sizes.cumsum(), sizes, strict=True):
            writer.write_table(rows.slice(end - size, size))

    def drain(self) -> Iterator[pa.Table]:
        """Yield each partition once, and free its disk space."""
        for path, file, writer in zip(self._paths, self._files, self._writers, strict=True):
            writer.close()
            file.close()
            with pa.OSFile(str(path)) as source:
                rows = pa.ipc.open_stream(source).read_all().combine_chunks()
            path.unlink()
            yield rows
