"""From labelled files to a tagger folder."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from entitype.common.output import OutputFolder, layouts
from entitype.common.progress import note, warn
from entitype.common.tensors.devices import device_name, job_device, out_of_memory
from entitype.finetune.settings import TaggerSettings
from entitype.finetune.tagger.card import FLATTERY, doubts
from entitype.finetune.tagger.storage import METRICS_FILE
from entitype.finetune.training import defaults as run_defaults
from entitype.finetune.training.fitting import fit
from entitype.finetune.training.origin import Origin
from entitype.finetune.training.parts import Part, read_files
from entitype.finetune.training.plan import CHECKPOINTS, begun, find_plan


def train_tagger(
    settings: TaggerSettings,
    out: Path,
    *,
    train: Path | str | Sequence[Path | str],
    dev: Path | str | None = None,
    test: Path | str | None = None,
) -> dict[str, Any]:
    """Train, or resume, and return the metrics. An older tagger is set aside once this is whole."""
    train = [train] if isinstance(train, Path | str) else train
    check_output(settings, out, [*train, dev, test])
    return train_on(read_files(train, dev, test, settings.read), settings, out)


def check_output(settings: TaggerSettings, out: Path, files: Iterable[Path | str | None]) -> None:
    job_device(settings.device)
    OutputFolder(out, layouts.TAGGER).check(filter(None, [*files, *settings.sources]))


def train_on(files: dict[str, Part], settings: TaggerSettings, out: Path) -> dict[str, Any]:
    """As `train_tagger`, for the parts `train`, and perhaps `dev` and `test`."""
    output, device, origin = OutputFolder(out, layouts.TAGGER), job_device(settings.device), None
    if settings.start_from:
        origin = Origin.open(settings.start_from, device)
        settings, files = origin.shaped(settings), origin.completed(files)
    plan, is_finished = find_plan(settings, files, origin, out)
    if is_finished:
        note(f"{out} already holds this tagger.")
        for reason in plan.flattery:
            warn(FLATTERY[reason])
        return dict(json.loads((out / METRICS_FILE).read_bytes()))
    for role, part in plan.parts.items():
        if role == "train" or plan.tagger.syntax.needs:
            plan.tagger.network.check_fields(part.file, part.name)

    with output.held(), out_of_memory(device, "Lower training.batch, or use --set device=cpu."):
        defaults = run_defaults.to_record(plan.defaults)
        if others := [
            name
            for name, found in begun(out)
            if (found.run, run_defaults.to_record(found.defaults)) != (plan.key, defaults)
        ]:
            warn(
                f"The checkpoint in {out} comes from other data or settings, and is kept as "
                f"{output.set_aside(others)}. Training starts afresh."
            )
        if plan.holds_out:
            size = len(plan.parts["dev"].chosen)
            note(f"With no --dev file, {size:,} of the training sentences stand in for one.")
        note(f"Training on {device_name(device)}.")
        plan, metrics = fit(plan, out, device)
        data = {role: part.describe() for role, part in plan.parts.items()}
        with output.replacing() as draft:
            record = {"fingerprint": plan.whole_key, "defaults": defaults, "data": data}
            plan.tagger.save(draft, record, metrics)
        output.remove(CHECKPOINTS)
    for message in doubts(metrics):
        warn(message)
    return metrics
