"""Checkpoints that any number of ranks, under any ZeRO stage, can resume from."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from entitype.common.files import atomic, draft_for, file_fingerprint
from entitype.common.progress import warn
from entitype.pretrain.encoder.formats import CHECKPOINT

if TYPE_CHECKING:  # finding a checkpoint and reading its history need no torch
    from torch import Tensor

# The outer key is "weight" or one of Adam's moments, and the inner key is a parameter's name.
State = dict[str, dict[str, "Tensor"]]


@dataclass(frozen=True)
class CheckpointFolder:
    """A folder with one safetensors file for each kind of state."""

    folder: Path
    history: dict[str, Any]
    kinds: tuple[str, ...]
    version: int

    @classmethod
    def open(cls, folder: Path) -> "CheckpointFolder | None":
        """Return None if the folder is incomplete or damaged. A newer format is refused."""
        try:
            json.loads((folder / CHECKPOINT.file_name).read_bytes())
            manifest = CHECKPOINT.read(folder)
            hashes = manifest["state"]
            if all(file_fingerprint(_file(folder, kind)) == hashes[kind] for kind in hashes):
                return cls(folder, manifest["history"], tuple(hashes), manifest["format_version"])
        except (FileNotFoundError, KeyError, ValueError):
            pass
        return None

    def state(self) -> State:
        from safetensors.torch import load_file

        return {kind: load_file(_file(self.folder, kind)) for kind in self.kinds}


def latest_checkpoint(folder: Path) -> CheckpointFolder | None:
    for path in reversed(_by_step(folder).values()):
        if checkpoint := CheckpointFolder.open(path):
            return checkpoint
        warn(f"{path} is half-written or damaged, and is skipped.")
    return None


def save_checkpoint(folder: Path, state: State, history: Mapping[str, Any], *, keep: int) -> None:
    """Add a checkpoint, whole or not at all, and only then prune the older ones."""
    from safetensors.torch import save

    names = {CHECKPOINT.file_name, *(_file(folder, kind).name for kind in state)}
    if (path := folder / f"step-{history['steps']}").exists():  # damaged, or it would be resumed
        _remove(path, names)
    with atomic(path) as draft:
        draft.mkdir()
        for kind, tensors in state.items():
            _file(draft, kind).write_bytes(save(tensors))
        hashes = {kind: file_fingerprint(_file(draft, kind)) for kind in state}
        CHECKPOINT.write(draft, {"history": history, "state": hashes})
    # Any later one is damaged, or the run would have resumed from it. It must not count as kept.
    reached = [path for step, path in _by_step(folder).items() if step <= history["steps"]]
    for path in reached[:-keep]:
        _remove(path, names)


def _remove(checkpoint: Path, names: set[str]) -> None:
    """Delete a checkpoint atomically, unless it holds a file that training did not write."""
    if names.issuperset(path.name for path in checkpoint.iterdir()):
        with draft_for(checkpoint) as draft:
            checkpoint.rename(draft)


def _by_step(folder: Path) -> dict[int, Path]:
    matches = (re.fullmatch(r"step-(\d+)", path.name) for path in folder.glob("step-*/"))
    return dict(sorted((int(match[1]), folder / match[0]) for match in matches if match))


def _file(folder: Path, kind: str) -> Path:
    return folder / f"{kind}.safetensors"
