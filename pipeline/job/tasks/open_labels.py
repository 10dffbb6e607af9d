"""How many mentions have each open label: counted by each split, and added up by one task."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from entitype.common.shards import OPEN_LABELS_SCHEMA
from entitype.pipeline.job.context import Worker
from entitype.pipeline.job.plan import Task
from entitype.pipeline.job.workspace import TOP_N, task_file

_ROWS_HELD = 2_000_000


def label_counts(rows: pa.Table) -> pa.Table:
    labels = pc.list_flatten(pc.struct_field(pc.list_flatten(rows["open_mentions"]), "labels"))
    return pa.table(pc.value_counts(labels).flatten(), schema=OPEN_LABELS_SCHEMA)


def write_label_counts(worker: Worker, task: Task, parts: Iterable[pa.Table]) -> pa.Table:
    """Sum the counts, write them to the task's `labels` file, commonest first, and return them."""
    held = OPEN_LABELS_SCHEMA.empty_table()
    for part in parts:
        held = pa.concat_tables([_sum_counts(held) if len(held) > _ROWS_HELD else held, part])
    total = _sum_counts(held).sort_by([("mentions", "descending"), ("label", "ascending")])
    with worker.workspace.table_writer(task_file(task, "labels"), OPEN_LABELS_SCHEMA) as writer:
        writer.write_table(total)
    return total


def join_label_counts(worker: Worker, task: Task) -> None:
    files = (task_file(source, "labels") for source in worker.plan.tasks["shards"])
    parts = (part for file in files for part in worker.workspace.tables(file))
    total = write_label_counts(worker, task, parts)
    commonest = dict(zip(*total.slice(0, TOP_N).to_pydict().values(), strict=True))
    record = {"open_labels": len(total), "by_open_label": commonest}
    worker.workspace.complete(task, [task_file(task, "labels")], record)


def _sum_counts(counts: pa.Table) -> pa.Table:
    labels = counts["label"].combine_chunks().dictionary_encode()
    sums = np.bincount(labels.indices.to_numpy(), counts["mentions"].to_numpy())
    return pa.table([labels.dictionary, sums.astype(np.int64)], schema=OPEN_LABELS_SCHEMA)
