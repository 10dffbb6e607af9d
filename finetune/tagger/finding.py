"""What a tagger's name stands for: one of entitype's folders, or a token classifier's files."""

import json
from pathlib import Path
from typing import Any

from entitype.common.errors import InputError
from entitype.common.hub import locate
from entitype.common.model_files import ModelFiles
from entitype.finetune.tagger.storage import TAGGER


def find_tagger(name: str | Path) -> Path | ModelFiles:
    """Both kinds have a config.json, which is judged before any weights are fetched."""
    try:
        TAGGER.read(folder := locate(name, TAGGER))
    except InputError:
        if "model_type" not in (config := _config(str(name))):
            raise
    else:
        return folder
    kinds = config.get("architectures") or []
    if kinds and not any(str(kind).endswith("ForTokenClassification") for kind in kinds):
        raise InputError(
            f"{name} is a {kinds[0]}, and no token classifier. Give a tagger, or a model such as "
            f"dslim/bert-base-NER. To train a tagger on this one, use --features hf:{name}."
        )
    return ModelFiles.find(str(name))


def _config(name: str) -> dict[str, Any]:
    """The folder's config.json, or the one that `locate` has fetched. Empty if there is none."""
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
