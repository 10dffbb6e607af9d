"""The job's steps, in order. The tasks of one step are independent of each other."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from entitype.pipeline.job.context import Job, Worker
from entitype.pipeline.job.plan import CorpusPlan, Task
from entitype.pipeline.job.runners.wheel import write_worker_wheel
from entitype.pipeline.job.tasks.catalog import merge_catalog
from entitype.pipeline.job.tasks.items import extract_items
from entitype.pipeline.job.tasks.name_table import (
    count_names,
    count_plain_phrases,
    gather_phrases,
    merge_name_table,
)
from entitype.pipeline.job.tasks.pages import extract_pages
from entitype.pipeline.job.tasks.sample import choose_samples
from entitype.pipeline.job.tasks.shards import write_shards
from entitype.pipeline.job.tasks.tables import extract_table
from entitype.pipeline.job.tasks.titles import write_titles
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
    Step("catalog", "Typing Wikidata's items", {"wikidata": type_items}),
    Step("catalog", "Merging the catalog", {"sample": choose_samples, "catalog": merge_catalog}),
    Step("annotate", "Writing shards", {"titles": write_titles, "shards": write_shards}),
    Step("finish", "Counting names", {"names": count_names}),
    Step("finish", "Gathering phrases", {"phrases": gather_phrases}),
    Step("finish", "Counting plain phrases", {"plain": count_plain_phrases}),
    Step("finish", "Merging the name table", {"name-table": merge_name_table}),
)

WORK_OF = {product: function for step in STEPS for product, function in step.products.items()}


class CorpusJob(Job):
    """These steps as the runners' `Work`."""

    @property
    def scratch_bytes(self) -> int:
        """For English Wikipedia, a catalog and its spill are each as large as the packed dump."""
        return 2 * sum(source.size for source in self.plan.sources)

    def title(self, task: Task) -> str:
        return next(step.title for step in STEPS if task.product in step.products)

    def start(self) -> Callable[[Task], None]:
        worker = Worker(self)
        return lambda task: WORK_OF[task.product](worker, task)

    def write_wheel(self, folder: Path) -> Path:
        return write_worker_wheel(folder)
