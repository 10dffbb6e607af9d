"""Finding a Hugging Face model's files, and storing them with a tagger."""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from entitype.common.errors import InputError
from entitype.common.files import atomic, file_fingerprint, fingerprint
from entitype.common.hub import downloading, fetch_rest
from entitype.common.manifest import Format

TRANSFORMER = Format("transformer", version=1, made_by="entitype train", file_name="source.json")

_HUB_ID = re.compile(r"(?P<repository>(?:\w[\w.-]*/)?\w[\w.-]*)(?:@(?P<revision>[\w./-]+))?")
_WEIGHTS = ["model.safetensors*", "model-*-of-*.safetensors"]
_DESCRIPTION = [
    "config.json",
    "tokenizer*",
    "vocab.*",
    "merges.txt",
    "s*piece*.model",
    "spm.model",
    "bpe.codes",
    "special_tokens_map.json",
    "added_tokens.json",
]


@dataclass(frozen=True)
class ModelFiles:
    """`hub_id` is `owner/name@commit`. Without `has_weights`, the tagger holds the weights."""

    name: str
    folder: Path
    fingerprint: str
    hub_id: str | None = None
    has_weights: bool = True

    @classmethod
    def find(cls, name: str) -> "ModelFiles":
        """Open a folder, `owner/name[@revision]` on the hub, or what `export` wrote."""
        folder = Path(name).expanduser()
        if (folder / TRANSFORMER.file_name).is_file():
            manifest = TRANSFORMER.verified(folder)
            if manifest["hub_id"]:
                return cls._download(manifest["hub_id"])
            return cls(name, folder, manifest["fingerprint"], has_weights=manifest["has_weights"])
        if not folder.is_dir():
            return cls._download(name)
        if not (folder / "config.json").is_file():
            raise InputError(f"{name} has no config.json. Give a folder made by `save_pretrained`.")
        _require_weights(name, folder)
        files = _files(folder, _DESCRIPTION + _WEIGHTS)
        return cls(name, folder, fingerprint([file_fingerprint(path) for path in files]))

    def export(self, folder: Path, tokenizer: Any, *, tuned: bool) -> None:
        """Store a hub model's id, or copy a local model. A `tuned` model's weights are left out."""
        hub_id = None if tuned else self.hub_id
        with atomic(folder) as draft:
            draft.mkdir()
            if not hub_id:
                tokenizer.save_pretrained(draft)
                for path in _files(self.folder, ["config.json", *([] if tuned else _WEIGHTS)]):
                    shutil.copyfile(path, draft / path.name)
            body = {"hub_id": hub_id, "has_weights": not tuned, "fingerprint": self.fingerprint}
            TRANSFORMER.write(draft, body)

    @contextmanager
    def loading(self) -> Iterator[None]:
        """Turn the library's failures into one message."""
        try:
            with quiet_transformers():
                yield
        except InputError:
            raise
        except Exception as error:  # each kind of model fails in ways of its own
            cause = " ".join(str(error).split())[:300]
            if "trust_remote_code" in str(error):
                cause = "it needs code of its own, which entitype never runs"
            raise InputError(
                f"The model {self.name} cannot be loaded ({cause}). Give a text encoder that "
                "transformers knows, with its tokenizer."
            ) from None

    @classmethod
    def _download(cls, name: str) -> "ModelFiles":
        repository, folder = _fetch(name, _DESCRIPTION + _WEIGHTS)
        _require_weights(name, folder)
        hub_id = f"{repository}@{folder.name}"
        return cls(name, folder, fingerprint(hub_id), hub_id)


@contextmanager
def quiet_transformers() -> Iterator[None]:
    """Hide the progress bars of transformers, and its list of unused layers."""
    from transformers.utils import logging

    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()


def require_model(name: str) -> None:
    """Refuse a name that is neither a folder nor on the hub. No weights are fetched."""
    if not Path(name).expanduser().is_dir():
        _fetch(name, [])


def _fetch(name: str, patterns: list[str]) -> tuple[str, Path]:
    """The repository, and a folder with its config.json and the files that match `patterns`.

    A name that starts with a local folder is a path, so a typing error is never downloaded.
    """
    parts = _HUB_ID.fullmatch(name)
    if not parts or ("/" in name and Path(name).parent.exists()):
        raise InputError(f"There is no model folder at {name}. Check the path.")

    import huggingface_hub as hub

    repository = parts["repository"]
    with downloading(name, f"There is no model folder at {name}"):
        config = hub.hf_hub_download(repository, "config.json", revision=parts["revision"])
        folder = Path(config).parent
        if patterns:
            fetch_rest(repository, folder, patterns)
    return repository, folder


def _files(folder: Path, patterns: list[str]) -> list[Path]:
    return sorted({path for pattern in patterns for path in folder.glob(pattern) if path.is_file()})


def _require_weights(name: str, folder: Path) -> None:
    if not _files(folder, _WEIGHTS):
        raise InputError(
            f"{name} has no model.safetensors, and pickled weights are never read. If you trust "
            "the model, load it with transformers and give the folder that `save_pretrained` makes."
        )
