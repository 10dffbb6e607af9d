"""Turns Wikidata's items into types and open labels for the catalog, a type table, and ids."""

from array import array
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from entitype.common.errors import InputError
from entitype.pipeline import storage
from entitype.pipeline.catalog.facts import FACTS, FACTS_PER_BATCH, Facts
from entitype.pipeline.catalog.format import key_of
from entitype.pipeline.job.context import Worker
from entitype.pipeline.job.plan import Task
from entitype.pipeline.job.ranges import write_arrays
from entitype.pipeline.job.tasks.type_tables import write_type_facts
from entitype.pipeline.job.workspace import FAST_COMPRESSION, WIKIDATA_TABLE, task_file
from entitype.pipeline.open_labels.wikidata import ClassLabels
from entitype.pipeline.types.type_tables import write_through
from entitype.pipeline.types.wikidata import ClassGraph, WikidataItem


def type_items(worker: Worker, task: Task) -> None:
    """Type every item that has a page. Only the subclass graph is held in memory."""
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

    def with_pages() -> Iterator[tuple[str, WikidataItem]]:
        for number, title, classes, occupations, above, _ in stored(*WikidataItem._fields):
            if title:
                yield (
                    title,
                    WikidataItem(number, title, tuple(classes), tuple(occupations), tuple(above)),
                )

    used = set[int]()
    for title, classes, occupations in stored("title", "classes", "occupations"):
        used.update(classes + occupations if title else ())
    names = ((one, label) for one, label in stored("id", "label") if label and one in used)
    labels, wiki = ClassLabels(names, plan.wiki().language), plan.wiki()
    keys, ids = array("Q"), array("I")

    def typed() -> Iterator[tuple[str, tuple[str, ...]]]:
        """Yield each title with its types, writing open labels and collecting ids on the way."""
        facts = Facts()
        with workspace.table_writer(task_file(task, "labels"), FACTS, **FAST_COMPRESSION) as writer:
            for title, item in with_pages():
                if normalised := wiki.normalise(title):
                    facts.add_open_labels(normalised, labels.of_item(item), len(plan.tables))
                    keys.append(key_of(normalised))
                    ids.append(item.id)
                if len(facts) >= FACTS_PER_BATCH:
                    writer.write_table(facts.take())
                if types := graph.types(item):
                    yield title, types
            writer.write_table(facts.take())

    with TemporaryDirectory(dir=worker.scratch()) as folder:
        table = Path(folder, WIKIDATA_TABLE)
        record = write_type_facts(
            worker, task, write_through(table, typed()), rank=len(plan.tables)
        )
        storage.copy(str(table), workspace.name(task_file(task, "table")))
    record["counts"] = {"typed_items": record.pop("titles")}
    write_arrays(worker, task, {"keys": np.asarray(keys), "ids": np.asarray(ids)}, "ids")
    files = [task_file(task, kind) for kind in ("facts", "labels", "table", "ids")]
    workspace.complete(task, files, record)
