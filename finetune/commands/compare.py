"""`entitype compare`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from entitype.common.cli import ConfigOption, EncodingOption, SeedOption, SetOption, TaskShare
from entitype.common.errors import InputError
from entitype.common.output import OutputFolder, layouts


def compare(
    file: Annotated[Path, typer.Argument(metavar="FILE.toml", help="The experiment.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the runs and reports go.")],
    only: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Run only this system or corpus. May be repeated."),
    ] = None,
    dev_only: Annotated[
        bool, typer.Option("--dev-only", help="Score dev alone, and open no test file.")
    ] = False,
    workers: Annotated[
        int | None, typer.Option(min=1, help="Train this many runs at once, each on one thread.")
    ] = None,
    task: Annotated[
        str | None,
        typer.Option(metavar="I/N", help="Do part I (from 0) of N, and write no report."),
    ] = None,
    report: Annotated[
        bool, typer.Option("--report", help="Train nothing: report on the finished runs.")
    ] = False,
    list_runs: Annotated[
        bool, typer.Option("--list", help="Train nothing: check the file and list its runs.")
    ] = False,
    encoding: EncodingOption = None,
    config: ConfigOption = None,
    overrides: SetOption = None,
    seed: SeedOption = None,
) -> None:
    """Train and compare the taggers of an experiment file. The same command resumes.

    --set changes one of the file's variables, or a setting of every run.
    """
    from entitype.finetune.experiments.experiment import Experiment
    from entitype.finetune.experiments.report import write_report
    from entitype.finetune.experiments.results import Result
    from entitype.finetune.experiments.schedule import known_runs, run_experiment

    if encoding:
        overrides = [*(overrides or ()), f"read.encoding={json.dumps(encoding)}"]
    if report + list_runs + (task is not None) > 1:
        raise InputError("Give only one of --task, --report and --list.")
    share = None if task is None else TaskShare.parse(task)
    experiment = Experiment.load(
        file, out, overrides or (), config=config, seed=seed, dev_only=dev_only
    )
    if list_runs:
        for run in known_runs(experiment, only or ()):
            print(f"{'done ' if Result.of(run) else 'to do'}  {run}  {run.folder}")
        return

    OutputFolder(out, layouts.EXPERIMENT).check([file])
    failures = (
        [] if report else run_experiment(experiment, only=only or (), workers=workers, task=share)
    )
    if not share:
        print(write_report(experiment), end="")
    if failures:
        run, error = failures[0]
        raise type(error)(f"{len(failures)} of the runs failed. The first was {run}: {error}")
