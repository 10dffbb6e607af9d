"""Stages as a chain of Slurm jobs, through the scripts in launch/slurm."""

import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from entitype.common.errors import EntitypeError, InputError
from entitype.common.files import fingerprint
from entitype.common.lease import lease
from entitype.common.progress import note
from entitype.launch.chain.receipts import Receipts
from entitype.launch.chain.recipe import Recipe
from entitype.launch.chain.resources import Resources, SlurmSettings
from entitype.launch.chain.stage import Stage, StageKind

SCRIPTS = Path(__file__).parents[1] / "slurm"


@dataclass(frozen=True)
class SlurmJob:
    name: str
    script: str
    resources: Resources
    arguments: tuple[str, ...]
    tasks: int = 1


def submit(recipe: Recipe, stages: Sequence[Stage]) -> dict[str, str]:
    """Queue all the jobs, or none, and return each job's id by its name."""
    if not shutil.which("sbatch"):
        raise InputError("There is no sbatch here. Run this on a login node, or without --slurm.")
    out = Path(recipe.out)
    receipts, ids = Receipts(out), dict[str, str]()

    with lease(out):
        _refuse_second_chain(out)
        (out / "logs").mkdir(exist_ok=True)
        try:
            for job, after, ends in _chain(recipe, stages):
                command = _sbatch(recipe, job, [ids[name] for name in after])
                receipt = str(receipts.begin(ends).absolute()) if ends else ""
                variables = {"ENTITYPE_PYTHON": sys.executable, "ENTITYPE_RECEIPT": receipt}
                ids[job.name] = _slurm(command, variables).split()[-1].partition(";")[0]
        except BaseException:
            if ids:
                _slurm(["scancel", *ids.values()])
                note("The jobs that were already submitted are cancelled.")
            raise
    return ids


def describe(recipe: Recipe, stages: Sequence[Stage]) -> list[str]:
    """The sbatch commands, with each job's name standing for its id."""
    return [shlex.join(_sbatch(recipe, job, after)) for job, after, _ in _chain(recipe, stages)]


def _chain(
    recipe: Recipe, stages: Sequence[Stage]
) -> Iterator[tuple[SlurmJob, list[str], Stage | None]]:
    """Yield each job, the jobs that it waits for, and its stage if it is that stage's last job."""
    slurm, last, first = recipe.slurm, dict[str, str](), []
    if slurm.pretrain.check_seconds and any(one.kind == StageKind.PRETRAIN for one in stages):
        arguments = "--seconds", str(slurm.pretrain.check_seconds)
        yield SlurmJob("check", "check", slurm.for_check, arguments), [], None
        first = ["check"]
    for stage in stages:
        after = [last[earlier.name] for earlier in stage.after if earlier.name in last] or first
        jobs = list(_jobs(stage, slurm))
        for job in jobs:
            yield job, after, stage if job is jobs[-1] else None
            after = [job.name]
        last[stage.name] = jobs[-1].name


def _jobs(stage: Stage, slurm: SlurmSettings) -> Iterator[SlurmJob]:
    from entitype.pipeline.settings import PHASES

    name, arguments = stage.name.replace("/", "-"), stage.arguments
    match stage.kind:
        case StageKind.DOWNLOAD:
            yield SlurmJob(name, "download", slurm.download, arguments)
        case StageKind.CORPUS if slurm.corpus.tasks == 1:
            yield SlurmJob(name, "corpus", slurm.corpus, arguments)
        case StageKind.CORPUS:
            for phase in PHASES:
                tasks = slurm.corpus.tasks if phase.parallel else 1
                resources = slurm.for_finish if phase is PHASES[-1] else slurm.corpus
                own = (*arguments, "--phase", phase.name)
                yield SlurmJob(f"{name}-{phase.name}", "corpus", resources, own, tasks)
        case StageKind.PRETRAIN:
            yield SlurmJob("prepare", "prepare", slurm.prepare, (*arguments, "--set-aside"))
            yield SlurmJob(name, "pretrain", slurm.pretrain, arguments)
        case StageKind.LABELS:
            yield SlurmJob(name, "export", slurm.prepare, arguments)
        case StageKind.TAGGERS:
            yield SlurmJob(name, stage.program, slurm.for_taggers, arguments)


def _sbatch(recipe: Recipe, job: SlurmJob, after: Sequence[str]) -> list[str]:
    out = Path(recipe.out)
    if "\\" in str(out.absolute()):
        raise InputError(f"Slurm cannot write logs under {out}. Choose a path without a backslash.")
    log = str(out.absolute() / "logs" / job.name).replace("%", "%%")
    options = [f"--job-name={job.name}", f"--comment={_job_comment(out)}"]
    if job.tasks > 1:
        options += [f"--array=0-{job.tasks - 1}", f"--output={log}-%A_%a.log"]
    else:
        options += [f"--output={log}-%j.log"]
    if after:  # without the second option, a failed job's children wait for ever
        options += [f"--dependency=afterok:{':'.join(after)}", "--kill-on-invalid-dep=yes"]
    options += job.resources.sbatch_options(recipe.slurm)
    script = str(SCRIPTS / f"{job.script}.sbatch")
    return ["sbatch", "--parsable", "--export=ALL", *options, script, *job.arguments]


def _job_comment(out: Path) -> str:
    return f"entitype-{fingerprint(str(out.resolve()))}"


def _refuse_second_chain(out: Path) -> None:
    queue = _slurm(["squeue", "--me", "--noheader", "--format=%F %k"]).splitlines()
    if ours := dict.fromkeys(line.split()[0] for line in queue if line.endswith(_job_comment(out))):
        raise InputError(
            f"Jobs for {out} are still queued. Wait for them, or run: scancel {' '.join(ours)}"
        )


def _slurm(command: Sequence[str], variables: Mapping[str, str] | None = None) -> str:
    done = subprocess.run(
        command, env={**os.environ, **(variables or {})}, capture_output=True, text=True
    )
    if done.returncode:
        reason = " ".join(done.stderr.split())
        if command[0] == "sbatch":
            raise InputError(f"Slurm refused a job ({reason}). Check the recipe's [slurm] tables.")
        raise EntitypeError(f"{command[0]} failed: {reason}")
    return done.stdout
