"""The job as Beam transforms: steps of tasks, each begun once the one before has ended.

Tasks and their results pass between the transforms. Article text does not, so it never enters a
shuffle: tasks meet through files. The graph is a single chain with no metrics, side outputs or
second sink, because Dask's runner gets those wrong.
"""

import gc
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import apache_beam as beam
from apache_beam.io.filesystems import FileSystems
from apache_beam.options.pipeline_options import PipelineOptions
from apache_beam.pvalue import PCollection

from entitype.common.memory import collect_rarely
from entitype.pipeline.job.plan import Task
from entitype.pipeline.job.runners.failures import reporting_failures
from entitype.pipeline.job.runners.queue import Queue
from entitype.pipeline.job.runners.work import Work


class TaskResult(NamedTuple):
    """A finished task, and the size of each file that it wrote."""

    task: Task
    files: dict[str, int]


class RunSteps(beam.PTransform):  # type: ignore[type-arg]
    """Runs the steps in turn. Dask makes no more partitions than the graph has `seeds`."""

    def __init__(self, job: Work, steps: Sequence[list[Task]], seeds: int = 1) -> None:
        super().__init__()
        self.job, self.steps, self.seeds = job, steps, seeds

    def expand(self, begin: Any) -> PCollection[TaskResult]:
        results = begin | "Start" >> beam.Create([None] * self.seeds, reshuffle=False)
        for tasks in self.steps:
            results |= self.job.title(tasks[0]) >> RunStep(self.job, tasks)
        return results  # type: ignore[no-any-return]


class RunStep(beam.PTransform):  # type: ignore[type-arg]
    """Waits for all of its input, and then runs `tasks` side by side."""

    def __init__(self, job: Work, tasks: list[Task]) -> None:
        super().__init__()
        self.job, self.tasks = job, tasks

    def expand(self, earlier: Any) -> PCollection[TaskResult]:
        return (  # type: ignore[no-any-return]
            earlier
            | "Key alike" >> beam.WithKeys(0)
            | "Wait for all" >> beam.GroupByKey()
            | "List tasks" >> beam.FlatMap(lambda _, tasks: enumerate(tasks), self.tasks)
            | "Spread" >> Spread()
            | "Run tasks" >> beam.ParDo(RunTask(self.job))
        )


class RunShare(beam.PTransform):  # type: ignore[type-arg]
    """One local worker's part of all steps. Tasks differ in length, so it draws one at a time."""

    def __init__(self, job: Work, queue: Queue) -> None:
        super().__init__()
        self.job, self.queue = job, queue

    def expand(self, begin: Any) -> PCollection[TaskResult]:
        return (  # type: ignore[no-any-return]
            begin
            | "Start" >> beam.Impulse()
            | "Draw tasks" >> beam.FlatMap(lambda _, queue: queue.draw(), self.queue)
            | "Run tasks" >> beam.ParDo(RunTask(self.job))
            | "Strike them off" >> beam.Map(lambda done, queue: queue.end(done), self.queue)
        )


class Spread(beam.PTransform):  # type: ignore[type-arg]
    """Numbered items to the items, on any worker. It is `Reshuffle` with keys that never clash."""

    def expand(self, numbered: Any) -> Any:
        return numbered | beam.GroupByKey() | "Unnumber" >> beam.FlatMapTuple(lambda _, one: one)


class RunTask(beam.DoFn):
    def __init__(self, job: Work) -> None:
        self.job = job

    def setup(self) -> None:
        if self.job.beam_args:  # Dask's workers would not know where an hdfs:// is
            FileSystems.set_options(PipelineOptions(self.job.beam_args))
        self.do, self.thresholds = self.job.start(), gc.get_threshold()
        collect_rarely()

    def process(self, task: Task) -> Iterable[TaskResult]:
        with reporting_failures(self.job.workspace):
            self.do(task)
            result = TaskResult(task, self.job.workspace.record(task)["files"])
        yield result

    def teardown(self) -> None:
        gc.set_threshold(*self.thresholds)
