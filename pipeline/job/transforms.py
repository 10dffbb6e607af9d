"""The job as Beam transforms: steps of tasks, each begun once the one before has ended.

Only tasks pass between the transforms. They meet through files, so article text never enters a
shuffle. The graph is a single chain with no metrics, side outputs or second sink, because Dask's
runner gets those wrong.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import apache_beam as beam

from entitype.pipeline.job.plan import Task
from entitype.pipeline.job.runners.failures import reporting_failures
from entitype.pipeline.job.runners.work import TaskRunner, Work


class RunSteps(beam.PTransform):  # type: ignore[type-arg]
    """Runs the steps in turn. Dask makes no more partitions than the graph has `seeds`."""

    def __init__(
        self, job: Work, steps: Sequence[list[Task]], run_task: beam.DoFn, seeds: int = 1
    ) -> None:
        super().__init__()
        self.job, self.steps, self.run_task, self.seeds = job, steps, run_task, seeds

    def expand(self, begin: Any) -> Any:
        finished = begin | "Start" >> beam.Create([None] * self.seeds, reshuffle=False)
        for tasks in self.steps:
            finished |= self.job.title(tasks[0]) >> RunStep(tasks, self.run_task)
        return finished


class RunStep(beam.PTransform):  # type: ignore[type-arg]
    """Waits for all of its input, and then runs `tasks` side by side."""

    def __init__(self, tasks: list[Task], run_task: beam.DoFn) -> None:
        super().__init__()
        self.tasks, self.run_task = tasks, run_task

    def expand(self, earlier: Any) -> Any:
        return (
            earlier
            | "Key alike" >> beam.WithKeys(0)
            | "Wait for all" >> beam.GroupByKey()
            | "List tasks" >> beam.FlatMap(lambda _, tasks: enumerate(tasks), self.tasks)
            | "Spread" >> Spread()
            | "Run tasks" >> beam.ParDo(self.run_task)
        )


class Spread(beam.PTransform):  # type: ignore[type-arg]
    """Spreads numbered items over the workers. It is `Reshuffle` with keys that never clash."""

    def expand(self, numbered: Any) -> Any:
        return numbered | beam.GroupByKey() | "Unnumber" >> beam.FlatMapTuple(lambda _, one: one)


class RunTask(beam.DoFn):
    """Runs a task on a cluster's worker, and gives its stamp."""

    def __init__(self, job: Work) -> None:
        self.job = job

    def setup(self) -> None:
        self.run = TaskRunner(self.job)

    def process(self, task: Task) -> Iterator[str]:
        with reporting_failures(self.job.workspace):
            self.run(task)
        yield task.stamp

    def teardown(self) -> None:
        self.run.close()
