"""A cached int8 export, which replaces a large model on a CPU."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from entitype.common.cache import cache_folder, cached
from entitype.common.errors import InputError
from entitype.common.files import atomic, fingerprint, remove
from entitype.common.manifest import Format
from entitype.common.model_files import TRANSFORMER, ModelFiles
from entitype.common.progress import note
from entitype.finetune.tagger.locating import EncoderFiles, model_fingerprint
from entitype.runtime.exported.folder import open_exported
from entitype.runtime.exported.format import EXPORTED
from entitype.runtime.models.model import Model

LEAST_AGREEMENT = 98.0
"""This is stricter than the limit for `--int8`, since the user did not ask for the export."""
LEAST_FOR_TEACHERS = 90.0
"""Models other than classifiers are exported only as teachers, and a student differs far more."""
LEAST_BYTES = 50_000_000
"""A smaller model would take longer to export than it gains."""

_TAGGER = "tagger"
_CACHE = Format("export-cache", version=1, made_by="entitype tag", checked=(f"{_TAGGER}/**/*.*",))

_TorchFiles = Path | EncoderFiles | ModelFiles


def cached_export(found: _TorchFiles, find: Mapping[str, str]) -> Model | None:
    """Return None if torch should run the model: it is small, unexportable, or inexact in int8."""
    if not is_large(found):
        return None
    key = fingerprint(EXPORTED.version, model_fingerprint(found), list(find.items()))
    folder = cache_folder() / "exports" / key
    try:
        manifest = cached(folder, _CACHE, lambda _: _fill(found, find, folder / _TAGGER))
    except (InputError, OSError):  # the cache is read-only or full, or torch will report it
        return None
    return open_exported(folder / _TAGGER) if manifest and manifest["is_usable"] else None


def is_large(found: _TorchFiles) -> bool:
    """A transformer from the hub counts as large, though a tagger stores only its name."""
    folder = found if isinstance(found, Path) else found.folder
    sizes = map(os.path.getsize, folder.rglob("*.safetensors"))
    sources = (TRANSFORMER.read(path.parent) for path in folder.rglob(TRANSFORMER.file_name))
    return sum(sizes) >= LEAST_BYTES or any(source["hub_id"] for source in sources)


def _fill(found: _TorchFiles, find: Mapping[str, str], folder: Path) -> dict[str, Any]:
    import torch

    from entitype.finetune.export.check import FEW_ENTITIES, SAMPLE, compare, sentences_to_check
    from entitype.finetune.export.folder import require_exportable
    from entitype.finetune.export.run import write_exported
    from entitype.finetune.tagger.torch_models import open_torch_model
    from entitype.formats.labelled.options import ReadOptions
    from entitype.runtime.tagger import Tagger

    original = open_torch_model(found, find, torch.device("cpu"))
    tagger = Tagger(original.model)
    sentences = sentences_to_check(tagger, SAMPLE, ReadOptions())
    if tagger.needs or sum(map(len, tagger.predict(sentences))) < FEW_ENTITIES:
        return _unusable("it finds too few entities in the sample text to check a copy by")
    note(f"Preparing an int8 copy of the model for this CPU, once, in {folder.parent}.")
    remove(folder)
    try:
        with atomic(folder) as draft:
            draft.mkdir()
            require_exportable(original, "it")
            EXPORTED.write(draft, write_exported(original, draft, int8=True))
            percent = compare(tagger, Tagger(open_exported(draft)), sentences).percent
            if percent < (LEAST_AGREEMENT if isinstance(found, ModelFiles) else LEAST_FOR_TEACHERS):
                raise InputError(f"the copy agrees with it by only {percent:.1f} F1")
    except OSError:
        raise
    except Exception as error:  # ONNX Runtime raises nothing narrower
        return _unusable(" ".join(str(error).split())[:200].rstrip("."))
    return {"is_usable": True}


def _unusable(cause: str) -> dict[str, Any]:
    note(f"torch runs this model, and not a faster int8 copy: {cause}.")
    return {"is_usable": False}
