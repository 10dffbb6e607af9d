"""Running steps of tasks on this machine, with no port open.

Beam runs the same graph as on a cluster, on threads of this process, and each thread hands its
tasks to a pool of processes. Beam's own `multi_processing` mode would listen on every interface,
without authentication.
"""

import logging
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager

import apache_beam as beam
from apache_beam.options.pipeline_options import PipelineOptions

from entitype.common.machine import processors
from entitype.common.workers import worker_pool
from entitype.pipeline.job.plan import Task
from entitype.pipeline.job.runners.failures import recovering_failures, reporting_failures
from entitype.pipeline.job.runners.work import TaskRunner, Work
from entitype.pipeline.job.transforms import RunSteps, RunTask

# Beam deals the tasks to its threads beforehand. Spare threads keep every worker busy to the end.
_THREADS_A_WORKER = 3
_REMEDY = "Run the same command again, with fewer --workers if so. Finished tasks are kept."

# Beam pickles a DoFn even to run it in this process, and a pool cannot be pickled.
_functions: dict[int, Callable[[Task], None]] = {}


def run_locally(job: Work, steps: Sequence[list[Task]], workers: int | None) -> None:
    """By default there is a worker for each processor. A single worker is this process itself."""
    count = min(max(map(len, steps)), workers or processors())
    with closing(TaskRunner(job)) as run:
        if count == 1:
            _run_graph(job, steps, run, 1)
        else:
            with worker_pool(count, run, remedy=_REMEDY, wait=False) as pool:
                _run_graph(job, steps, lambda task: pool.submit(task).result(), count)


def _run_graph(
    job: Work, steps: Sequence[list[Task]], run: Callable[[Task], None], workers: int
) -> None:
    """No task starts after one has failed, and the first failure is the one that is raised."""
    free_workers, failures = threading.Semaphore(workers), list[Exception]()

    def run_unless_failed(task: Task) -> None:
        with free_workers:
            if failures:
                raise failures[0]
            try:
                with reporting_failures(job.workspace):
                    run(task)
            except Exception as error:
                failures.append(error)
                raise

    # FnApiRunner logs each failure with several tracebacks before it raises it.
    logging.getLogger("apache_beam.runners").setLevel(logging.CRITICAL + 1)
    threads = 1 if workers == 1 else _THREADS_A_WORKER * workers
    options = PipelineOptions(
        job.beam_args,
        direct_num_workers=threads,
        direct_running_mode="in_memory",
        pipeline_type_check=False,
    )
    with recovering_failures(), _calling(run_unless_failed) as run_task:
        pipeline = beam.Pipeline("FnApiRunner", options)
        pipeline | RunSteps(job, steps, run_task)
        try:
            pipeline.run().wait_until_finish()
        except Exception:
            if failures:
                raise failures[0] from failures[0].__cause__
            raise


class _Call(RunTask):
    def __init__(self, key: int) -> None:
        self.key = key

    def run(self, task: Task) -> None:
        _functions[self.key](task)


@contextmanager
def _calling(function: Callable[[Task], None]) -> Iterator[RunTask]:
    _functions[id(function)] = function
    try:
        yield _Call(id(function))
    finally:
        del _functions[id(function)]
