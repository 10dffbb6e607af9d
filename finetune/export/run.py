"""From a tagger's name to a checked folder of ONNX graphs."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import torch

from entitype.common.errors import EntitypeError, InputError
from entitype.common.hub import public_name
from entitype.common.links.format import LINK_TABLE_FOLDER
from entitype.common.links.table import LinkTable
from entitype.common.names.list_files import ListFile
from entitype.common.output import OutputFolder, layouts
from entitype.common.progress import warn
from entitype.finetune.export.card import model_card
from entitype.finetune.export.check import (
    FEW_ENTITIES,
    LEAST_AGREEMENT,
    SAMPLE,
    Comparison,
    compare,
    sentences_to_check,
)
from entitype.finetune.export.folder import require_exportable, write_files
from entitype.finetune.export.links import LINKS_IN_CARD
from entitype.finetune.export.quantize import quantize
from entitype.finetune.tagger.contents import exported_contents
from entitype.finetune.tagger.locating import TAGGER, ExportedFiles, find_tagger
from entitype.finetune.tagger.storage import TaggerParts
from entitype.finetune.tagger.torch_models import TorchModel, open_torch_model
from entitype.formats.labelled.options import ReadOptions
from entitype.runtime.exported.folder import open_exported
from entitype.runtime.exported.format import EXPORTED
from entitype.runtime.tagger import Tagger


class Exported(NamedTuple):
    comparison: Comparison
    megabytes: float


def export_tagger(
    name: str,
    out: Path,
    *,
    find: Mapping[str, str],
    int8: bool = False,
    check: Path | None = None,
    read: ReadOptions | None = None,
    links: LinkTable | None = None,
) -> Exported:
    """Export a tagger, and compare the two on the file `check`. An older export is set aside."""
    output = OutputFolder(out, layouts.EXPORTED)
    output.check([name, *filter(None, [check])])
    if isinstance(found := find_tagger(name, by_names=bool(find)), ExportedFiles):
        raise InputError(f"{name} is exported already. Give the tagger that it came from.")
    if isinstance(found, ListFile):
        raise InputError(f"{name} runs without torch as it is. Copy the list itself.")
    original = open_torch_model(found, find, torch.device("cpu"))
    require_exportable(original, name)
    tagger = Tagger(original.model)
    if tagger.needs and not check:
        raise InputError(
            f"{name} needs {', '.join(sorted(tagger.needs))} for each word. "
            "Give --check a CoNLL-U file that has them."
        )
    sentences = sentences_to_check(tagger, check or SAMPLE, (check and read) or ReadOptions())

    with output.held(), output.replacing() as draft:
        config = write_exported(original, draft, int8=int8) | {"source": public_name(name)}
        if links:
            links.save(draft / LINK_TABLE_FOLDER)
        EXPORTED.write(draft, config)
        comparison = compare(tagger, Tagger(open_exported(draft)), sentences)
        _check_agreement(comparison, name, int8=int8, exact=not int8 and not _is_bfloat16(original))
        contents = exported_contents(TAGGER.read(found)) if isinstance(found, Path) else []
        contents = [*contents, LINKS_IN_CARD] if links else contents
        (draft / "README.md").write_text(model_card(draft, config, comparison, contents), "utf-8")
        size = sum(path.stat().st_size for path in draft.rglob("*") if path.is_file())
    return Exported(comparison, size / 1e6)


def write_exported(original: TorchModel, folder: Path, *, int8: bool) -> dict[str, Any]:
    """Write everything but the manifest and the card, and return the manifest's content."""
    config = write_files(original, folder)
    for path in sorted(folder.rglob("*.onnx")) if int8 else ():
        quantize(path)
    return config | {"int8": int8}


def _is_bfloat16(original: TorchModel) -> bool:
    return isinstance(original, TaggerParts) and original.settings.inputs.hf_bfloat16


def _check_agreement(comparison: Comparison, name: str, *, int8: bool, exact: bool) -> None:
    agreement = f"its entities agree with those of {name} by {comparison.percent:.1f} F1"
    if int8 and not comparison.is_close(exact=False):
        raise InputError(
            f"The result in int8 lost too much: {agreement}, and the least is "
            f"{LEAST_AGREEMENT:g}. Nothing was written. Leave out --int8."
        )
    if not comparison.is_close(exact=exact):
        raise EntitypeError(
            f"The exported graph does not compute what {name} does: {agreement}, and scores differ "
            f"by up to {max(comparison.gaps, default=0):.3f}. Nothing was written."
        )
    if comparison.agreement.gold < FEW_ENTITIES:
        warn(
            f"{name} finds only {comparison.agreement.gold} entities in the checked sentences, too "
            "few for a reliable check. Export again with --check and a file of your own text."
        )
