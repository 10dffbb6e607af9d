"""Steps of tasks on this machine, with no port open.

Each worker runs its share of a step as a Beam pipeline inside its own process. Beam's own
`multi_processing` mode would listen on every interface, without authentication.
"""

import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from entitype.pipeline.job.plan import Task
from entitype.pipeline.job.runners.failures import recovering_failures
from entitype.pipeline.job.runners.processes import in_order, started
from entitype.pipeline.job.runners.work import Work


def run_locally(job: Work, steps: Sequence[list[Task]], workers: int | None) -> None:
    """By default there is a worker for each processor. A lone one is this process itself."""
    usable = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else ()
    count = min(max(map(len, steps)), workers or len(usable) or os.cpu_count() or 1)
    if count == 1:
        return _run_here(job, steps)
    with TemporaryDirectory() as queues, started(count) as pipes:
        for number, tasks in enumerate(steps):
            share = partial(_run_here, job, [tasks], Path(queues, str(number)))
            list(in_order(pipes, [share] * min(count, len(tasks))))
    return None


@contextmanager
def quiet_beam_import() -> Iterator[None]:
    """Importing Beam warns of cloud clients that are not needed."""
    disabled = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        yield
    finally:
        logging.disable(disabled)


def _run_here(job: Work, steps: Sequence[list[Task]], queue: Path | None = None) -> None:
    """With a `queue`, this is one of several workers, and `steps` is the one that they share."""
    with quiet_beam_import():
        import apache_beam as beam
        from apache_beam.options.pipeline_options import PipelineOptions

        from entitype.pipeline.job.transforms import RunShare, RunSteps

    # FnApiRunner logs each failure with several tracebacks before it raises it.
    logging.getLogger("apache_beam.runners").setLevel(logging.CRITICAL + 1)
    options = PipelineOptions(job.beam_args, direct_num_workers=1, direct_running_mode="in_memory")
    with recovering_failures():
        pipeline = beam.Pipeline("FnApiRunner", options)
        pipeline | (RunShare(job, steps[0], queue) if queue else RunSteps(job, steps))
        pipeline.run().wait_until_finish()
