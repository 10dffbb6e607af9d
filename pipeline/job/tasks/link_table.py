"""Builds the link table in three steps.

Each split lists its names and their entities. Each range adds up the counts of its names, and
describes an equal share of the entities. One task joins the ranges.
"""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from entitype.common.array_files import write_joined
from entitype.common.arrays import find
from entitype.common.links.format import ARRAYS, LINK_TABLE, LINK_TABLE_FILES, LINK_TABLE_FOLDER
from entitype.common.links.table import Arrays
from entitype.pipeline.catalog import Catalog
from entitype.pipeline.job.context import Worker
from entitype.pipeline.job.plan import Task
from entitype.pipeline.job.ranges import read_arrays, read_range, write_arrays, write_ranges
from entitype.pipeline.job.tasks.catalog import open_catalog
from entitype.pipeline.job.workspace import task_file
from entitype.pipeline.links import candidates
from entitype.pipeline.links.entities import by_entity, families_of_words


def list_names(worker: Worker, task: Task) -> None:
    catalog, pages = worker.once(open_catalog), worker.plan.tasks["pages"]
    entities = np.arange(*_share(catalog, task.part, len(pages)))
    found = list(candidates.of_titles(catalog.titles(entities), entities))
    file = task_file(pages[task.part], "facts")
    for facts in worker.workspace.tables(file, ["role", "key", "text", "number"]):
        found += candidates.of_facts(facts, catalog)
    written = write_ranges(worker, task, candidates.CANDIDATES, [pa.concat_tables(found)])
    worker.workspace.complete(task, [written], {})


def merge_range(worker: Worker, task: Task) -> None:
    catalog = worker.once(open_catalog)
    rows = pa.concat_tables(read_range(worker, task.part, "link-names"))
    arrays = candidates.by_name(rows, catalog)
    arrays |= by_entity(catalog, *_share(catalog, task.part, worker.plan.ranges))
    worker.workspace.complete(task, [write_arrays(worker, task, arrays)], {})


def join_link_table(worker: Worker, task: Task) -> None:
    plan, catalog = worker.plan, open_catalog(worker)

    def parts() -> Iterator[Arrays]:
        yield from (read_arrays(worker, one) for one in plan.tasks["link-ranges"])
        yield {"wikidata_ids": _wikidata_ids(worker, catalog)}

    with worker.building(task, LINK_TABLE_FOLDER, LINK_TABLE_FILES) as (folder, _):
        manifest = {
            "language": plan.wiki().language,
            "host": plan.site.host,
            "families": families_of_words(catalog.labels),
            "lengths": write_joined(parts(), ARRAYS, folder),
        }
        LINK_TABLE.write(folder, manifest)


def _share(catalog: Catalog, part: int, parts: int) -> tuple[int, int]:
    return len(catalog) * part // parts, len(catalog) * (part + 1) // parts


def _wikidata_ids(worker: Worker, catalog: Catalog) -> NDArray[np.uint32]:
    """Return each entity's Wikidata id, or 0.

    Redirects are not followed: an item whose page is a redirect differs from that page's target.
    """
    ids = np.zeros(len(catalog), np.uint32)
    for source in worker.plan.tasks["wikidata"]:
        items = read_arrays(worker, source, "ids")
        entities, is_entity = find(catalog.keys_of(np.arange(len(catalog))), items["keys"])
        ids[entities[is_entity]] = items["ids"][is_entity]
    return ids
