"""Choosing a runner from Beam's options, and running steps of tasks on a cluster's."""

import io
import math
from collections.abc import Sequence
from contextlib import redirect_stderr
from itertools import pairwise
from pathlib import Path
from pkgutil import resolve_name
from tempfile import TemporaryDirectory
from typing import Any

import apache_beam as beam
from apache_beam.io.filesystems import FileSystems
from apache_beam.options.pipeline_options import PipelineOptions, StandardOptions

from entitype.common.errors import EntitypeError, InputError
from entitype.pipeline.job.plan import Task
from entitype.pipeline.job.runners.failures import recovering_failures
from entitype.pipeline.job.runners.work import TaskRunner, Work
from entitype.pipeline.job.transforms import RunSteps, RunTask

# DirectRunner would try to download Prism, and fall back on FnApiRunner without a word.
_LOCAL_NAMES = ("fnapi", "direct")
_DASK = "apache_beam.runners.dask.dask_runner.DaskRunner"
_MOST_DASK_PARTITIONS = 256

_DATAFLOW_DISK_GB = 30  # its whole default disk, which its image shares


class Runner:
    """Beam's options, checked before any work starts."""

    def __init__(self, arguments: Sequence[str]) -> None:
        self.arguments = tuple(arguments)
        named = _parse(arguments).get("runner") or "FnApiRunner"
        self._name = _short(named)
        self.is_local, self._is_dask = self._name in _LOCAL_NAMES, self._name == "dask"
        known = {_short(path): path for path in (*StandardOptions.ALL_KNOWN_RUNNERS, _DASK)}
        try:
            self._remote = None if self.is_local else resolve_name(known.get(self._name, named))()
        except (ImportError, ValueError, AttributeError) as error:
            names = ", ".join(StandardOptions.KNOWN_RUNNER_NAMES)
            remedy = "Install entitype[dask]." if self._is_dask else f"Beam's own are {names}."
            raise InputError(f"The runner {named} is not available: {error}. {remedy}") from None
        self._given = _parse(arguments)  # again, since a runner brings options of its own
        self._check_each(named)
        self.workers: int | None = self._given.get("direct_num_workers")
        FileSystems.set_options(PipelineOptions(list(arguments)))

    def run(self, job: Work, steps: list[list[Task]]) -> None:
        width = max(map(len, steps))
        with TemporaryDirectory() as folder, recovering_failures():
            pipeline = beam.Pipeline(self._remote, self.options(job, width, Path(folder)))
            pipeline | RunSteps(job, steps, _RunOnWorker(job), seeds=width if self._is_dask else 1)
            try:
                result: Any = pipeline.run()
            except OSError as error:
                if not self._is_dask:
                    raise
                raise EntitypeError(f"The Dask scheduler could not be reached: {error}") from None
            try:
                result.wait_until_finish()
            finally:
                if self._is_dask:
                    result.client.close()

    def options(self, job: Work, width: int, folder: Path) -> PipelineOptions:
        """The user's options, with our defaults added. The workers' wheel goes in `folder`."""
        given, added = self._given.keys(), []
        if self._is_dask:
            if not given & {"npartitions", "partition_size"}:
                added.append(f"--dask_npartitions={min(width, _MOST_DASK_PARTITIONS)}")
        elif not given & {"sdk_container_image", "setup_file", "extra_packages"}:
            added.append(f"--extra_package={job.write_wheel(folder)}")
        if self._name == "dataflow" and "disk_size_gb" not in given:
            added.append(f"--disk_size_gb={_DATAFLOW_DISK_GB + math.ceil(job.scratch_bytes / 1e9)}")
        return PipelineOptions([*self.arguments, *added])

    def _check_each(self, runner: str) -> None:
        """Beam passes over an unknown option, and keeps only a repeated one's last value."""
        starts = [at for at, word in enumerate(self.arguments) if word.startswith("-")]
        defaults = PipelineOptions([]).get_all_options()
        for start, end in pairwise([*starts, len(self.arguments)]):
            flag, alone = self.arguments[start], _parse(self.arguments[start:end])
            # Other runners have options that only their job server knows.
            if (self.is_local or self._is_dask) and (
                alone.keys() - defaults.keys() or flag[1:2] != "-"
            ):
                raise InputError(
                    f"{flag} is no option of entitype or of Beam's {runner}. See --help."
                )
            if any(
                v != self._given.get(k) and not isinstance(v, list | dict) for k, v in alone.items()
            ):
                name = flag.partition("=")[0]
                raise InputError(f"{name} takes one value, and is repeated. Give it once.")


class _RunOnWorker(RunTask):
    def __init__(self, job: Work) -> None:
        self.job = job

    def setup(self) -> None:
        self.runner = TaskRunner(self.job)

    def run(self, task: Task) -> None:
        self.runner(task)

    def teardown(self) -> None:
        self.runner.close()


def _short(runner: str) -> str:
    return runner.rpartition(".")[2].lower().removesuffix("runner")


def _parse(arguments: Sequence[str]) -> dict[str, Any]:
    """The options that are given, known or not. Beam's parser prints its complaint, and exits."""
    try:
        with redirect_stderr(io.StringIO()) as printed:
            options = PipelineOptions(list(arguments))
            return options.get_all_options(drop_default=True, retain_unknown_options=True)
    except SystemExit:
        complaint = printed.getvalue().rpartition("error: ")[2].strip()
        raise InputError(f"Wrong Beam option: {complaint}.") from None
