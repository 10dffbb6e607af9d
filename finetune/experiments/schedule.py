"""Doing an experiment's unfinished runs: here, in worker processes, or as one task of many."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import as_completed
from contextlib import redirect_stderr
from pathlib import Path

from entitype.common.cli import TaskShare
from entitype.common.errors import EntitypeError, InputError
from entitype.common.machine import use_one_thread
from entitype.common.output import OutputFolder, layouts
from entitype.common.progress import note, warn
from entitype.common.shards import CORPUS
from entitype.common.workers import worker_pool
from entitype.finetune.experiments.experiment import Experiment, Run
from entitype.finetune.experiments.greedy import rounds
from entitype.finetune.experiments.results import Result
from entitype.finetune.tagger.scores import named_scores
from entitype.formats.labelled import read_sentences

LOG_FILE = "train.log"

Outcome = tuple[Run, EntitypeError | None]
Failure = tuple[Run, EntitypeError]


def known_runs(experiment: Experiment, only: Sequence[str] = ()) -> list[Run]:
    """The runs decided so far. `only` names corpora, systems, or some of each."""
    stacks = [system for step in rounds(experiment) for system in step.candidates.values()]
    systems = [*experiment.systems, *stacks]
    known = [*experiment.file.corpora, *(system.name for system in systems)]
    if unknown := [name for name in only if name not in known]:
        raise InputError(f"--only {unknown[0]}: choose from {'; '.join(known)}.")
    corpora = set(only) & set(experiment.file.corpora) or experiment.file.corpora
    systems = [system for system in systems if system.name in only] or systems
    return [run for run in experiment.runs(systems) if run.corpus in corpora]


def run_experiment(
    experiment: Experiment,
    *,
    only: Sequence[str] = (),
    workers: int | None = None,
    task: TaskShare | None = None,
) -> list[Failure]:
    """Do what is left, and return the runs that failed. One failure stops no other run."""
    if corpus := experiment.file.pretraining_corpus:
        CORPUS.read(Path(corpus))
    tried: list[Run] = []
    failures: list[Failure] = []
    while True:
        runs = known_runs(experiment, only)
        if task:
            runs = _share(experiment, runs, task)
        pending = [run for run in runs if run not in tried and not Result.of(run)]
        if not pending:
            return failures
        note(f"{len(pending)} of {len(runs)} runs to do.")
        for run in pending:
            OutputFolder(run.folder, layouts.TAGGER).check()
        _read_files(pending)
        outcomes = _in_workers(pending, workers) if workers else _in_this_process(pending)
        for done, (run, error) in enumerate(outcomes, 1):
            if error:
                warn(f"{run} failed: {error}")
                failures.append((run, error))
            elif result := Result.of(run):
                [(name, f1)] = named_scores(result.metrics).items()
                note(f"[{done}/{len(pending)}] {run}: {name} {f1:.2f}")
        tried += pending


def _share(experiment: Experiment, runs: Sequence[Run], task: TaskShare) -> list[Run]:
    """Runs are dealt round by round, so a run's task never depends on how far others have got."""
    groups = [experiment.systems, *(list(step.candidates.values()) for step in rounds(experiment))]
    ordered = [run for systems in groups for run in experiment.runs(systems) if run in runs]
    return ordered[task.place :: task.total]


def _read_files(runs: Sequence[Run]) -> None:
    """A wrong file should show now, and not after hours of training."""
    files = {
        (path, run.settings.read.model_dump_json()): run.settings.read
        for run in runs
        for path in (run.train, *run.sets.values())
    }
    for (path, _), options in files.items():
        read_sentences(path, options)


def _in_this_process(runs: Sequence[Run]) -> Iterator[Outcome]:
    for run in runs:
        note(f"Starting {run}")
        yield run, _attempt(run)


def _in_workers(runs: Sequence[Run], workers: int) -> Iterator[Outcome]:
    note(f"Each run's progress goes to {LOG_FILE} in its folder.")
    remedy = "Resume with fewer --workers."
    with worker_pool(workers, _attempt_with_log, remedy=remedy) as pool:
        futures = {pool.submit(run): run for run in runs}
        for future in as_completed(futures):
            yield futures[future], future.result()


def _attempt_with_log(run: Run) -> EntitypeError | None:
    use_one_thread()
    os.environ["RAYON_NUM_THREADS"] = "1"  # for tokenizers
    run.folder.mkdir(parents=True, exist_ok=True)
    with (run.folder / LOG_FILE).open("a", encoding="utf-8") as log, redirect_stderr(log):
        return _attempt(run)


def _attempt(run: Run) -> EntitypeError | None:
    from entitype.finetune.experiments.trial import run_trial

    try:
        run_trial(run)
    except EntitypeError as error:
        return error
    return None
