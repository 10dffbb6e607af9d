"""What a worker is told about its job, and what it keeps from one task to the next."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar, cast

from entitype.common.files import atomic, draft_for
from entitype.pipeline import storage
from entitype.pipeline.job.plan import CorpusPlan, Task
from entitype.pipeline.job.workspace import Record, Workspace, task_file

T = TypeVar("T")


@dataclass(frozen=True)
class Job:
    """`on_one_machine` says that no other node reads or writes the workspace."""

    plan: CorpusPlan
    workspace: Workspace
    on_one_machine: bool
    beam_args: tuple[str, ...] = ()


class Worker:
    def __init__(self, job: Job) -> None:
        self.plan, self.workspace, self.on_one_machine = job.plan, job.workspace, job.on_one_machine
        self._loaded: dict[object, Any] = {}

    def once(self, load: Callable[["Worker"], T]) -> T:
        """Return `load(self)`, computed at first use and then cached.

        Loading must be lazy, since some runners set a step up before the one before has ended.
        """
        if load not in self._loaded:
            self._loaded[load] = load(self)
        return cast(T, self._loaded[load])

    def scratch(self) -> Path:
        """A folder on this node's own disk."""
        folder = Path(self.plan.settings.scratch or tempfile.gettempdir())
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    @contextmanager
    def building(
        self, task: Task, kind: str, files: Sequence[str]
    ) -> Iterator[tuple[Path, Record]]:
        """Yield a local folder and a record to fill, then store `files` and complete the task."""
        workspace, stored = self.workspace, task_file(task, kind)
        is_local = storage.is_local(workspace.out)
        place = Path(workspace.name(stored)) if is_local else self.scratch() / kind
        record: Record = {}
        with draft_for(place.with_suffix(".spill")) as folder:
            folder.mkdir(mode=0o700)
            yield folder, record
            for file in files:
                if is_local:
                    with atomic(place / file) as draft:
                        (folder / file).replace(draft)
                else:
                    storage.copy(str(folder / file), workspace.name(f"{stored}/{file}"))
        workspace.complete(task, [f"{stored}/{file}" for file in files], record)
