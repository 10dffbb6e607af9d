"""An int8 export in the cache, which stands in for a large model on a CPU."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from entitype.common.cache import cache_folder, cached
from entitype.common.errors import InputError
from entitype.common.files import fingerprint, remove
from entitype.common.manifest import Format
from entitype.common.model_files import TRANSFORMER, ModelFiles
from entitype.common.progress import note
from entitype.finetune.tagger.finding import EncoderFiles, model_fingerprint
from entitype.runtime.exported.folder import open_exported
from entitype.runtime.exported.format import EXPORTED
from entitype.runtime.models.model import Model

LEAST_AGREEMENT = 98.0
"""Stricter than that of `--int8`, since nobody asked for this."""
LEAST_BYTES = 50_000_000
"""A smaller model would take longer to export than it gains."""

_TAGGER = "tagger"
_CACHE = Format("export-cache", version=1, made_by="entitype tag", checked=(f"{_TAGGER}/**/*.*",))

_Original = Path | EncoderFiles | ModelFiles


def cached_export(found: _Original, find: Mapping[str, str]) -> Model | None:
    """None if torch is to run the model: it is small, cannot be exported, or loses too much."""
    if not _is_large(found if isinstance(found, Path) else found.folder):
        return None
    key = fingerprint(EXPORTED.version, model_fingerprint(found), list(find.items()))
    folder = cache_folder() / "exports" / key
    try:
        manifest = cached(folder, _CACHE, lambda _: _fill(found, find, folder / _TAGGER))
    except InputError:  # the cache is read-only, or the model has a fault that torch will name
        return None
    return open_exported(folder / _TAGGER) if manifest and manifest["is_usable"] else None


def _is_large(folder: Path) -> bool:
    """A tagger only names a transformer that is on the hub."""
    sizes = map(os.path.getsize, folder.rglob("*.safetensors"))
    sources = (TRANSFORMER.read(path.parent) for path in folder.rglob(TRANSFORMER.file_name))
    return sum(sizes) >= LEAST_BYTES or any(source["hub_id"] for source in sources)


def _fill(found: _Original, find: Mapping[str, str], folder: Path) -> dict[str, Any]:
    import torch

    from entitype.finetune.export.check import SAMPLE, compare, sentences_to_check
    from entitype.finetune.export.folder import require_exportable
    from entitype.finetune.export.run import write_exported
    from entitype.finetune.tagger.originals import open_original
    from entitype.formats.labelled.options import ReadOptions
    from entitype.runtime.tagger import Tagger

    original = open_original(found, find, torch.device("cpu"))
    note(f"Preparing an int8 copy of the model for this CPU, once, in {folder.parent}.")
    remove(folder)
    folder.mkdir()
    try:
        require_exportable(original, "It")
        EXPORTED.write(folder, write_exported(original, folder, int8=True))
        tagger = Tagger(original.model)
        sentences = sentences_to_check(tagger, SAMPLE, ReadOptions())
        found_alike = compare(tagger, Tagger(open_exported(folder)), sentences)
        is_usable = found_alike.is_telling and found_alike.percent >= LEAST_AGREEMENT
    except InputError:
        is_usable = False
    if not is_usable:
        note("No such copy gives this model's entities, so torch runs it.")
        remove(folder)
    return {"is_usable": is_usable}
