"""All of Wikidata's items to types for the catalog, and to one reusable table."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from entitype.common.errors import InputError
from entitype.pipeline import storage
from entitype.pipeline.job.context import Worker
from entitype.pipeline.job.plan import Task
from entitype.pipeline.job.tasks.tables import write_type_facts
from entitype.pipeline.job.workspace import WIKIDATA_TABLE, task_file
from entitype.pipeline.types.tables import written
from entitype.pipeline.types.wikidata import ClassGraph, Item


def type_items(worker: Worker, task: Task) -> None:
    """Only the subclass graph is held in memory; the items are streamed past it."""
    plan, workspace = worker.plan, worker.workspace
    if not any(workspace.record(one)["counts"]["items_with_a_page"] for one in plan.tasks["items"]):
        raise InputError(
            f"No item of {plan.settings.wikidata} has a page on {plan.database}. "
            "Check --language, or leave --wikidata out."
        )

    def stored(*columns: str) -> Iterator[tuple[Any, ...]]:
        for source in plan.tasks["items"]:
            for rows in workspace.tables(task_file(source, "items"), list(columns)):
                yield from zip(*rows.to_pydict().values(), strict=True)

    graph = ClassGraph((one, up) for one, above in stored("id", "superclasses") for up in above)

    def typed() -> Iterator[tuple[str, tuple[str, ...]]]:
        for number, title, *lists in stored(*Item._fields):
            if title and (types := graph.types(Item(number, title, *map(tuple, lists)))):
                yield title, types

    with TemporaryDirectory(dir=worker.scratch()) as folder:
        table = Path(folder, WIKIDATA_TABLE)
        record = write_type_facts(worker, task, written(table, typed()), rank=len(plan.tables))
        storage.copy(str(table), workspace.name(task_file(task, "table")))
    record["counts"] = {"typed_items": record.pop("titles")}
    workspace.complete(task, [task_file(task, "facts"), task_file(task, "table")], record)
