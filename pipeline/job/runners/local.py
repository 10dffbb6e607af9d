"""Steps of tasks on this machine, with no port open.

Each worker runs its share of the steps as a Beam pipeline inside its own process. Beam's own
`multi_processing` mode would listen on every interface, without authentication.
"""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from entitype.common.machine import processors
from entitype.pipeline.job.plan import Task
from entitype.pipeline.job.runners.failures import recovering_failures
from entitype.pipeline.job.runners.processes import BEAM, in_order, started
from entitype.pipeline.job.runners.queue import Queue
from entitype.pipeline.job.runners.work import Work


def run_locally(job: Work, steps: Sequence[list[Task]], workers: int | None) -> None:
    """By default there is a worker for each processor. A lone one is this process itself."""
    count = min(max(map(len, steps)), workers or processors())
    with TemporaryDirectory() as folder:
        share = partial(_run_share, job, Queue(steps, Path(folder)))
        if count == 1:
            share()
        else:
            with started(count, BEAM) as pipes:
                list(in_order(pipes, [share] * count))


@contextmanager
def quiet_beam_import() -> Iterator[None]:
    """Importing Beam warns of cloud clients that are not needed."""
    disabled = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        yield
    finally:
        logging.disable(disabled)


def _run_share(job: Work, queue: Queue) -> None:
    with quiet_beam_import():
        import apache_beam as beam
        from apache_beam.options.pipeline_options import PipelineOptions

        from entitype.pipeline.job.transforms import RunShare

    # FnApiRunner logs each failure with several tracebacks before it raises it.
    logging.getLogger("apache_beam.runners").setLevel(logging.CRITICAL + 1)
    options = PipelineOptions(job.beam_args, direct_num_workers=1, direct_running_mode="in_memory")
    with recovering_failures():
        pipeline = beam.Pipeline("FnApiRunner", options)
        pipeline | RunShare(job, queue)
        pipeline.run().wait_until_finish()
