"""Copies a task's files to each node, since memory-mapping over a network is slow and fragile."""

import fcntl
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from entitype.common.cache import cached
from entitype.common.manifest import Format
from entitype.pipeline import storage
from entitype.pipeline.catalog.format import CATALOG
from entitype.pipeline.job.context import Worker
from entitype.pipeline.job.plan import Task
from entitype.pipeline.job.workspace import Record, task_file

_UNUSED_COPY_SECONDS = 24 * 3600


@contextmanager
def local_folder(worker: Worker, task: Task, kind: str, files: tuple[str, ...]) -> Iterator[Path]:
    """Yield a task's folder on this node's own disk. The task's record needs a `fingerprint`."""
    stored = worker.workspace.name(task_file(task, kind))
    if worker.on_one_machine and storage.is_local(stored) and not worker.plan.settings.scratch:
        yield Path(stored)
        return

    def fill(folder: Path) -> Record:
        for file in files:
            storage.copy(f"{stored}/{file}", str(folder / file))
        return {}

    copies = worker.scratch() / f"entitype-{kind}s-{os.getuid()}"
    copies.mkdir(mode=0o700, exist_ok=True)
    copy = copies / worker.workspace.record(task)["fingerprint"]
    form = Format(f"{kind}-copy", 1, CATALOG.made_by, file_name="copy.json", checked=files)
    with (copies / ".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # sound here: the disk is this node's own
        cached(copy, form, fill)
        os.utime(copy)
        for other in copies.glob("[!.]*"):
            if other.stat().st_mtime < time.time() - _UNUSED_COPY_SECONDS:
                shutil.rmtree(other)
        yield copy
