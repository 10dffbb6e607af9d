"""All that the runners know of a job, be it building a corpus or tagging documents."""

from collections.abc import Callable
from pathlib import Path
from typing import Protocol

from entitype.pipeline.job.plan import Task
from entitype.pipeline.job.workspace import Workspace


class Work(Protocol):
    """It is pickled, and sent to every worker."""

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
