"""What the scale benchmarks share: a job of English Wikipedia's size, and a task's time in it."""

from collections.abc import Mapping, Sequence
from functools import partial

from benchmarks.harness import cpu_seconds
from entitype.pipeline.dump.header import Header
from entitype.pipeline.dump.sources import InputFile
from entitype.pipeline.job.context import Job, Worker
from entitype.pipeline.job.plan import CorpusPlan, OpenedDump
from entitype.pipeline.job.steps import WORK_OF
from entitype.pipeline.job.workspace import Workspace
from entitype.pipeline.records import Site
from entitype.pipeline.settings import CorpusSettings

XML_BYTES, DUMP_BYTES, WIKIDATA_BYTES, SPLIT_BYTES = 100e9, 27e9, 100e9, 32 << 20
LIMIT_MINUTES = 15


def plan_at(scale: float, tables: Sequence[tuple[str, str]] = ()) -> CorpusPlan:
    """Its dumps do not exist. Their splits have the real size, and are fewer."""
    dump, items = (
        InputFile("synthetic", round(size * scale), "synthetic", "bzip2")
        for size in (DUMP_BYTES, WIKIDATA_BYTES)
    )
    return CorpusPlan(
        settings=CorpusSettings(split_bytes=SPLIT_BYTES),
        site=Site(),
        dumps=[OpenedDump(dump, Header(None, None, (), "page"))],
        tables=tables,
        table_bytes=0,
        wikidata=[items],
        code=dict.fromkeys(WORK_OF, ""),
    )


def worker_at(folder: str, scale: float, tables: Sequence[tuple[str, str]] = ()) -> Worker:
    return Worker(Job(plan_at(scale, tables), Workspace(folder), on_one_machine=True))


def tasks_of(product: str) -> int:
    return len(plan_at(1, [("", "")]).tasks[product])


def run_tasks(worker: Worker, product: str, most: int | None = None) -> dict[str, float]:
    tasks = worker.plan.tasks[product]
    seconds = [cpu_seconds(partial(WORK_OF[product], worker, task)) for task in tasks[:most]]
    return {"tasks": len(tasks), "longest_cpu_seconds": max(seconds)}


def projected(measured: Mapping[str, Mapping[str, float]], scale: float) -> dict[str, float]:
    """Each product's longest task, grown by as much as its share of the work would grow."""
    return {
        product: one["longest_cpu_seconds"] * one["tasks"] / scale / tasks_of(product)
        for product, one in measured.items()
    }


def longest_tasks(seconds: Mapping[str, float]) -> dict[str, dict[str, str]]:
    """As a part of a report."""

    def judged(seconds: float) -> str:
        verdict = "met" if seconds <= 60 * LIMIT_MINUTES else "MISSED"
        return f"{seconds:,.1f} CPU seconds (limit {LIMIT_MINUTES} minutes: {verdict})"

    return {"longest_task_for_english": {name: judged(one) for name, one in seconds.items()}}
