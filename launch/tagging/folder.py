"""Tagging into a folder of shards: whole, or one phase at a time for a batch scheduler."""

import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from entitype.common.errors import InputError
from entitype.common.hub import public_name
from entitype.common.manifest import Format
from entitype.common.output import layouts
from entitype.common.progress import note
from entitype.common.settings import differences
from entitype.formats.output.output_format import OutputFormat
from entitype.launch.tagging.job import TagJob
from entitype.launch.tagging.plan import (
    TASKS_FOLDER,
    TagPlan,
    make_plan,
    pinned,
    request_summary,
    shard_name,
)
from entitype.pipeline import storage
from entitype.pipeline.job.output_folder import check_folder, copy_aside, lock_folder
from entitype.pipeline.job.runners.running import choose_runner, run_steps
from entitype.pipeline.job.workspace import PLAN_FILE, REFUSAL_FILE, STAMP, WORK, Workspace
from entitype.runtime.request import Request

# Readers of a folder of Parquet files pass over a name that starts with an underscore.
TAGGED = Format("tagged-folder", version=1, made_by="entitype tag", file_name="_manifest.json")
_PLACED_FILE = f"{WORK}/placed.json"

Manifest = dict[str, Any]


def tag_folder(
    request: Request,
    out: str,
    inputs: Sequence[str],
    *,
    workers: int | None = None,
    phase: str | None = None,
    share: tuple[int, int] | None = None,
    beam_args: Sequence[str] = (),
) -> Manifest | None:
    """Do all that is missing, or only a `phase`. Once the folder is whole, return its manifest."""
    runner = choose_runner(beam_args)
    workspace = Workspace(storage.absolute(out))
    if not share:
        check_folder(workspace.out, layouts.TAGGED, inputs)
    with lock_folder(workspace.out, share[0] if share else None, layouts.TAGGED):
        plan = (_begin if _plans(phase, workspace) else _stored)(request, workspace)
        if phase == "plan":
            note(f"Planned {len(plan.tasks):,} tasks.")
            return None
        if phase == "finish" and (missing := workspace.pending(plan.tasks)):
            raise InputError(
                f"The phase tag of {out} has not ended: {len(missing)} of its tasks are missing. "
                "Run `--phase tag` again, with every --task."
            )
        output_format = plan.output_format(request.output_format)
        own = request.tagging
        tagging = plan.tagging._replace(device=own.device, one_thread=own.one_thread)
        job = TagJob(tagging, plan.models, output_format, workspace, tuple(beam_args))
        run_steps(job, [plan.tasks], runner, workers or (runner and runner.workers) or 1, share)
        return None if phase == "tag" else _finish(plan, output_format, workspace)


def _plans(phase: str | None, workspace: Workspace) -> bool:
    """A finished folder keeps no plan, so its last phase makes that again."""
    has = {name: storage.exists(workspace.name(name)) for name in (TAGGED.file_name, PLAN_FILE)}
    is_finished = has[TAGGED.file_name] and not has[PLAN_FILE]
    return phase in (None, "plan") or (phase == "finish" and is_finished)


def _begin(request: Request, workspace: Workspace) -> TagPlan:
    storage.delete(workspace.name(PLAN_FILE))
    plan = make_plan(request, workspace, _present_shards(workspace))
    storage.write_bytes(workspace.name(PLAN_FILE), plan.model_dump_json().encode())
    return plan


def _listed_shards(workspace: Workspace) -> list[dict[str, Any]]:
    if not storage.exists(name := workspace.name(TAGGED.file_name)):
        return []
    is_local = storage.is_local(name)
    manifest = (
        TAGGED.read(Path(workspace.out)) if is_local else json.loads(storage.read_bytes(name))
    )
    return list(manifest["shards"])


def _present_shards(workspace: Workspace) -> list[dict[str, Any]]:
    there = storage.sizes(workspace.out)
    return [shard for shard in _listed_shards(workspace) if shard["file"] in there]


