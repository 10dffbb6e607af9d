"""One split's articles to a shard of training rows, and one of validation rows."""

from collections.abc import Iterator
from contextlib import ExitStack

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from entitype.common.masking import mask_rows
from entitype.common.shards import SCHEMA, SUBSETS, Subset
from entitype.pipeline.job.articles import unpack
from entitype.pipeline.job.context import Worker
from entitype.pipeline.job.plan import Task
from entitype.pipeline.job.tasks.catalog import open_catalog
from entitype.pipeline.job.tasks.sample import open_vocabulary
from entitype.pipeline.job.tasks.skips import Skips
from entitype.pipeline.job.workspace import SHARDS, task_file
from entitype.pipeline.mentions import Annotator
from entitype.pipeline.mentions.labels import corpus_labels
from entitype.pipeline.mentions.listing import Listing
from entitype.pipeline.shards.rows import Row, RowCutter
from entitype.pipeline.shards.tally import Tally

_ROWS_PER_GROUP = 512
_UNMASKED = pa.schema([field for field in SCHEMA if field.name not in ("input_ids", "labels")])
_REPETITIVE = [
    "title",
    *(f"mentions.list.element.{name}" for name in ("type", "entity", "kind", "source")),
    "mentions.list.element.candidates.list.element",
]
_INCREASING = ["word_starts", "word_ends", "word_pieces", "sentence_ends"]
_ENCODING = {
    "use_dictionary": _REPETITIVE,
    "column_encoding": {f"{name}.list.element": "DELTA_BINARY_PACKED" for name in _INCREASING},
}


def write_shards(worker: Worker, task: Task) -> None:
    labeller = worker.once(_Labeller)
    skips, tallies = Skips(), {subset: Tally() for subset in SUBSETS}
    files = {
        subset: f"{SHARDS}/{subset}-{task.part:05d}-{task.stamp}.parquet" for subset in SUBSETS
    }
    overlong_before = labeller.cutter.overlong_mentions
    writers: dict[Subset, pq.ParquetWriter] = {}
    with ExitStack() as stack:
        for subset, rows in labeller.batches(worker.plan.tasks["pages"][task.part], skips):
            if subset not in writers:  # opened late, so that no shard is empty
                opened = worker.workspace.table_writer(task_file(task, subset), SCHEMA, **_ENCODING)
                writers[subset] = stack.enter_context(opened)
            table = labeller.masked(rows)
            writers[subset].write_table(table)
            tallies[subset].add(rows, table)
    record = {
        "shards": {
            subset: {"file": files[subset], **tallies[subset].record()} for subset in writers
        },
        "overlong_mentions": labeller.cutter.overlong_mentions - overlong_before,
    }
    places = {task_file(task, subset): files[subset] for subset in writers}
    worker.workspace.complete(task, places, record | skips.record() | {"places": places})


class _Labeller:
    """All that is costly to set up, kept from one task to the next along with its caches."""

    def __init__(self, worker: Worker) -> None:
        self.worker, settings = worker, worker.plan.settings
        catalog, vocabulary = open_catalog(worker), open_vocabulary(worker)
        self.cutter = RowCutter(vocabulary, corpus_labels(catalog.labels), settings.max_pieces)
        self._mask_id = vocabulary.mask_id
        self._annotator = Annotator(catalog, worker.plan.wiki(), settings.mentions)
        any_case = settings.mentions.common_nouns
        self._listing = Listing(catalog, any_case=any_case) if worker.plan.documents else None
        sample = worker.workspace.record(worker.plan.tasks["sample"][0])
        self._first_training_key: int = sample["first_training_key"]

    def batches(self, source: Task, skips: Skips) -> Iterator[tuple[Subset, list[Row]]]:
        held: dict[Subset, list[Row]] = {subset: [] for subset in SUBSETS}
        for stored in self.worker.workspace.tables(task_file(source, "articles")):
            articles = list(map(unpack, stored["article"].to_pylist()))
            finds = self._listing.find(articles) if self._listing else [[] for _ in articles]
            for key, article, listed in zip(
                stored["key"].to_pylist(), articles, finds, strict=True
            ):
                subset: Subset = "train" if key >= self._first_training_key else "validation"
                with skips.guarding(article.title, "labelling"):
                    mentions = self._annotator.annotate(article, listed)
                    held[subset] += self.cutter.cut(article, mentions)
                if len(held[subset]) >= _ROWS_PER_GROUP:
                    yield subset, held[subset]
                    held[subset] = []
        yield from ((subset, rows) for subset, rows in held.items() if rows)

    def masked(self, rows: list[Row]) -> pa.Table:
        settings = self.worker.plan.settings
        table = pa.Table.from_pylist(rows, _UNMASKED)
        masked = mask_rows(table, rates=settings.masking, mask_id=self._mask_id, seed=settings.seed)
        offsets = np.append(0, masked.lengths.cumsum()).astype(np.int32)
        for name, values in (("input_ids", masked.input_ids), ("labels", masked.labels)):
            table = table.append_column(
                name, pa.ListArray.from_arrays(offsets, values.astype(np.int32))
            )
        return table
