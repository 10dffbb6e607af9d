"""Running a job's unfinished tasks, on the runner that the user chose."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from entitype.common.errors import EntitypeError
from entitype.common.progress import note
from entitype.pipeline import storage
from entitype.pipeline.job.plan import Task
from entitype.pipeline.job.runners.watch import watching
from entitype.pipeline.job.runners.work import Work
from entitype.pipeline.job.workspace import REFUSAL_FILE, task_file

if TYPE_CHECKING:
    from entitype.pipeline.job.runners.cluster import Runner


def choose_runner(beam_args: Sequence[str]) -> "Runner | None":
    """None, which means this machine, if there are no options. Beam is then imported later."""
    if not beam_args:
        return None
    with storage.quiet_beam_import():
        from entitype.pipeline.job.runners.cluster import Runner

    return Runner(beam_args)


def run_steps(
    job: Work,
    steps: Sequence[list[Task]],
    runner: "Runner | None",
    workers: int | None,
    share: tuple[int, int] | None = None,
) -> None:
    """With `share` = (i, n), only every nth part of each product, from the ith.

    A share therefore has the same parts in every step, and may read what it wrote in the last.
    """
    workspace, (index, count) = job.workspace, share or (0, 1)
    mine = [[task for task in tasks if task.part % count == index] for tasks in steps]
    pending = [tasks for tasks in map(workspace.pending, mine) if tasks]
    every = [task for tasks in pending for task in tasks]
    if kept := sum(map(len, mine)) - len(every):
        note(f"Keeping {kept:,} finished tasks; {len(every):,} are left.")
    if not pending:
        return
    storage.delete(workspace.name(REFUSAL_FILE))  # its cause may have been fixed
    for stale in every:
        storage.delete(workspace.name(task_file(stale, "json")))
    with watching(job, pending):
        if runner and not runner.is_local:
            runner.run(job, pending)
        else:
            with storage.quiet_beam_import():
                from entitype.pipeline.job.runners.local import run_locally

            run_locally(job, pending, workers or (runner.workers if runner else None))
    if missing := workspace.pending(every):
        raise EntitypeError(
            f"The runner ended, but {len(missing)} tasks left nothing in {workspace.out}. "
            "Every worker must see that folder under the same name."
        )