def _stored(request: Request, workspace: Workspace) -> TagPlan:
    try:
        is_there = storage.exists(name := workspace.name(PLAN_FILE))
        plan = TagPlan.model_validate_json(storage.read_bytes(name) if is_there else b"")
    except ValidationError:
        raise InputError(f"{workspace.out} has no plan yet. Run `--phase plan` first.") from None
    if changed := differences(plan.asked, request_summary(request)):
        raise InputError(
            f"{workspace.out} was planned with other settings: {', '.join(changed)}. "
            "Give every phase the same ones, or run `--phase plan` again."
        )
    if pinned(plan.tagging)[1] != plan.models:
        tagging = plan.tagging
        models = " or ".join(filter(None, [tagging.tagger, tagging.names.file, tagging.link]))
        raise InputError(f"{models} has changed since `--phase plan`. Run that again.")
    return plan


def _finish(plan: TagPlan, output_format: OutputFormat, workspace: Workspace) -> Manifest:
    """An older result stays until every shard of this one is in its place."""
    shards, moves = [], {}
    for task, count in zip(plan.tasks, plan.records, strict=True):
        done, name = workspace.record(task), shard_name(task, output_format)
        [(file, size)] = done["files"].items()
        moves[file] = name
        shard = {"file": name, "records": count, "entities": done["entities"], "bytes": size}
        shards.append(shard | {"checksum": done.get("checksums", {}).get(file)})
    _keep_older_result(shards, workspace)
    names = set(moves.values())
    outdated = _record_placed(names, workspace) - names
    for file, name in moves.items():
        if file != name and storage.exists(workspace.name(file)):
            storage.move(workspace.name(file), workspace.name(name))
    counts = {name: sum(shard[name] for shard in shards) for name in ("records", "entities")}
    manifest = TAGGED.stamp(
        {
            "tagger": public_name(plan.tagging.tagger),
            "inputs": [Path(name).name for name in plan.asked["files"]],
            "to": output_format.to,
            "counts": counts | {"without_text": plan.without_text},
            "shards": shards,
        }
    )
    content = json.dumps(manifest, indent=2, ensure_ascii=False) + "\n"
    storage.write_bytes(workspace.name(TAGGED.file_name), content.encode())
    _tidy(outdated, workspace)
    return manifest


def _keep_older_result(shards: list[dict[str, Any]], workspace: Workspace) -> None:
    """Copy it aside, unless the new `shards` repeat each of its own, byte for byte."""
    older = [shard["file"] for shard in _present_shards(workspace)]
    checksums = {shard["checksum"] for shard in shards}
    if any(storage.checksum(workspace.name(file)) not in checksums for file in older):
        kept = copy_aside(workspace.out, layouts.TAGGED, [*older, TAGGED.file_name])
        note(f"The result that was in {workspace.out} is kept as {kept}.")


def _record_placed(names: set[str], workspace: Workspace) -> set[str]:
    """Every shard that a job has put in the folder, even one that was killed before its manifest.

    Only these are ever deleted, since a user's own file may be named after a shard.
    """
    placed = names | {shard["file"] for shard in _listed_shards(workspace)}
    if storage.exists(record := workspace.name(_PLACED_FILE)):
        placed.update(json.loads(storage.read_bytes(record)))
    storage.write_bytes(record, json.dumps(sorted(placed)).encode())
    return placed


def _tidy(outdated: set[str], workspace: Workspace) -> None:
    there = outdated & storage.sizes(workspace.out).keys()
    for file in (*there, _PLACED_FILE, PLAN_FILE, REFUSAL_FILE):
        storage.delete(workspace.name(file))
    workspace.prune(TASKS_FOLDER, f"{STAMP}.*", ())
    if storage.is_local(workspace.out):
        for folder in (TASKS_FOLDER, WORK):
            with suppress(OSError):  # only an empty folder goes
                Path(workspace.name(folder)).rmdir()
