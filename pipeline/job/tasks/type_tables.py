"""Turns a user's type table into facts for the catalog."""

from collections.abc import Iterable, Sequence
from itertools import compress, islice
from operator import itemgetter
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import unquote

from entitype.pipeline import storage
from entitype.pipeline.catalog.facts import FACTS, FACTS_PER_BATCH, Facts, type_facts
from entitype.pipeline.dump.errors import changed_error
from entitype.pipeline.job.context import Worker
from entitype.pipeline.job.plan import Task
from entitype.pipeline.job.workspace import FAST_COMPRESSION, Record, task_file
from entitype.pipeline.types.type_tables import read_table


def extract_table(worker: Worker, task: Task) -> None:
    name, identity = worker.plan.tables[task.part]
    if storage.identity(name) != identity:
        raise changed_error(name)
    with TemporaryDirectory(dir=worker.scratch()) as folder:
        path = Path(name)
        if not storage.is_local(name):
            path = Path(folder, path.name)
            storage.copy(name, str(path))
        rows = read_table(path, worker.plan.settings.read.for_lists())
        record = write_type_facts(worker, task, rows, rank=task.part)
    worker.workspace.complete(task, [task_file(task, "facts")], record)


def write_type_facts(
    worker: Worker, task: Task, rows: Iterable[tuple[str, Sequence[str]]], rank: int
) -> Record:
    normalise = _as_listed if worker.plan.documents else worker.plan.wiki().normalise
    waiting, count = iter(rows), 0
    terms = Facts()
    with worker.workspace.table_writer(
        task_file(task, "facts"), FACTS, **FAST_COMPRESSION
    ) as writer:
        while batch := list(islice(waiting, FACTS_PER_BATCH)):
            count += len(batch)
            titles = [normalise(title) for title, _ in batch]
            types = list(compress(map(itemgetter(1), batch), titles))
            writer.write_table(type_facts(list(filter(None, titles)), types, rank))
            for (spelled, _), title in zip(batch, titles, strict=True):
                if title and spelled.islower():
                    terms.add_lower_case(title, _as_listed(spelled))
            if len(terms):
                writer.write_table(terms.take())
    return {"titles": count}


def _as_listed(title: str) -> str:
    """Clean a title without a wiki's rules, which make `aspirin` `Aspirin`, and `C#` `C`."""
    return " ".join(unquote(title).replace("_", " ").split())
