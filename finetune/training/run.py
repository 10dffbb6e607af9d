"""From labelled files to a tagger folder."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from entitype.common.errors import InputError
from entitype.common.output import OutputFolder, layouts
from entitype.common.progress import note, warn
from entitype.common.tensors.devices import device_name, job_device, out_of_memory
from entitype.finetune.settings import TaggerSettings
from entitype.finetune.tagger.card import LEAKAGE_WARNINGS, score_caveats
from entitype.finetune.tagger.contents import folder_contents, reveals_text
from entitype.finetune.tagger.locating import TAGGER
from entitype.finetune.tagger.storage import METRICS_FILE
from entitype.finetune.training import defaults as run_defaults
from entitype.finetune.training.base_tagger import BaseTagger
from entitype.finetune.training.fitting import fit
from entitype.finetune.training.forgetting import refuse_to_forget
from entitype.finetune.training.from_encoder import with_encoder
from entitype.finetune.training.learned_text import learned_files
from entitype.finetune.training.parts import DataPart, read_files
from entitype.finetune.training.plan import CHECKPOINTS, Plan, find_checkpoints, find_plan
from entitype.runtime.parsing.syntax import check_fields


def train_tagger(
    settings: TaggerSettings,
    out: Path,
    *,
    train: Path | str | Sequence[Path | str],
    dev: Path | str | None = None,
    test: Path | str | None = None,
) -> dict[str, Any]:
    """Train or resume, and return the metrics. An older tagger is set aside only at the end."""
    settings = with_encoder(settings)
    if settings.supply and not settings.start_from:
        raise InputError("--supply needs a tagger to supply those types. Give --start-from too.")
    train = [train] if isinstance(train, Path | str) else train
    check_output(settings, out, [*train, dev, test])
    return train_on(read_files(train, dev, test, settings.read), settings, out)


def check_output(settings: TaggerSettings, out: Path, files: Iterable[Path | str | None]) -> None:
    job_device(settings.device)
    OutputFolder(out, layouts.TAGGER).check(filter(None, [*files, *settings.sources]))


def train_on(files: dict[str, DataPart], settings: TaggerSettings, out: Path) -> dict[str, Any]:
    """Like `train_tagger`, for files already read: `train`, and optionally `dev` and `test`."""
    output, device = OutputFolder(out, layouts.TAGGER), job_device(settings.device)
    base_tagger = None
    if settings.start_from:
        base_tagger = BaseTagger.open(settings.start_from, device)
        settings = base_tagger.merged_settings(settings)
        files = base_tagger.with_supplied_labels(files, settings.supply)
    plan, is_finished = find_plan(settings, files, base_tagger, out)
    if is_finished:
        note(f"{out} already holds this tagger.")
        _report_contents(out)
        for reason in plan.leakage:
            warn(LEAKAGE_WARNINGS[reason])
        return dict(json.loads((out / METRICS_FILE).read_bytes()))
    if base_tagger:
        refuse_to_forget(base_tagger, files["train"], settings)
    for role, part in plan.parts.items():
        if (role == "train" and not plan.frozen_types) or plan.tagger.syntax.needs:
            check_fields(plan.tagger.network.needs, part.file, part.name)

    with output.held(), out_of_memory(device, "Lower training.batch, or use --set device=cpu."):
        defaults = run_defaults.to_record(plan.defaults)
        if others := [
            name
            for name, found in find_checkpoints(out)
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
        with output.replacing() as draft:
            plan.tagger.save(draft, _record(plan), metrics)
        output.remove(CHECKPOINTS)
    _report_contents(out)
    for message in score_caveats(metrics):
        warn(message)
    return metrics


def _record(plan: Plan) -> dict[str, Any]:
    """What the tagger's config.json says of its data."""
    base_tagger, learned = plan.base_tagger, list(learned_files(plan.parts["train"]))
    if base_tagger:
        # A file that is given again, perhaps corrected, replaces its earlier version.
        text = plan.parts["train"].file
        learned[:0] = [file for file in base_tagger.learned_files if not file.is_in(text)]
    return {
        "fingerprint": plan.whole_key,
        "defaults": run_defaults.to_record(plan.defaults),
        "data": {role: part.describe() for role, part in plan.parts.items()},
        "words": len(plan.tagger.vocabulary.words),
        "inherits_text": bool(base_tagger and reveals_text(base_tagger.config)),
        "learned_files": [file.to_json() for file in learned],
    }


def _report_contents(out: Path) -> None:
    config = TAGGER.read(out)
    say = warn if reveals_text(config) else note
    say(f"If you share {out}, know what it holds of yours. {' '.join(folder_contents(config))}")
