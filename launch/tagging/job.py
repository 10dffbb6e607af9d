"""Tagging shards, as work for the runners that also build a corpus."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib.metadata import requires
from pathlib import Path

from entitype.formats.output.output_format import SUFFIXES, OutputFormat
from entitype.formats.output.tagged import write_tagged
from entitype.formats.results import TaggedItem, Tagging
from entitype.launch.tagging.loading import loaded
from entitype.launch.tagging.plan import shard_name
from entitype.launch.tagging.shards import stored_batches
from entitype.pipeline import storage
from entitype.pipeline.job.plan import Task
from entitype.pipeline.job.runners.wheel import write_worker_wheel
from entitype.pipeline.job.workspace import Workspace, task_file
from entitype.runtime.request import with_fields

_PACKAGES = ("common", "formats", "runtime", "pipeline", "pretrain", "finetune", "launch")


@dataclass(frozen=True)
class TagJob:
    tagging: Tagging
    models: str
    output_format: OutputFormat
    workspace: Workspace
    beam_args: tuple[str, ...]
    scratch_bytes: int = 20 * 10**9  # for torch with CUDA's libraries, and a large model

    def title(self, task: Task) -> str:
        return "Tagging shards"

    def start(self) -> Callable[[Task], None]:
        return self._tag_shard

    def write_wheel(self, folder: Path) -> Path:
        needs = [need for need in requires("entitype") or () if not need.startswith("deepspeed")]
        return write_worker_wheel(folder, _PACKAGES, [need for need in needs if ";" not in need])

    def _tag_shard(self, task: Task) -> None:
        tagger, workspace, entities = loaded(self.tagging, self.models), self.workspace, 0

        def batches() -> Iterator[list[TaggedItem]]:
            nonlocal entities
            for records, first in stored_batches(workspace, task_file(task, "input")):
                items = tagger.tag([record.unit for record in records], first)
                entities += sum(len(item.entities) for item in items)
                yield with_fields(items, records)

        # The task's record has the ending .json already.
        file = task_file(task, f"out.{SUFFIXES[self.output_format.to]}")
        with storage.writing(workspace.name(file)) as out:
            for chunk in write_tagged(batches(), tagger.completed(self.output_format)):
                out.write(chunk.encode() if isinstance(chunk, str) else chunk)
        places = {file: shard_name(task, self.output_format)}
        workspace.complete(task, [file], {"entities": entities, "places": places})
