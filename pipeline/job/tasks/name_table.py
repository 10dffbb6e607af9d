"""Builds the name table in five steps.

Each split counts its names, and stores the words outside names. Each range of keys collects its
multi-word names, so that each split can count how often they occur as plain words. Each range adds
up its counts, and one task joins the ranges.
"""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from entitype.common.names.cells import CELLS, sum_cells
from entitype.common.names.counting import ROW_COLUMNS, NamedRows, PlainWords, phrase_keys
from entitype.common.names.index import KeyIndex
from entitype.common.names.merge import join_ranges
from entitype.common.names.table import NAME_TABLE, TABLE_FILES, as_arrays
from entitype.common.shards import NAME_TABLE_FOLDER, SUBSETS
from entitype.pipeline import storage
from entitype.pipeline.catalog.names import CatalogNames
from entitype.pipeline.columns.name_keys import name_words, sift_phrases
from entitype.pipeline.job.context import Worker
from entitype.pipeline.job.plan import Task
from entitype.pipeline.job.ranges import read_arrays, read_range, write_arrays, write_ranges
from entitype.pipeline.job.tasks.catalog import open_catalog
from entitype.pipeline.job.workspace import task_file
from entitype.pipeline.types.families import corpus_labels

_ROWS_AT_ONCE = 1024
_PLAIN_WORDS = pa.schema([("key", pa.uint64()), ("room", pa.uint8())])


def count_names(worker: Worker, task: Task) -> None:
    listed, pages = worker.once(_catalog_names), worker.plan.tasks["pages"]

    def cells(aside: pa.RecordBatchStreamWriter) -> Iterator[pa.Table]:
        yield from listed.titles(task.part, len(pages))
        for facts in worker.workspace.tables(task_file(pages[task.part], "facts")):
            yield from listed.redirects_and_anchors(facts)
        for rows in _rows(worker, task.part):
            yield from rows.cells()
            keys, room, use = rows.plain
            aside.write_batch(pa.record_batch([keys, room], schema=_PLAIN_WORDS), {"use": str(use)})

    with (
        storage.writing(worker.workspace.name(file := task_file(task, "words"))) as sink,
        pa.ipc.new_stream(sink, _PLAIN_WORDS) as writer,
    ):
        counted = _write_cells(worker, task, cells(writer))
    worker.workspace.complete(task, [counted, file], {})


def gather_phrases(worker: Worker, task: Task) -> None:
    keys = phrase_keys(read_range(worker, task.part, "names"))
    worker.workspace.complete(task, [write_arrays(worker, task, {"keys": keys})], {})


def count_plain_phrases(worker: Worker, task: Task) -> None:
    known = worker.once(_phrases)
    found = (words.phrase_cells(known, sift_phrases) for words in _plain_words(worker, task.part))
    worker.workspace.complete(task, [_write_cells(worker, task, found)], {})


def add_counts(worker: Worker, task: Task) -> None:
    arrays = as_arrays(sum_cells(read_range(worker, task.part, "names", "plain")))
    worker.workspace.complete(task, [write_arrays(worker, task, arrays)], {})


def join_name_table(worker: Worker, task: Task) -> None:
    tasks = worker.plan.tasks
    labels = corpus_labels(worker.workspace.record(tasks["catalog"][0])["labels"])
    with worker.building(task, NAME_TABLE_FOLDER, TABLE_FILES) as (folder, record):
        record |= join_ranges((read_arrays(worker, one) for one in tasks["counts"]), labels, folder)
        NAME_TABLE.write(folder, record)


def _catalog_names(worker: Worker) -> CatalogNames:
    catalog = open_catalog(worker)
    return CatalogNames(catalog, corpus_labels(catalog.labels))


def _phrases(worker: Worker) -> KeyIndex:
    parts = [read_arrays(worker, task)["keys"] for task in worker.plan.tasks["phrases"]]
    return KeyIndex(np.concatenate(parts))


def _rows(worker: Worker, part: int) -> Iterator[NamedRows]:
    workspace, task = worker.workspace, worker.plan.tasks["shards"][part]
    places = workspace.record(task)["places"]
    for subset in SUBSETS:
        if (file := task_file(task, subset)) in places:
            # An earlier job that finished has already moved the shard into the corpus.
            name = workspace.name(file if storage.exists(workspace.name(file)) else places[file])
            with storage.reading(name) as source:
                stored = pq.ParquetFile(source, pre_buffer=False)
                for rows in stored.iter_batches(_ROWS_AT_ONCE, None, ROW_COLUMNS, False):
                    yield NamedRows(rows, subset, name_words)


def _plain_words(worker: Worker, part: int) -> Iterator[PlainWords]:
    file = task_file(worker.plan.tasks["names"][part], "words")
    with storage.reading(worker.workspace.name(file)) as source:
        for words, notes in pa.ipc.open_stream(source).iter_batches_with_custom_metadata():
            yield PlainWords(words["key"].to_numpy(), words["room"].to_numpy(), int(notes["use"]))


def _write_cells(worker: Worker, task: Task, parts: Iterable[pa.Table]) -> str:
    return write_ranges(worker, task, CELLS, [sum_cells(parts)])
