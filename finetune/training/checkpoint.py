"""The state of a tagger's training after an epoch, in one file."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

import xxhash
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from entitype.common.errors import InputError
from entitype.common.files import write_bytes
from entitype.common.progress import warn
from entitype.finetune.training.defaults import Defaults, from_record, to_record

CHECKPOINT_FILE = "checkpoint.safetensors"
_FORMAT = {"format": "entitype-tagger-checkpoint", "format_version": "1"}
_GROUPS = ("weights", "best_weights", "mean", "optimiser")


@dataclass(frozen=True)
class Epoch:
    epoch: int
    loss: float
    dev_f1: float
    seconds: float
    tokens: int


@dataclass
class Checkpoint:
    """`run` is a fingerprint of the data and settings, so that another run never resumes this."""

    run: str
    defaults: Defaults
    history: list[Epoch] = field(default_factory=list)
    weights: dict[str, Tensor] = field(default_factory=dict)
    best_weights: dict[str, Tensor] = field(default_factory=dict)
    mean: dict[str, Tensor] = field(default_factory=dict)
    optimiser: dict[str, Tensor] = field(default_factory=dict)

    @property
    def best(self) -> Epoch:
        """The first epoch with the best dev F1, or the last epoch while every F1 is 0."""
        return max(self.history, key=lambda e: (e.dev_f1, -e.epoch if e.dev_f1 else e.epoch))

    def save(self, folder: Path) -> None:
        tensors = {
            f"{group}:{name}": tensor.cpu()
            for group in _GROUPS
            for name, tensor in getattr(self, group).items()
        }
        metadata = {
            **_FORMAT,
            "run": self.run,
            "defaults": json.dumps(to_record(self.defaults)),
            "history": json.dumps([asdict(epoch) for epoch in self.history]),
            "checksum": _checksum(tensors),
        }
        write_bytes(folder / CHECKPOINT_FILE, save(tensors, metadata))

    @classmethod
    def peek(cls, path: Path) -> "Checkpoint | None":
        """Read only a checkpoint's run and defaults. Return None if it is missing or damaged."""
        try:
            with safe_open(path, "pt") as file:
                metadata = file.metadata()
        except (FileNotFoundError, SafetensorError):
            return None
        if not metadata:
            return None
        if not _FORMAT.items() <= metadata.items():
            raise InputError(f"{path} comes from a later entitype. Upgrade this one.")
        return cls(metadata["run"], from_record(json.loads(metadata.get("defaults", "{}"))))

    @classmethod
    def resume(cls, folder: Path, run: str, defaults: Defaults) -> "Checkpoint":
        """Load the checkpoint in `folder`, which must be this run's, or return an empty one."""
        path, checkpoint = folder / CHECKPOINT_FILE, cls(run, defaults)
        if not path.exists():
            return checkpoint
        try:
            with safe_open(path, "pt") as file:
                metadata = file.metadata()
                tensors = {key: file.get_tensor(key).clone() for key in file.keys()}  # noqa: SIM118
            if "checksum" in metadata and metadata["checksum"] != _checksum(tensors):
                raise SafetensorError("it does not match its checksum")
        except SafetensorError as error:
            warn(f"{path} is damaged ({error}). Training starts afresh.")
            return checkpoint
        checkpoint.history = [Epoch(**epoch) for epoch in json.loads(metadata["history"])]
        for key, tensor in tensors.items():
            group, _, name = key.partition(":")
            getattr(checkpoint, group)[name] = tensor
        return checkpoint


def _checksum(tensors: dict[str, Tensor]) -> str:
    digest = xxhash.xxh3_64()
    for name in sorted(tensors):
        digest.update(tensors[name].numpy().tobytes())
    return digest.hexdigest()
