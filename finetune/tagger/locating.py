"""Resolving a name to a tagger, an exported tagger, an encoder, a classifier or a list."""

import json
from pathlib import Path
from typing import Any, NamedTuple

from entitype.common.errors import InputError
from entitype.common.files import fingerprint
from entitype.common.hub import locate
from entitype.common.manifest import Format
from entitype.common.model_files import ModelFiles
from entitype.common.names import listed_file
from entitype.common.names.list_files import ListFile
from entitype.runtime.exported.format import EXPORTED

TAGGER = Format("tagger", version=3, made_by="entitype train", file_name="config.json")

_ENCODER_FORMAT = "entitype-encoder"


class EncoderFiles(NamedTuple):
    """An encoder that finds types by their names. `names` is its run's name table."""

    folder: Path
    names: Path | None
    fingerprint: str


class ExportedFiles(NamedTuple):
    folder: Path
    fingerprint: str


ModelSource = Path | EncoderFiles | ModelFiles | ExportedFiles | ListFile
"""A path is a trained tagger's folder."""


def find_tagger(name: str | Path, *, by_names: bool = False) -> ModelSource:
    """Find a model that has its own types or, with `by_names`, one that takes `--find`."""
    found = find_model(name)
    if by_names and not isinstance(found, EncoderFiles):
        raise InputError(
            f"{name} has its own types, and cannot take --find. Leave that out, or give an "
            "encoder from `entitype pretrain --config transformer`."
        )
    if isinstance(found, EncoderFiles) and not by_names:
        raise InputError(
            f"{name} is an encoder, and has no types of its own. Name some, as in "
            '--find "person,party=political party".'
        )
    return found


def find_model(name: str | Path) -> ModelSource:
    """Find any model. Its config.json is checked before any weights are fetched."""
    if (file := listed_file(name)) is not None:
        return ListFile.find(file)
    try:
        TAGGER.read(folder := locate(name, TAGGER))
    except InputError:
        config = _config(str(name)) or _config(str(Path(name, "encoder").expanduser().absolute()))
        if config.get("format") == EXPORTED.stamp({})["format"]:
            return ExportedFiles(locate(name, EXPORTED), fingerprint(config))
        if "model_type" not in config and config.get("format") != _ENCODER_FORMAT:
            raise
    else:
        return folder
    if config.get("format") == _ENCODER_FORMAT:
        if not config.get("span_head"):
            raise InputError(
                f"{name} is an encoder that cannot find types by their names, so it takes neither "
                "--find nor --start-from. Make one with the current `entitype pretrain --config "
                f"transformer`, or train a tagger with --features word,char-cnn,encoder:{name}."
            )
        from entitype.pretrain import Encoder

        return EncoderFiles(*Encoder.locate(name), fingerprint(config))
    kinds = config.get("architectures") or []
    if kinds and not any(str(kind).endswith("ForTokenClassification") for kind in kinds):
        raise InputError(
            f"{name} is a {kinds[0]}, not a token classifier. Give a tagger, or a model such as "
            f"dslim/bert-base-NER. To train a tagger on this one, use --features hf:{name}."
        )
    return ModelFiles.find(str(name))


def model_fingerprint(found: ModelSource) -> str:
    return fingerprint(TAGGER.read(found)) if isinstance(found, Path) else found.fingerprint


def _config(name: str) -> dict[str, Any]:
    """Read the folder's config.json, or the one that `locate` fetched. Return {} without one."""
    path = Path(name).expanduser()
    file: object = path / TAGGER.file_name
    try:
        if not path.parent.exists():
            from huggingface_hub import try_to_load_from_cache

            repository, _, revision = name.partition("@")
            file = try_to_load_from_cache(repository, TAGGER.file_name, revision=revision or None)
        config = json.loads(Path(file).read_bytes()) if isinstance(file, str | Path) else None
    except (OSError, ValueError):
        return {}
    return config if isinstance(config, dict) else {}
