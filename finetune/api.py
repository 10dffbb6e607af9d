"""The `Tagger` of the full install, which opens every kind of model."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Self

from entitype.common.errors import InputError
from entitype.common.model_files import ModelFiles
from entitype.common.names.list_files import ListFile
from entitype.finetune.tagger.locating import ExportedFiles, ModelSource, find_tagger
from entitype.formats.results import NameListOptions
from entitype.formats.type_names import Find, read_find
from entitype.runtime import tagger
from entitype.runtime.linking.loading import open_linker
from entitype.runtime.lists.model import ListModel
from entitype.runtime.models.model import Model

if TYPE_CHECKING:
    import torch

    from entitype.runtime.linking.linker import Linker


class Tagger(tagger.Tagger):
    """Finds the entities in text. An exported tagger opens without importing torch.

    >>> tagger = Tagger.load("runs/tagger")
    >>> [tagged] = tagger.tag(["Ada Berg left Oslo."])
    >>> [(entity.text, entity.type) for entity in tagged.entities]
    [('Ada Berg', 'PER'), ('Oslo', 'LOC')]
    """

    @classmethod
    def load(
        cls,
        name: str | Path,
        device: "str | torch.device | None" = None,
        *,
        find: Find | None = None,
        names: str | Path | None = None,
        link: str | Path | None = None,
    ) -> Self:
        """Open a tagger or a token classifier, in a folder or as `owner/name` on Hugging Face.

        With `find`, open an encoder as a tagger of those types, which are given as a string like
        that of `--find`, as a list, or as a dict of descriptions. No code is run from any model.
        The default device is a GPU where there is one. The name `names:FILE` opens a list of names
        as a tagger, while `names` is a list whose matches take precedence over the tagger's. `link`
        is a corpus that gives entities their titles.
        """
        types = {} if find is None else read_find(find)
        found = find_tagger(name, by_names=bool(types))
        linker = _linker(link, found)
        return cls(open_model(found, types, device), NameListOptions.of(names), linker)


def tagger_for_job(
    name: str,
    device: str | None,
    find: Mapping[str, str],
    names: NameListOptions | None = None,
    link: str | None = None,
) -> Tagger:
    """Like `Tagger.load`, but a job that was given GPUs never silently falls back on the CPU."""
    found = find_tagger(name, by_names=bool(find))
    linker = _linker(link, found)
    return Tagger(open_model(found, find, device, is_job=True, names=names), names, linker)


def _linker(link: str | Path | None, found: ModelSource) -> "Linker | None":
    return open_linker(link, found.folder if isinstance(found, ExportedFiles) else None)


def open_model(
    found: ModelSource,
    find: Mapping[str, str],
    device: "str | torch.device | None",
    *,
    is_job: bool = False,
    is_teacher: bool = False,
    names: NameListOptions | None = None,
) -> Model:
    """Open a model.

    On a CPU, a classifier or a teacher may run as a cached int8 export. Naming a device turns that
    off.
    """
    if isinstance(found, ListFile):
        return ListModel(found, names or NameListOptions())
    is_named = str(device or "auto") != "auto"
    if isinstance(found, ExportedFiles):
        if is_named and str(device) != "cpu" and not is_teacher:  # its student uses the device
            raise InputError(f"An exported tagger runs on the CPU, and not on {device}.")
        from entitype.runtime.exported.folder import open_exported

        return open_exported(found.folder)

    from entitype.common.tensors.devices import choose_device, job_device

    chosen = job_device(str(device or "auto")) if is_job else choose_device(device)
    if (is_teacher or isinstance(found, ModelFiles)) and chosen.type == "cpu" and not is_named:
        from entitype.finetune.export.cached import cached_export

        if model := cached_export(found, find):
            return model
    from entitype.finetune.tagger.torch_models import open_torch_model

    return open_torch_model(found, find, chosen).model
