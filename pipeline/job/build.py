"""Building a corpus: whole, or one phase at a time for a batch scheduler."""

import json
from collections.abc import Sequence
from fnmatch import fnmatch
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from entitype.common.errors import InputError
from entitype.common.links.format import LINK_TABLE_FILES, LINK_TABLE_FOLDER
from entitype.common.names.table import TABLE_FILES
from entitype.common.output import layouts
from entitype.common.pieces import TOKENIZER_FILE, WordPieces
from entitype.common.progress import note, progress, warn
from entitype.common.settings import differences
from entitype.common.shards import CORPUS, NAME_TABLE_FOLDER, NAMES_FILE, OPEN_LABELS_FILE, SUBSETS
from entitype.pipeline import storage
from entitype.pipeline.job.finish import SHARD_FILES, clean_up, finish
from entitype.pipeline.job.output_folder import check_no_overwrite, copy_aside, lock_folder
from entitype.pipeline.job.plan import FINAL_PRODUCTS, CorpusPlan, Task, make_plan
from entitype.pipeline.job.runners.running import choose_runner, run_steps
from entitype.pipeline.job.steps import STEPS, CorpusJob, Step
from entitype.pipeline.job.type_sources import check_type_sources
from entitype.pipeline.job.workspace import (
    PLAN_FILE,
    SHARDS,
    STAMP,
    WORK,
    Workspace,
    tokenizer_file,
)
from entitype.pipeline.settings import PHASES, RUNNING_SETTINGS, TRAIN_TOKENIZER, CorpusSettings
from entitype.pipeline.shards.vocabulary import load_vocabulary

if TYPE_CHECKING:
    from entitype.pipeline.job.runners.cluster import Runner

Manifest = dict[str, Any]


def build_corpus(
    settings: CorpusSettings, out: Path | str, beam_args: Sequence[str] = ()
) -> Manifest:
    """Do all that is missing from the corpus at `out`, and return its manifest."""
    runner = choose_runner(beam_args)
    workspace = Workspace(storage.absolute(str(out)))
    plan, vocabulary = _check_inputs(settings, workspace)
    with lock_folder(workspace.out):
        _set_aside_changed_shards(workspace)
        if manifest := _finished(plan, workspace):
            note(f"{out} is up to date.")
            clean_up(plan, workspace)
            return manifest
        _begin(plan, vocabulary, workspace)
        _run(plan, workspace, STEPS, runner)
        check_no_overwrite(settings, workspace.out)
        return finish(plan, workspace)


def run_phase(
    settings: CorpusSettings,
    out: Path | str,
    phase: str,
    task: tuple[int, int] | None = None,
    beam_args: Sequence[str] = (),
) -> Manifest | None:
    """Run one of `PHASES`, or with `task` = (i, n) every nth task of each kind, from the ith.

    The last phase returns the manifest.
    """
    names = [known.name for known in PHASES]
    if phase not in names:
        raise InputError(f"There is no phase {phase}. In order, they are {', '.join(names)}.")
    runner = choose_runner(beam_args)
    workspace = Workspace(storage.absolute(str(out)))
    if phase == names[0]:
        plan, vocabulary = _check_inputs(settings, workspace)
        with lock_folder(workspace.out):
            _set_aside_changed_shards(workspace)
            if _finished(plan, workspace):
                clean_up(plan, workspace)
            else:
                _begin(plan, vocabulary, workspace)
        return None

    plan = _stored_plan(settings, workspace)
    with lock_folder(workspace.out, task[0] if task else None):
        if manifest := _finished(plan, workspace):
            return manifest if phase == names[-1] else None
        is_last, optional = phase == names[-1], [one.name for one in PHASES if one.optional]
        own = [phase, *optional] if is_last else [phase]
        for step in (step for step in STEPS if names.index(step.phase) < names.index(phase)):
            if step.phase not in own and (
                missing := workspace.pending(_needed(step, plan, workspace))
            ):
                raise InputError(
                    f"The phase {step.phase} of {out} has not ended: {len(missing)} of its tasks "
                    f"are missing. Run `--phase {step.phase}` again, with every --task."
                )
        _run(plan, workspace, [step for step in STEPS if step.phase in own], runner, task)
        if not is_last:
            return None
        check_no_overwrite(settings, workspace.out)
        return finish(plan, workspace)


def _check_inputs(
    settings: CorpusSettings, workspace: Workspace
) -> tuple[CorpusPlan, WordPieces | None]:
    check_no_overwrite(settings, workspace.out)
    plan = make_plan(settings)
    check_type_sources(plan)
    if settings.tokenizer == TRAIN_TOKENIZER:
        return plan, None
    vocabulary = load_vocabulary(settings.tokenizer)
    return plan.with_vocabulary(vocabulary), vocabulary


