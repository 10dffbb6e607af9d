"""`elmo:DIR`: the layers of ELMo, from a folder with its options and HDF5 files."""

import json
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from entitype.common.errors import InputError
from entitype.common.files import file_fingerprint, fingerprint
from entitype.common.manifest import Format
from entitype.common.text import read_text
from entitype.finetune.features.elmo.model import Elmo
from entitype.finetune.features.frozen import FrozenLayers
from entitype.finetune.features.stored import has_weights, load_weights, save_weights
from entitype.finetune.features.vocabulary import Vocabulary
from entitype.runtime.features.contexts import Document

ELMO = Format("elmo", version=1, made_by="entitype train")

_REMEDY = "Give a folder with one ELMo model: its options.json and its weights.hdf5."


class ElmoLayers(FrozenLayers):
    def _build(self, argument: str, vocabulary: Vocabulary) -> None:
        folder = Path(argument).expanduser()
        self.description, weights = (
            load_weights(folder, ELMO) if has_weights(folder, ELMO) else _read_public_files(folder)
        )
        try:
            self.elmo = Elmo(self.description["options"], weights)
            self.elmo.read([["fit"]])
        except (KeyError, TypeError, ValueError, IndexError, RuntimeError) as error:
            raise InputError(
                f"The options and the weights in {folder} do not fit ({error!r}). {_REMEDY}"
            ) from None
        self.fingerprint = self.description["fingerprint"]
        self._build_mix(1 + self.elmo.depth, self.elmo.width)

    def embed(self, documents: Sequence[Document]) -> Tensor:
        self.elmo.to(self.device)
        return self.elmo.read(list(chain(*documents)))

    def export(self, folder: Path) -> None:
        save_weights(folder, ELMO, self.description, self.elmo.weights)


def _read_public_files(folder: Path) -> tuple[dict[str, Any], dict[str, Tensor]]:
    """Read ELMo's published files. Their names vary, so the weights are found by their content."""
    import h5py

    def is_model(path: Path) -> bool:
        try:
            with h5py.File(path) as file:
                return "char_embed" in file
        except OSError as error:
            raise InputError(f"{path} is damaged ({error}). Download it again.") from None

    if not folder.is_dir():
        raise InputError(f"There is no folder at {folder}. {_REMEDY}")
    options_file = _only(folder, "options", list(folder.glob("*options*.json")))
    candidates = (path for path in folder.iterdir() if path.is_file() and h5py.is_hdf5(path))
    weights_file = _only(folder, "weights", list(filter(is_model, candidates)))
    try:
        options = json.loads(read_text(options_file))
    except ValueError as error:
        raise InputError(f"{options_file} is not JSON ({error}). Download it again.") from None

    with h5py.File(weights_file) as file:
        names: list[str] = []
        file.visit(names.append)
        arrays = {name: file[name][()] for name in names if isinstance(file[name], h5py.Dataset)}
    key = fingerprint(options, file_fingerprint(weights_file))
    weights = {name: torch.as_tensor(array, dtype=torch.float32) for name, array in arrays.items()}
    return {"options": options, "fingerprint": key}, weights


def _only(folder: Path, kind: str, found: list[Path]) -> Path:
    if len(found) != 1:
        raise InputError(f"{folder} holds {len(found) or 'no'} files of ELMo {kind}. {_REMEDY}")
    return found[0]
