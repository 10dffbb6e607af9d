"""All that the runners know of a job, be it building a corpus or tagging documents."""

import gc
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Protocol

from entitype.common.memory import collect_rarely
from entitype.pipeline.job.plan import Task
from entitype.pipeline.job.runners.failures import reporting_failures
from entitype.pipeline.job.workspace import Workspace
from entitype.pipeline.storage import quiet_beam_import


class Work(Protocol):
    """A job. It is pickled, and sent to every worker."""

    @property
    def workspace(self) -> Workspace: ...

    @property
    def beam_args(self) -> tuple[str, ...]: ...

    @property
    def scratch_bytes(self) -> int:
        """The room that a worker needs on its own disk."""

    def title(self, task: Task) -> str:
        """The name of the task's step."""

    def start(self) -> Callable[[Task], None]:
        """Called on a worker. The function does a task, and completes it in the workspace."""

    def write_wheel(self, folder: Path) -> Path:
        """The package that workers install, where the runner starts them."""


class TaskRunner:
    """Does a job's tasks in one process. It starts the job when it is given its first task."""

    def __init__(self, job: Work) -> None:
        self._job, self._gc_thresholds = job, gc.get_threshold()

    def __call__(self, task: Task) -> None:
        run = self._run  # first, since it sets up the file systems
        with reporting_failures(self._job.workspace):
            run(task)

    def close(self) -> None:
        gc.set_threshold(*self._gc_thresholds)

    @cached_property
    def _run(self) -> Callable[[Task], None]:
        collect_rarely()
        if self._job.beam_args:  # a worker would not know where an hdfs:// is
            with quiet_beam_import():
                from apache_beam.io.filesystems import FileSystems
                from apache_beam.options.pipeline_options import PipelineOptions

            FileSystems.set_options(PipelineOptions(self._job.beam_args))
        return self._job.start()
