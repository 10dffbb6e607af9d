"""The shuffle between the tasks of a merge: rows stored by range of keys, and plain arrays.

A task that merges one range reads only that range from each file.
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from entitype.common.partitions import by_range
from entitype.pipeline import storage
from entitype.pipeline.job.context import Worker
from entitype.pipeline.job.plan import Task
from entitype.pipeline.job.workspace import task_file

_WRITING = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)


def write_ranges(worker: Worker, task: Task, schema: pa.Schema, tables: Iterable[pa.Table]) -> str:
    """Write each table as one record batch per range, and return the file's name."""
    file = task_file(task, "ranges")
    with (
        storage.writing(worker.workspace.name(file)) as sink,
        pa.ipc.new_file(sink, schema, options=_WRITING) as writer,
    ):
        for rows in tables:
            for batch in by_range(rows, worker.plan.ranges):
                writer.write_batch(batch)
    return file


def read_range(worker: Worker, part: int, *products: str) -> Iterator[pa.Table]:
    """Yield one range's rows from each task of these products, in the order of writing."""
    options, ranges = pa.ipc.IpcReadOptions(use_threads=False), worker.plan.ranges
    for source in (task for product in products for task in worker.plan.tasks[product]):
        with storage.reading(worker.workspace.name(task_file(source, "ranges"))) as file:
            stored = pa.ipc.open_file(file, options=options)
            batches = map(stored.get_batch, range(part, stored.num_record_batches, ranges))
            yield pa.Table.from_batches(batches, stored.schema)


def write_arrays(
    worker: Worker, task: Task, arrays: Mapping[str, Any], kind: str = "arrays"
) -> str:
    with storage.writing(worker.workspace.name(file := task_file(task, kind))) as sink:
        rows = pa.record_batch({name: _as_list(array) for name, array in arrays.items()})
        with pa.ipc.new_file(sink, rows.schema) as writer:
            writer.write_batch(rows)
    return file


def read_arrays(worker: Worker, task: Task, kind: str = "arrays") -> dict[str, NDArray[Any]]:
    with storage.reading(worker.workspace.name(task_file(task, kind))) as file:
        rows = pa.ipc.open_file(file).get_batch(0)
    return {name: np.asarray(rows[name].values) for name in rows.schema.names}


def _as_list(array: NDArray[Any]) -> pa.Array:
    return pa.LargeListArray.from_arrays([0, len(array)], array)
