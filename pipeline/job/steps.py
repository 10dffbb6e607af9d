"""The job's steps, in order. The tasks of one step are independent of each other."""

import gc
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from entitype.pipeline.job.context import Job, Worker
from entitype.pipeline.job.plan import CorpusPlan, Task
from entitype.pipeline.job.runners.wheel import write_worker_wheel
from entitype.pipeline.job.tasks import link_table, merging, name_table, terms
from entitype.pipeline.job.tasks.items import extract_items
from entitype.pipeline.job.tasks.open_labels import join_label_counts
from entitype.pipeline.job.tasks.pages import extract_pages
from entitype.pipeline.job.tasks.sample import choose_samples
from entitype.pipeline.job.tasks.shards import write_shards
from entitype.pipeline.job.tasks.titles import write_titles
from entitype.pipeline.job.tasks.type_tables import extract_table
from entitype.pipeline.job.tasks.wikidata import type_items


class Step(NamedTuple):
    phase: str
    title: str
    products: dict[str, Callable[[Worker, Task], None]]

    def tasks(self, plan: CorpusPlan) -> list[Task]:
        return [task for product in self.products for task in plan.tasks[product]]


STEPS = (
    Step(
        "extract",
        "Reading splits",
        {"tables": extract_table, "pages": extract_pages, "items": extract_items},
    ),
    Step(
        "catalog",
        "Resolving titles",
        {"wikidata": type_items, "redirects": merging.gather_redirects},
    ),
    Step("catalog", "Sorting facts", {"sample": choose_samples, "facts": merging.sort_facts}),
    Step("catalog", "Merging entities", {"entities": merging.merge_entities}),
    Step("catalog", "Merging links", {"links": merging.merge_links}),
    Step("catalog", "Joining the catalog", {"catalog": merging.join_catalog}),
    Step("catalog", "Proposing terms", {"candidates": terms.find_candidates}),
    Step("catalog", "Indexing terms", {"candidate-index": terms.index_candidates}),
    Step("catalog", "Counting terms", {"holders": terms.count_candidates}),
    Step("catalog", "Choosing terms", {"terms": terms.choose_terms}),
    Step("annotate", "Writing shards", {"titles": write_titles, "shards": write_shards}),
    Step(
        "annotate",
        "Counting names",
        {"names": name_table.count_names, "link-names": link_table.list_names},
    ),
    Step("gather", "Gathering phrases", {"phrases": name_table.gather_phrases}),
    Step("count", "Counting plain phrases", {"plain": name_table.count_plain_phrases}),
    Step(
        "finish",
        "Adding up the counts",
        {
            "counts": name_table.add_counts,
            "open-labels": join_label_counts,
            "link-ranges": link_table.merge_range,
        },
    ),
    Step(
        "finish",
        "Joining the tables",
        {"name-table": name_table.join_name_table, "link-table": link_table.join_link_table},
    ),
)

WORK_OF = {product: function for step in STEPS for product, function in step.products.items()}


class CorpusJob(Job):
    """A job that runs `STEPS`. It implements the runners' `Work` protocol."""

    @property
    def scratch_bytes(self) -> int:
        """Enough disk for a copy of the catalog, and for the folder in which it is joined."""
        return 2 * sum(source.size for source in self.plan.sources)

    def title(self, task: Task) -> str:
        return next(step.title for step in STEPS if task.product in step.products)

    def start(self) -> Callable[[Task], None]:
        workers: dict[str, Worker] = {}

        def do(task: Task) -> None:
            if (step := self.title(task)) not in workers:
                if workers:
                    workers.clear()
                    gc.collect(1)  # frees what the last step loaded; generation 2 is modules
                    pa.default_memory_pool().release_unused()
                workers[step] = Worker(self)
            WORK_OF[task.product](workers[step], task)

        return do

    def write_wheel(self, folder: Path) -> Path:
        return write_worker_wheel(folder)
