"""Labels one split's articles, and writes a shard of training rows and one of validation rows."""

import math
from collections.abc import Iterator
from contextlib import ExitStack, suppress

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from entitype.common.arrays import Integers
from entitype.common.masking import mask_rows
from entitype.common.shards import SCHEMA, SUBSETS, Subset
from entitype.pipeline.job.articles import unpack
from entitype.pipeline.job.context import Worker
from entitype.pipeline.job.plan import Task
from entitype.pipeline.job.tasks.catalog import open_catalog
from entitype.pipeline.job.tasks.open_labels import label_counts, write_label_counts
from entitype.pipeline.job.tasks.sample import open_word_cutter
from entitype.pipeline.job.tasks.skips import Skips
from entitype.pipeline.job.tasks.terms import open_terms
from entitype.pipeline.job.workspace import SHARDS, task_file
from entitype.pipeline.mentions import Annotator
from entitype.pipeline.mentions.gazetteer import Gazetteer
from entitype.pipeline.shards.rows import RowCutter
from entitype.pipeline.shards.tally import Tally

_ROWS_PER_GROUP = 512
_REPETITIVE = [
    "title",
    *(f"{name}.list.element" for name in ("pieces", "input_ids")),
    *(f"mentions.list.element.{name}" for name in ("type", "entity", "kind", "source")),
    "mentions.list.element.candidates.list.element",
    *(f"open_mentions.list.element.{name}" for name in ("kind", "entity", "type")),
    "open_mentions.list.element.labels.list.element",
]
_BY_WORD = "word_starts", "word_ends", "word_pieces", "sentence_ends"
_INCREASING = [
    *(f"{name}.list.element" for name in _BY_WORD),
    *(f"mentions.list.element.{name}" for name in ("start", "end", "piece_start", "piece_end")),
    *(f"open_mentions.list.element.{name}" for name in ("start", "end")),
]
_ENCODING = {
    "use_dictionary": _REPETITIVE,
    "column_encoding": dict.fromkeys(_INCREASING, "DELTA_BINARY_PACKED"),
    "write_batch_size": 1 << 14,
}


def write_shards(worker: Worker, task: Task) -> None:
    labeller = worker.once(_Labeller)
    skips, tallies = Skips(), {subset: Tally() for subset in SUBSETS}
    files = {
        subset: f"{SHARDS}/{subset}-{task.part:05d}-{task.stamp}.parquet" for subset in SUBSETS
    }
    overlong_before = labeller.cutter.overlong_mentions
    writers: dict[Subset, pq.ParquetWriter] = {}
    labels = list[pa.Table]()
    with ExitStack() as stack:
        for subset, rows in labeller.batches(worker.plan.tasks["pages"][task.part], skips):
            if subset not in writers:  # opened late, so that no shard is empty
                opened = worker.workspace.table_writer(task_file(task, subset), SCHEMA, **_ENCODING)
                writers[subset] = stack.enter_context(opened)
            group_size = math.ceil(len(rows) / max(1, len(rows) // _ROWS_PER_GROUP))
            writers[subset].write_table(labeller.masked(rows), group_size)
            tallies[subset].add(rows)
            labels.append(label_counts(rows))
    write_label_counts(worker, task, labels)
    record = {
        "shards": {
            subset: {"file": files[subset], **tallies[subset].record()} for subset in writers
        },
        "overlong_mentions": labeller.cutter.overlong_mentions - overlong_before,
    }
    places = {task_file(task, subset): files[subset] for subset in writers}
    written = [*places, task_file(task, "labels")]
    worker.workspace.complete(task, written, record | skips.record() | {"places": places})


class _Labeller:
    """Labels articles. It is costly to set up, so a worker keeps it from one task to the next."""

    def __init__(self, worker: Worker) -> None:
        self.worker, settings = worker, worker.plan.settings
        catalog, words = open_catalog(worker), worker.once(open_word_cutter)
        self.cutter = RowCutter(words, settings.max_pieces)
        self._mask_id = words.vocabulary.mask_id
        self._annotator = Annotator(
            catalog, worker.plan.wiki(), settings.mentions, open_terms(worker)
        )
        any_case = settings.mentions.common_nouns
        self._gazetteer = Gazetteer(catalog, any_case=any_case) if worker.plan.documents else None
        sample = worker.workspace.record(worker.plan.tasks["sample"][0])
        self._first_training_key: int = sample["first_training_key"]

    def batches(self, source: Task, skips: Skips) -> Iterator[tuple[Subset, pa.Table]]:
        held: dict[Subset, list[pa.Table]] = {subset: [] for subset in SUBSETS}
        for stored in self.worker.workspace.tables(task_file(source, "articles")):
            held_out = stored["key"].to_numpy() < np.uint64(self._first_training_key)
            if held_out.any():  # rows are far cheaper to slice than to filter
                stored = stored.take(np.argsort(held_out, kind="stable"))
            for rows, articles in self._labelled(stored, skips):
                cut = int(np.searchsorted(articles, np.count_nonzero(~held_out)))
                # The few validation rows are buffered for long, so they are copied to free the
                # rest.
                parts = rows.slice(0, cut), rows.take(np.arange(cut, len(rows)))
                for subset, part in zip(SUBSETS, parts, strict=True):
                    held[subset] += [part] if len(part) else []
                    if sum(map(len, held[subset])) >= _ROWS_PER_GROUP:
                        yield subset, _joined(held[subset])
                        held[subset] = []
        yield from ((subset, _joined(parts)) for subset, parts in held.items() if parts)

    def _labelled(self, stored: pa.Table, skips: Skips) -> list[tuple[pa.Table, Integers]]:
        """Return tables of rows, each with the index of every row's article.

        If the batch fails, each article is tried alone, so that only the faulty one is lost.
        """
        with suppress(Exception):
            return [self._rows(stored)] if len(stored) else []
        parts = []
        for article, title in enumerate(stored["title"].to_pylist()):
            with skips.guarding(title, "labelling"):
                rows, articles = self._rows(stored.slice(article, 1))
                parts.append((rows, articles + article))
        return parts

    def _rows(self, stored: pa.Table) -> tuple[pa.Table, Integers]:
        articles = unpack(stored)
        listed = self._gazetteer.find(articles) if self._gazetteer else []
        return self.cutter.cut(articles, self._annotator.annotate(articles, listed))

    def masked(self, table: pa.Table) -> pa.Table:
        settings = self.worker.plan.settings
        masked = mask_rows(table, rates=settings.masking, mask_id=self._mask_id, seed=settings.seed)
        offsets = np.append(0, masked.lengths.cumsum()).astype(np.int32)
        for name, values in (("input_ids", masked.input_ids), ("labels", masked.labels)):
            table = table.append_column(
                name, pa.ListArray.from_arrays(offsets, values.astype(np.int32))
            )
        return table


def _joined(tables: list[pa.Table]) -> pa.Table:
    return pa.concat_tables(tables).combine_chunks()
