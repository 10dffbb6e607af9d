"""Running steps of tasks on this machine, with no port open.

Beam runs a cluster's graph in this process, and hands each bundle of tasks to a pool of processes.
Its own `multi_processing` mode would listen on every interface, without authentication.
"""

import logging
from collections.abc import Callable, Sequence
from concurrent.futures import as_completed
from contextlib import closing
from functools import partial

import apache_beam as beam
from apache_beam.options.pipeline_options import PipelineOptions

from entitype.common.machine import processors
from entitype.common.workers import WorkerPool, worker_pool
from entitype.pipeline.job.plan import Task
from entitype.pipeline.job.runners.failures import recovering_failures
from entitype.pipeline.job.runners.work import TaskRunner, Work
from entitype.pipeline.job.transforms import RunSteps, RunTask

_REMEDY = "Run the same command again, with fewer --workers if so. Finished tasks are kept."

# Beam pickles a DoFn even to run it in this process, and a pool cannot be pickled.
_bundle_runners: dict[int, Callable[[list[Task]], None]] = {}


def run_locally(job: Work, steps: Sequence[list[Task]], workers: int | None) -> None:
    """By default there is a worker for each processor. A single worker is this process itself."""
    count = min(max(map(len, steps)), workers or processors())
    with closing(TaskRunner(job)) as runner:
        if count == 1:
            _run_graph(job, steps, partial(_run_here, runner))
        else:
            with worker_pool(count, runner, remedy=_REMEDY) as pool:
                _run_graph(job, steps, partial(_run_in_pool, pool))


def _run_here(runner: TaskRunner, tasks: list[Task]) -> None:
    for task in tasks:
        runner(task)


def _run_in_pool(pool: WorkerPool[None], tasks: list[Task]) -> None:
    for finished in as_completed([pool.submit(task) for task in tasks]):
        finished.result()


def _run_graph(
    job: Work, steps: Sequence[list[Task]], run_bundle: Callable[[list[Task]], None]
) -> None:
    # FnApiRunner logs each failure with several tracebacks before it raises it.
    logging.getLogger("apache_beam.runners").setLevel(logging.CRITICAL + 1)
    options = PipelineOptions(job.beam_args, direct_num_workers=1, direct_running_mode="in_memory")
    _bundle_runners[key := id(run_bundle)] = run_bundle
    try:
        with recovering_failures():
            pipeline = beam.Pipeline("FnApiRunner", options)
            pipeline | RunSteps(job, steps, _RunByBundle(key))
            pipeline.run().wait_until_finish()
    finally:
        del _bundle_runners[key]


class _RunByBundle(RunTask):
    def __init__(self, key: int) -> None:
        self.key = key

    def start_bundle(self) -> None:
        self.tasks: list[Task] = []

    def run(self, task: Task) -> None:
        self.tasks.append(task)

    def finish_bundle(self) -> None:
        _bundle_runners[self.key](self.tasks)