def _stored_manifest(workspace: Workspace) -> Manifest | None:
    if not storage.exists(name := workspace.name(CORPUS.file_name)):
        return None
    if storage.is_local(name):
        return CORPUS.read(Path(workspace.out))  # refuses a later format
    return dict(json.loads(storage.read_bytes(name)))


def _set_aside_changed_shards(workspace: Workspace) -> None:
    """Copy aside and delete shards that differ from the manifest, so that they are built again.

    The copy is kept because a user's edit cannot be told from damage.
    """
    if not (manifest := _stored_manifest(workspace)):
        return
    shards, changed = [shard for subset in SUBSETS for shard in manifest["shards"][subset]], []
    with progress("Checking shards", len(shards)) as advance:
        for shard in shards:
            file = shard["file"]
            if storage.exists(workspace.name(file)) and not workspace.is_intact(file, shard):
                changed.append(file)
            advance(1)
    if changed:
        kept = copy_aside(workspace.out, layouts.CORPUS, changed)
        warn(f"Edited or damaged shards, such as {changed[0]}, are moved to {kept} and made again.")
        for file in changed:
            storage.delete(workspace.name(file))


def _finished(plan: CorpusPlan, workspace: Workspace) -> Manifest | None:
    """Return the manifest if the corpus is complete and was built by this plan."""
    if not (manifest := _stored_manifest(workspace)):
        return None
    folders = (NAME_TABLE_FOLDER, TABLE_FILES), (LINK_TABLE_FOLDER, LINK_TABLE_FILES)
    tables = (f"{folder}/{file}" for folder, files in folders for file in files)
    beside = (TOKENIZER_FILE, NAMES_FILE, OPEN_LABELS_FILE, *tables)
    is_whole = all(storage.exists(workspace.name(file)) for file in beside)
    if manifest.get("stamp") != plan.stamp or not is_whole:
        return None
    listed = {shard["file"]: shard["bytes"] for one in SUBSETS for shard in manifest["shards"][one]}
    there = storage.sizes(workspace.name(SHARDS))
    found = {f"{SHARDS}/{file}": size for file, size in there.items() if fnmatch(file, SHARD_FILES)}
    return manifest if listed == found else None


def _begin(plan: CorpusPlan, vocabulary: WordPieces | None, workspace: Workspace) -> None:
    storage.write_bytes(workspace.name(PLAN_FILE), plan.model_dump_json().encode())
    # Other plans' unfinished shards are large, so they go now. Their other files stay until this
    # plan has succeeded.
    for subset in SUBSETS:
        workspace.prune(f"{WORK}/shards", f"{STAMP}.{subset}", plan.tasks["shards"])
    for task in plan.tasks["shards"]:
        workspace.forget_if_damaged(task)
    if vocabulary:
        storage.write_bytes(workspace.name(tokenizer_file(plan)), vocabulary.serialized.encode())


def _stored_plan(settings: CorpusSettings, workspace: Workspace) -> CorpusPlan:
    """Load the plan that `--phase plan` wrote. A finished corpus has none, so it is made again."""
    remedy = "Run `--phase plan` first."
    if not storage.exists(name := workspace.name(PLAN_FILE)):
        if _finished(plan := _check_inputs(settings, workspace)[0], workspace):
            return plan
        raise InputError(f"{workspace.out} has no plan yet for these inputs and settings. {remedy}")
    try:
        plan = CorpusPlan.model_validate_json(storage.read_bytes(name))
    except ValidationError:
        raise InputError(f"{name} is not a plan of this entitype version. {remedy}") from None
    planned, given = (one.model_dump(exclude=RUNNING_SETTINGS) for one in (plan.settings, settings))
    if changed := differences(planned, given):
        raise InputError(
            f"{workspace.out} was planned with other settings: {', '.join(changed)}. "
            "Give every phase the same ones, or run `--phase plan` again."
        )
    return plan.model_copy(update={"settings": settings})


def _run(
    plan: CorpusPlan,
    workspace: Workspace,
    steps: Sequence[Step],
    runner: "Runner | None",
    task: tuple[int, int] | None = None,
) -> None:
    is_alone = (runner is None or runner.is_local) and not task
    job = CorpusJob(plan, workspace, is_alone, runner.arguments if runner else ())
    needed = [_needed(step, plan, workspace) for step in steps]
    run_steps(job, needed, runner, plan.settings.workers, task)


def _needed(step: Step, plan: CorpusPlan, workspace: Workspace) -> list[Task]:
    """Return a step's tasks, without the intermediate ones whose final product is done."""
    ends = {
        product: plan.tasks[FINAL_PRODUCTS[product]]
        for product in step.products.keys() & FINAL_PRODUCTS
    }
    spent = {product for product, end in ends.items() if not workspace.pending(end)}
    return [task for task in step.tasks(plan) if task.product not in spent]
