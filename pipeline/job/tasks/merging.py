"""Merges all tasks' facts into one catalog, in five steps.

One task resolves the redirects. Each source's facts are then sorted into ranges of keys. Each range
merges its entities, and after that its names and links. One task joins the ranges.
"""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa

from entitype.pipeline.catalog import Catalog, merge
from entitype.pipeline.catalog.facts import FACTS
from entitype.pipeline.catalog.format import CATALOG, as_stored
from entitype.pipeline.catalog.redirects import Keys, Redirects
from entitype.pipeline.job.context import Worker
from entitype.pipeline.job.plan import Task
from entitype.pipeline.job.ranges import read_arrays, read_range, write_arrays, write_ranges
from entitype.pipeline.job.tasks.catalog import CATALOG_FILES
from entitype.pipeline.job.workspace import CATALOG_FOLDER, TOP_N, Record, task_file

_FACTS_A_READ, _FEWEST_FACTS = 2500, 80_000


def gather_redirects(worker: Worker, task: Task) -> None:
    workspace = worker.workspace
    files = (task_file(source, "facts") for source in worker.plan.tasks["pages"])
    found = Redirects.gather(t for file in files for t in workspace.tables(file, Redirects.COLUMNS))
    file = write_arrays(worker, task, {"sources": found.sources, "targets": found.targets})
    workspace.complete(task, [file], {"repeated_articles": found.repeated_articles})


def sort_facts(worker: Worker, task: Task) -> None:
    redirects, source = worker.once(_redirects), worker.plan.fact_sources[task.part]
    rows = max(_FACTS_A_READ * worker.plan.ranges, _FEWEST_FACTS)
    kinds = ("facts", "labels") if source.product == "wikidata" else ("facts",)
    files = (task_file(source, kind) for kind in kinds)
    batches = _joined((table for file in files for table in worker.workspace.tables(file)), rows)
    followed = (merge.follow_redirects(batch, redirects) for batch in batches)
    worker.workspace.complete(task, [write_ranges(worker, task, FACTS, followed)], {})


def merge_entities(worker: Worker, task: Task) -> None:
    found = merge.merge_entities(pa.concat_tables(read_range(worker, task.part, "facts")))
    arrays = as_stored(found.arrays)
    files = [
        write_arrays(worker, task, {"keys": arrays.pop("keys")}, "keys"),
        write_arrays(worker, task, arrays),
        write_arrays(worker, task, found.links, "links"),
        write_ranges(worker, task, merge.NAMES, [found.names]),
    ]
    worker.workspace.complete(task, files, {"type_sets": found.type_sets})


def merge_links(worker: Worker, task: Task) -> None:
    keys, sizes = worker.once(_keys)
    links = read_arrays(worker, worker.plan.tasks["entities"][task.part], "links")
    arrays = merge.number_links(links, sizes[task.part], keys)
    arrays |= merge.merge_names(list(read_range(worker, task.part, "entities")), sizes)
    worker.workspace.complete(task, [write_arrays(worker, task, as_stored(arrays))], {})


def join_catalog(worker: Worker, task: Task) -> None:
    tasks = worker.plan.tasks
    parts = (
        (
            read_arrays(worker, one, "keys")
            | read_arrays(worker, one)
            | read_arrays(worker, links),
            worker.workspace.record(one)["type_sets"],
        )
        for one, links in zip(tasks["entities"], tasks["links"], strict=True)
    )
    with worker.building(task, CATALOG_FOLDER, CATALOG_FILES) as (folder, record):
        merge.join_ranges(parts, _redirects(worker), folder)
        record |= _describe(folder)


def _redirects(worker: Worker) -> Redirects:
    [task] = worker.plan.tasks["redirects"]
    repeated = worker.workspace.record(task)["repeated_articles"]
    return Redirects(**read_arrays(worker, task), repeated_articles=repeated)


def _keys(worker: Worker) -> tuple[Keys, list[int]]:
    """Return the keys of all entities, and the number of entities in each range."""
    parts = [read_arrays(worker, task, "keys")["keys"] for task in worker.plan.tasks["entities"]]
    return np.concatenate(parts), list(map(len, parts))


def _joined(batches: Iterable[pa.Table], rows: int) -> Iterator[pa.Table]:
    """Join batches up to `rows` rows or more, so that each range's share is worth a read."""
    held, size = [FACTS.empty_table()], 0
    for batch in batches:
        held.append(batch)
        if (size := size + len(batch)) >= rows:
            yield pa.concat_tables(held)
            held, size = held[:1], 0
    yield pa.concat_tables(held)


def _describe(folder: Path) -> Record:
    catalog = Catalog.open(folder)
    links = np.where(catalog.typed, 0, catalog.all_in_links).astype(np.int64)
    commonest = np.argsort(-links, kind="stable")[:TOP_N]
    return {
        "fingerprint": catalog.fingerprint,
        "labels": catalog.labels,
        "counts": CATALOG.read(folder)["counts"],
        "untyped_targets": {catalog.entity(i).title: int(links[i]) for i in commonest if links[i]},
    }
