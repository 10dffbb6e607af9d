"""Choosing a runner from Beam's options, and running waves of tasks on it."""

import argparse
import logging
import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import apache_beam as beam
import grpc
from apache_beam.io.filesystems import FileSystems
from apache_beam.options import pipeline_options as options_of
from apache_beam.runners.portability.fn_api_runner.fn_runner import FnApiRunner
from apache_beam.runners.runner import PipelineRunner, create_runner

from entitype.common.errors import EntitypeError, InputError
from entitype.pipeline.plan import Task
from entitype.pipeline.running.failures import recovering_failures
from entitype.pipeline.running.graph import add_waves
from entitype.pipeline.running.watch import watching
from entitype.pipeline.running.wheel import write_worker_wheel
from entitype.pipeline.running.workers import LocalProcesses, Worker, local_workers
from entitype.pipeline.steps.job import Job

# DirectRunner would try to download Prism, and fall back on FnApiRunner without a word.
_LOCAL_NAMES = ("fnapi", "direct")
_DASK = "apache_beam.runners.dask.dask_runner.DaskRunner"
_MOST_DASK_PARTITIONS = 256


class Runner:
    """Beam's options, checked before any work starts. `fork` is as for `local_workers`."""

    def __init__(self, arguments: Sequence[str], *, fork: bool) -> None:
        self._arguments, self._fork = list(arguments), fork
        named = _parse(arguments)[0].runner or "FnApiRunner"
        name = named.rpartition(".")[2].lower().removesuffix("runner")
        self.is_local, self._is_dask = name in _LOCAL_NAMES, name == "dask"
        try:
            self._remote = (
                None if self.is_local else create_runner(_DASK if self._is_dask else named)
            )
        except (ImportError, ValueError) as error:
            remedy = "Install entitype[dask]." if self._is_dask else str(error)
            raise InputError(f"The runner {named} is not available. {remedy}") from None
        # Other runners have options that only their job server knows.
        if (self.is_local or self._is_dask) and (unknown := _parse(arguments)[1]):
            raise InputError(
                f"{unknown[0]} is no option of entitype or of Beam's {named}. See --help."
            )
        FileSystems.set_options(options_of.PipelineOptions(self._arguments))

    def run(self, job: Job, waves: list[list[Task]]) -> None:
        options = options_of.PipelineOptions(self._arguments)
        width = max(map(len, waves))
        workers: list[Worker] = []
        runner: PipelineRunner | None
        with ExitStack() as stack, recovering_failures():
            folder = Path(stack.enter_context(TemporaryDirectory()))
            if self.is_local:
                _silence_local_runner()
                direct = options.view_as(options_of.DirectOptions)
                count = min(width, self._worker_count(job))
                direct.direct_num_workers, direct.direct_running_mode = count, "in_memory"
                if count > 1:
                    workers = stack.enter_context(local_workers(count, fork=self._fork))
                runner = FnApiRunner(default_environment=LocalProcesses() if workers else None)
            else:
                runner = self._remote
                self._prepare_remote(options, width, folder)
            pipeline = beam.Pipeline(runner, options)
            seeds = width if self._is_dask else 1
            add_waves(pipeline, job, waves, seeds=seeds, queues=folder if workers else None)

            running = _in_background(lambda: self._execute(pipeline))
            with watching(job.workspace, waves) as look:
                while not wait([running], timeout=0.25).done:
                    look()
                    for worker in workers:
                        worker.check()
                look()
            if running.exception():
                for worker in workers:
                    worker.check()
            running.result()

    def _worker_count(self, job: Job) -> int:
        given = [flag for flag in self._arguments if flag.startswith("--direct_num_workers")]
        by_beam = _parse(self._arguments)[0].direct_num_workers if given else None
        usable = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else None
        return job.plan.settings.workers or by_beam or len(usable or ()) or os.cpu_count() or 1

    def _prepare_remote(
        self, options: options_of.PipelineOptions, width: int, folder: Path
    ) -> None:
        given = _parse(self._arguments)[0]
        if self._is_dask:
            from apache_beam.runners.dask.dask_runner import DaskOptions

            if not (given.npartitions or given.partition_size):
                options.view_as(DaskOptions).npartitions = min(width, _MOST_DASK_PARTITIONS)
        elif not (given.sdk_container_image or given.setup_file or given.extra_packages):
            wheel = write_worker_wheel(folder)
            options.view_as(options_of.SetupOptions).extra_packages = [str(wheel)]

    def _execute(self, pipeline: beam.Pipeline) -> None:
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


def _parse(arguments: Sequence[str]) -> tuple[argparse.Namespace, list[str]]:
    """The options of every runner imported so far, and the arguments that are none of them."""
    parser = options_of._BeamArgumentParser(allow_abbrev=False, exit_on_error=False)
    for kind in {str(kind): kind for kind in options_of.PipelineOptions.__subclasses__()}.values():
        kind._add_argparse_args(parser)
    try:
        return parser.parse_known_args(arguments)
    except argparse.ArgumentError as error:
        raise InputError(f"Wrong Beam option: {error}.") from None


def _in_background(work: Callable[[], None]) -> Future[None]:
    """On a thread that does not hold up the exit, as an executor's would after Ctrl-C."""
    future: Future[None] = Future()

    def run() -> None:
        try:
            work()
        except BaseException as error:
            future.set_exception(error)
        else:
            future.set_result(None)

    threading.Thread(target=run, daemon=True).start()
    return future


@cache
def _silence_local_runner() -> None:
    """FnApiRunner prints each failure with several tracebacks before it raises it.

    This lasts, because its threads go on reporting lost workers after the job has ended.
    """
    for name in ("apache_beam.runners", "apache_beam.utils"):
        logging.getLogger(name).setLevel(logging.CRITICAL + 1)
    report = threading.excepthook
    threading.excepthook = lambda fault: (
        None if isinstance(fault.exc_value, grpc.RpcError) else report(fault)
    )
