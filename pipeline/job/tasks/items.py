"""Extracts the items' classes and titles, and the classes' labels, from a split of Wikidata."""

from collections.abc import Iterator
from itertools import islice

import pyarrow as pa

from entitype.common.errors import InputError
from entitype.pipeline.dump.lines import read_item_lines
from entitype.pipeline.dump.splits import Split
from entitype.pipeline.job.context import Worker
from entitype.pipeline.job.plan import Task
from entitype.pipeline.job.workspace import task_file
from entitype.pipeline.types.wikidata import WikidataItem, read_item

_IDS = pa.list_(pa.int64())
_TYPES = pa.int64(), pa.string(), _IDS, _IDS, _IDS, pa.string()
ITEMS = pa.schema(zip(WikidataItem._fields, _TYPES, strict=True))
_ITEMS_PER_BATCH = 20_000


def extract_items(worker: Worker, task: Task) -> None:
    plan = worker.plan
    items = _read_items(plan.item_splits[task.part], plan.database, plan.wiki().language)
    file, with_page = task_file(task, "items"), 0
    with worker.workspace.table_writer(file, ITEMS) as writer:
        while batch := list(islice(items, _ITEMS_PER_BATCH)):
            writer.write_table(pa.Table.from_pylist([item._asdict() for item in batch], ITEMS))
            with_page += sum(item.title is not None for item in batch)
    worker.workspace.complete(task, [file], {"counts": {"items_with_a_page": with_page}})


def _read_items(split: Split, database: str, language: str) -> Iterator[WikidataItem]:
    for line in read_item_lines(split):
        try:
            item = read_item(line, database, language)
        except ValueError as error:
            start = line[:60].decode(errors="replace")
            raise InputError(
                f"{split.source.name}: the line that begins {start!r} is damaged ({error}). "
                "Download the dump again."
            ) from None
        if item:
            yield item
