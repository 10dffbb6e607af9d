"""The job as Beam transforms: steps of tasks, each begun once the one before has ended.

Only tasks pass between the transforms. They meet through files, so article text never enters a
shuffle. The graph is a single chain with no metrics, side outputs or second sink, because Dask's
runner gets those wrong.
"""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any

import apache_beam as beam

from entitype.pipeline.job.plan import Task
from entitype.pipeline.job.runners.work import Work

_FINISHED = 0, None


class RunTask(beam.DoFn):
    """Runs a numbered task. All results have one key, by which the next step waits for them."""

    @abstractmethod
    def run(self, task: Task) -> None: ...

    def process(self, numbered: Any) -> Iterator[Any]:
        for task in numbered[1]:
            self.run(task)
        yield _FINISHED


class RunSteps(beam.PTransform):  # type: ignore[type-arg]
    """Runs the steps in turn. Dask makes no more partitions than the graph has `seeds`."""

    def __init__(
        self, job: Work, steps: Sequence[list[Task]], run_task: RunTask, seeds: int = 1
    ) -> None:
        super().__init__()
        self.job, self.steps, self.run_task, self.seeds = job, steps, run_task, seeds

    def expand(self, begin: Any) -> Any:
        finished = begin | "Start" >> beam.Create([_FINISHED] * self.seeds, reshuffle=False)
        for tasks in self.steps:
            finished |= self.job.title(tasks[0]) >> RunStep(tasks, self.run_task)
        return finished


class RunStep(beam.PTransform):  # type: ignore[type-arg]
    """Waits for all of its input, and then runs `tasks` side by side.

    Grouping the tasks by their numbers is a `Reshuffle` whose keys never clash.
    """

    def __init__(self, tasks: list[Task], run_task: RunTask) -> None:
        super().__init__()
        self.tasks, self.run_task = tasks, run_task

    def expand(self, earlier: Any) -> Any:
        return (
            earlier
            | "Wait for all" >> beam.GroupByKey()
            | "List tasks" >> beam.FlatMap(lambda _, tasks: enumerate(tasks), self.tasks)
            | "Spread" >> beam.GroupByKey()
            | "Run tasks" >> beam.ParDo(self.run_task)
        )
