"""Storing a feature's pretrained weights as a manifest and one safetensors file."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor

from entitype.common.errors import InputError
from entitype.common.files import write_bytes
from entitype.common.manifest import Format

_WEIGHTS_FILE = "weights.safetensors"


def has_weights(folder: Path, stored: Format) -> bool:
    return (folder / stored.file_name).is_file() and (folder / _WEIGHTS_FILE).is_file()


def save_weights(
    folder: Path, stored: Format, body: Mapping[str, Any], weights: Mapping[str, Tensor]
) -> None:
    # A recurrent layer's weights may be views of one buffer, which safetensors refuses.
    separate = {name: weight.cpu().contiguous().clone() for name, weight in weights.items()}
    write_bytes(folder / _WEIGHTS_FILE, save(separate))
    stored.write(folder, body)


def load_weights(folder: Path, stored: Format) -> tuple[dict[str, Any], dict[str, Tensor]]:
    manifest = stored.verified(folder)
    try:
        return manifest, load_file(folder / _WEIGHTS_FILE)
    except (OSError, SafetensorError) as error:
        raise InputError(f"{folder / _WEIGHTS_FILE} is damaged ({error}). Copy it again.") from None
