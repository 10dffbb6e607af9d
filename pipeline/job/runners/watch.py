"""Progress on any runner, read from the records that tasks leave."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from entitype.common.progress import note, progress
from entitype.pipeline import storage
from entitype.pipeline.job.plan import Task
from entitype.pipeline.job.runners.work import Work
from entitype.pipeline.job.workspace import WORK

_SECONDS_PER_TASK = 0.005  # between two looks, since listing a large folder is slow
_LEAST_SECONDS, _SECONDS_IF_REMOTE = 0.25, 10.0


@contextmanager
def watching(job: Work, steps: list[list[Task]]) -> Iterator[None]:
    """From a thread, since runners that start a job server must be called on the main one."""
    ended = threading.Event()

    watcher = threading.Thread(target=_watch, args=(job, steps, ended), daemon=True)
    watcher.start()
    try:
        yield
    finally:
        ended.set()
        watcher.join()


def _watch(job: Work, steps: list[list[Task]], ended: threading.Event) -> None:
    workspace = job.workspace
    for tasks in steps:
        title = job.title(tasks[0])
        records = {f"{task.stamp}.json" for task in tasks}
        folders = {workspace.name(f"{WORK}/{task.product}") for task in tasks}
        local = storage.is_local(workspace.out)
        pause = max(_SECONDS_PER_TASK * len(tasks), _LEAST_SECONDS) if local else _SECONDS_IF_REMOTE
        note(f"{title} ({len(tasks):,} to do)")
        with progress(title, len(tasks)) as advance:
            done = 0
            while True:
                is_last_look = ended.is_set()
                with suppress(OSError):  # a file server may be away for a moment
                    found = sum(len(records & storage.sizes(folder).keys()) for folder in folders)
                    advance(found - done)
                    done = found
                if done == len(tasks):
                    break
                if is_last_look:
                    return
                ended.wait(pause)
