"""The output folder while a job runs: which tasks are done, and where their files lie.

A task writes its files and then a record, `work/PRODUCT/STAMP.json`, which lists their sizes. It is
done for as long as that record and those files are there. Tasks write only under `work/`, so a
finished corpus stays whole beside them. At the end their shards move to the record's `places`.
Shards also have checksums, which a job verifies once, as it begins.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import orjson
import pyarrow as pa
import pyarrow.parquet as pq

from entitype.pipeline import storage
from entitype.pipeline.job.plan import CorpusPlan, Task

Record = dict[str, Any]

WORK, SHARDS, CATALOG_FOLDER = "work", "data", "catalog"
PLAN_FILE = f"{WORK}/plan.json"
REFUSAL_FILE = f"{WORK}/refusal.txt"
WIKIDATA_TABLE = "wikidata-types.tsv.gz"
TOP_N = 100  # how many entries of a long ranking a record keeps
STAMP = "[0-9a-f]" * 16  # as a glob
# For Parquet files outside the corpus: 1.5 times the size of zstd, in a third of the time.
FAST_COMPRESSION = {"compression": "lz4"}


def task_file(task: Task, kind: str) -> str:
    return f"{WORK}/{task.product}/{task.stamp}.{kind}"


def tokenizer_file(plan: CorpusPlan) -> str:
    return task_file(plan.tasks["sample"][0], "tokenizer")


@dataclass(frozen=True)
class Workspace:
    """A job's output folder. File names are relative to `out`, so the folder can be moved."""

    out: str

    def name(self, file: str) -> str:
        return f"{self.out}/{file}"

    def complete(self, task: Task, files: Iterable[str], record: Record) -> None:
        sizes = {file: storage.size(self.name(file)) for file in files}
        checksums = {file: storage.checksum(self.name(file)) for file in record.get("places", ())}
        content = orjson.dumps({"checksums": checksums, **record, "files": sizes})
        storage.write_bytes(self.name(task_file(task, "json")), content)

    def record(self, task: Task) -> Record:
        return dict(orjson.loads(storage.read_bytes(self.name(task_file(task, "json")))))

    def pending(self, tasks: Iterable[Task]) -> list[Task]:
        listings: dict[str, dict[str, int]] = {}

        def size(file: str) -> int | None:
            folder, _, own_name = self.name(file).rpartition("/")
            if folder not in listings:
                listings[folder] = storage.sizes(folder)
            return listings[folder].get(own_name)

        def is_done(task: Task) -> bool:
            if not size(task_file(task, "json")):
                return False
            record = self.record(task)
            places = record.get("places", {})
            return all(
                known in (size(file), size(places.get(file, file)))
                for file, known in record["files"].items()
            )

        return [task for task in tasks if not is_done(task)]

    def is_intact(self, file: str, shard: Record) -> bool:
        """Whether a shard matches its entry in a manifest. Older manifests have only its size."""
        name, expected = self.name(file), shard.get("checksum")
        return storage.size(name) == shard["bytes"] and (
            not expected or storage.checksum(name) == expected
        )

    def forget_if_damaged(self, task: Task) -> None:
        """Make a task pending again if a shard of it no longer matches its checksum."""
        if not storage.exists(name := self.name(task_file(task, "json"))):
            return
        record = self.record(task)
        for file, expected in record.get("checksums", {}).items():
            places = map(self.name, (file, record.get("places", {}).get(file, file)))
            found = next(filter(storage.exists, places), None)
            if not found or storage.checksum(found) != expected:
                storage.delete(name)

    def prune(self, folder: str, pattern: str, tasks: Iterable[Task]) -> None:
        """Delete the files in `folder` that match a glob with a STAMP, but for those of `tasks`."""
        stamps = {task.stamp for task in tasks}
        top = self.name(folder).removesuffix("/")
        for name in storage.listing(top, pattern):
            if name.partition(".")[0].rpartition("-")[2] not in stamps:
                storage.delete(f"{top}/{name}")

    @contextmanager
    def table_writer(
        self, file: str, schema: pa.Schema, **options: Any
    ) -> Iterator[pq.ParquetWriter]:
        usual = {"compression": "zstd", "use_dictionary": False, "write_statistics": False}
        with (
            storage.writing(self.name(file)) as sink,
            pq.ParquetWriter(sink, schema, **usual | options) as writer,
        ):
            yield writer

    def tables(self, file: str, columns: list[str] | None = None) -> Iterator[pa.Table]:
        """A Parquet file's rows, in the batches in which they were written."""
        with storage.reading(self.name(file)) as source:
            stored = pq.ParquetFile(source, pre_buffer=False)
            for group in range(stored.num_row_groups):
                yield stored.read_row_group(group, columns, use_threads=False)
