"""A tagging job's plan: a task for each shard of the input, stamped by all that it depends on."""

import hashlib
from base64 import b64decode, b64encode
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
from pydantic import BaseModel

from entitype.common.errors import InputError
from entitype.common.files import file_fingerprint, fingerprint
from entitype.common.links.format import LINK_TABLE, find_link_table
from entitype.common.model_files import ModelFiles
from entitype.common.names.list_files import ListFile
from entitype.common.progress import progress
from entitype.finetune.tagger.locating import find_tagger
from entitype.formats.output.output_format import SUFFIXES, OutputFormat
from entitype.formats.results import Tagging
from entitype.launch.tagging import shards
from entitype.pipeline import storage
from entitype.pipeline.job.plan import Task
from entitype.pipeline.job.workspace import WORK, Record, Workspace, task_file
from entitype.runtime.request import Request

PRODUCT = "tagged"
TASKS_FOLDER = f"{WORK}/{PRODUCT}"

_MODEL_SUFFIXES = (".json", ".safetensors", ".onnx", ".npy", ".model", ".txt")
_PACKAGES = ("common", "formats", "runtime", "pretrain", "finetune")
_CODE = [Path(__file__).parents[2] / package for package in _PACKAGES]


class TagPlan(BaseModel):
    """`asked` is the command, which every phase must repeat. `models` identifies their files."""

    asked: dict[str, Any]
    tagging: Tagging
    models: str
    id_name: str | None
    arrow_schema: str | None  # in base64
    tasks: list[Task]
    records: list[int]
    without_text: int

    def output_format(self, asked: OutputFormat) -> OutputFormat:
        stored = self.arrow_schema and pa.py_buffer(b64decode(self.arrow_schema))
        schema = pa.ipc.read_schema(stored) if stored else None
        return asked._replace(id_name=self.id_name, schema=schema)


def shard_name(task: Task, output_format: OutputFormat) -> str:
    return f"part-{task.part:06}-{task.stamp}.{SUFFIXES[output_format.to]}"


def request_summary(request: Request) -> dict[str, Any]:
    tagging = request.tagging._asdict()
    return {
        "files": [storage.absolute(str(path)) for path in request.files],
        "to": request.output_format.to,
        "scheme": request.output_format.scheme,
        **{name: tagging[name] for name in ("tagger", "encoder", "top", "min_score", "join_lines")},
        **({"find": dict(request.tagging.find)} if request.tagging.find else {}),
        **({"names": request.tagging.names.file} if request.tagging.names.file else {}),
        **({"link": request.tagging.link} if request.tagging.link else {}),
        **request.read.model_dump(mode="json"),
    }


def make_plan(request: Request, workspace: Workspace, older: Sequence[Record]) -> TagPlan:
    """Read all input, and store the shards of it. Intact `older` shards are not made again."""
    finished = {shard["file"]: shard for shard in older}
    tagging, models = pinned(request.tagging)
    documents, output_format = request.open()
    schema = (
        None
        if output_format.schema is None
        else b64encode(output_format.schema.serialize()).decode()
    )
    code = [file_fingerprint(path) for stage in _CODE for path in _sources(stage)]
    settings = (
        tagging.top,
        tagging.min_score,
        tagging.join_lines,
        output_format.to,
        output_format.scheme,
    )
    is_classifier = isinstance(find_tagger(tagging.tagger, by_names=bool(tagging.find)), ModelFiles)
    engine = is_classifier and tagging.device  # without one, it may run in int8
    common = fingerprint(
        models, engine, code, settings, tagging.find, output_format.id_name, schema
    )
    there = storage.sizes(workspace.name(TASKS_FOLDER))
    tasks, records = list[Task](), []
    with progress("Reading the input", None) as advance:
        for shard, count in shards.cut(documents.batches(), output_format):
            if not count and any(one["records"] for one in older):
                raise InputError(
                    f"The input has no records, so the result in {workspace.out} stays as it is. "
                    "Check the input, or choose another folder."
                )
            content = [(one.first, *map(_digest, one[1:])) for one in shard]
            task = Task(PRODUCT, len(tasks), fingerprint(common, len(tasks), content))
            done = finished.get(name := shard_name(task, output_format))
            if done and workspace.is_intact(name, done):
                known = {"entities": done["entities"], "checksums": {name: done.get("checksum")}}
                workspace.complete(task, [name], known)
            else:
                workspace.forget_if_damaged(task)
                if (file := task_file(task, "input")).rpartition("/")[2] not in there:
                    shards.store(shard, workspace, file)
            tasks.append(task)
            records.append(count)
            advance(count)
    return TagPlan(
        asked=request_summary(request),
        tagging=tagging,
        models=models,
        id_name=output_format.id_name,
        arrow_schema=schema,
        tasks=tasks,
        records=records,
        without_text=documents.without_text,
    )


def pinned(tagging: Tagging) -> tuple[Tagging, str]:
    """With names that mean the same on every worker, and a hash that identifies the models."""
    name, folder = tagging.tagger, Path(tagging.tagger).expanduser()
    if tagging.find and (folder / "encoder").is_dir():  # a pretraining run
        folder /= "encoder"
    if (folder / "config.json").is_file():
        name = storage.absolute(name)
        files = [*folder.iterdir(), *folder.glob("features/**/*")]
        hashes = [storage.identity(str(path)) for path in sorted(files) if _is_model_file(path)]
    elif isinstance(found := find_tagger(name, by_names=bool(tagging.find)), ListFile):
        name, hashes = f"names:{found.path.absolute()}", [found.fingerprint]
    else:
        folder = found if isinstance(found, Path) else found.folder
        name = f"{name.partition('@')[0]}@{folder.name}"  # the hub names a folder for its commit
        hashes = [name]  # each node's copy has file dates of its own
    if tagging.names.file is not None:
        listed = ListFile.find(tagging.names.file)
        hashes.append(listed.fingerprint)
        tagging = tagging._replace(names=tagging.names._replace(file=str(listed.path.absolute())))
    if tagging.lists:
        hashes.append(fingerprint(tagging.names.encoding, tagging.names.columns))
    if tagging.link is not None:
        hashes.append(fingerprint(LINK_TABLE.read(find_link_table(tagging.link))))
        tagging = tagging._replace(link=storage.absolute(tagging.link))
    if encoder := tagging.encoder:
        from entitype.pretrain import Encoder

        hashes.append(Encoder.load(encoder, "cpu").fingerprint)
        encoder = storage.absolute(encoder) if Path(encoder).expanduser().exists() else encoder
    return tagging._replace(tagger=name, encoder=encoder), fingerprint(hashes)


def _is_model_file(path: Path) -> bool:
    return path.is_file() and path.suffix in _MODEL_SUFFIXES


def _sources(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.suffix in (".py", ".jinja"))


def _digest(content: Any) -> str:
    return hashlib.sha256(content).hexdigest()
