"""Training a plan's parser and tagger, and measuring them."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from entitype.common.progress import note
from entitype.finetune.models.examples import Examples
from entitype.finetune.parsing.biaffine import BiaffineParser
from entitype.finetune.parsing.syntax import attachment_score
from entitype.finetune.settings import TaggerSettings, TrainingSettings
from entitype.finetune.tagger.scores import SCORE_NAMES, score_key
from entitype.finetune.training.calibration import Predictions, calibrate, carry_over_calibration
from entitype.finetune.training.checkpoint import Checkpoint
from entitype.finetune.training.epochs import Trainer
from entitype.finetune.training.forgetting import changes_to_old_types
from entitype.finetune.training.missing_labels import types_in
from entitype.finetune.training.negatives import negative_sentences
from entitype.finetune.training.plan import PARSER_FOLDER, REFIT_FOLDER, Plan
from entitype.finetune.training.small_data_defaults import refit_epochs
from entitype.formats.evaluation import score
from entitype.formats.evaluation.uncertainty import f1_interval
from entitype.runtime.decoding.calibration import Calibration


def fit(plan: Plan, out: Path, device: torch.device) -> tuple[Plan, dict[str, Any]]:
    """Train, and return the plan that holds the final tagger, with that tagger's metrics."""
    settings = plan.tagger.settings
    plan.tagger.to(device)
    _fit_parser(plan, out / PARSER_FOLDER)
    train, dev = _examples(plan, "train"), _examples(plan, "dev")
    checkpoint = Checkpoint.resume(out, plan.key, plan.defaults)
    is_automatic = plan.parts["dev"].is_automatic
    score_name = SCORE_NAMES[score_key("dev", is_automatic)]
    Trainer(plan.tagger.network, settings, score_name).fit(train, dev, checkpoint, out)
    metrics = _progress(checkpoint, settings)
    for epoch in metrics["epochs"] if is_automatic else ():
        epoch["agreement"] = epoch.pop("dev_f1")
    on_dev = Predictions.of(plan.tagger.network, dev)
    calibration, entities = calibrate(plan, on_dev)
    metrics["calibration"] = {"entities": entities}
    _add_scores(metrics, "dev", plan, on_dev, calibration)
    metrics |= plan.leakage
    _add_attachment(metrics, "dev", plan)

    if plan.refits:
        size = len(plan.parts["train"].chosen) + len(dev.chosen)
        epochs = min(settings.epochs, refit_epochs(len(checkpoint.history), size))
        metrics["refit_epochs"] = epochs
        note(f"Training anew on all the sentences, for {epochs} epochs.")
        learned = plan.parts["train"].chosen
        first = Predictions.of(plan.tagger.network, train.only(learned))
        plan.tagger.to(torch.device("cpu"))
        plan = plan.with_all_sentences()
        plan.tagger.to(device)
        _fit_parser(plan, out / f"{REFIT_FOLDER}{PARSER_FOLDER}")
        trainer = Trainer(plan.tagger.network, settings.model_copy(update={"epochs": epochs}))
        checkpoint = Checkpoint.resume(out / REFIT_FOLDER, plan.key, plan.defaults)
        trainer.fit(train := _examples(plan, "train"), None, checkpoint, out / REFIT_FOLDER)
        second = Predictions.of(plan.tagger.network, train.only(learned))
        calibration = carry_over_calibration(calibration, plan.frozen_types, first, second)
    if "test" in plan.parts:
        on_test = Predictions.of(plan.tagger.network, _examples(plan, "test"))
        _add_scores(metrics, "test", plan, on_test, calibration)
        _add_attachment(metrics, "test", plan)
    if plan.base_tagger:
        metrics["old_types"] = changes_to_old_types(plan.base_tagger, plan.tagger, plan.parts)
    return replace(plan, tagger=replace(plan.tagger, calibration=calibration)), metrics


def _fit_parser(plan: Plan, folder: Path) -> None:
    parser, settings, parts = plan.tagger.syntax.parser, plan.tagger.settings, plan.parts
    if not isinstance(parser, BiaffineParser) or plan.frozen_types:
        return
    note("Training a parser, so that the tagger can read plain text (--set parser=none skips it).")
    answers = (s.relations if parser.gives_trees else s.pos for s in parts["dev"].sentences)
    dev_role = "dev" if any(answers) else "train"
    train, dev = (parser.examples(parts[r].sentences, reused=True) for r in ("train", dev_role))
    own = {
        "epochs": min(settings.parser_epochs, settings.epochs),
        "training": TrainingSettings(**plan.defaults["training"]),
    }
    trainer = Trainer(parser, settings.model_copy(update=own))
    trainer.fit(train, dev, Checkpoint.resume(folder, plan.key, plan.defaults), folder)
    note("Training the tagger.")


def _examples(plan: Plan, role: str) -> Examples:
    syntax, part = plan.tagger.syntax, plan.parts[role]
    if role == "train" and plan.base_tagger and (frozen := plan.frozen_types):
        types, words = types_in(part.sentences) - frozen, plan.base_tagger.tagger.vocabulary.words
        more = negative_sentences(part.sentences, types, words, plan.tagger.settings.seed)
        chosen = np.append(part.chosen, len(part.file) + np.arange(len(more)))
        part = replace(part, file=[*part.file, *more], chosen=chosen)
    file = syntax.for_tagging(part.file) if role == "test" else syntax.for_training(part.file)
    examples = plan.tagger.network.examples(file, name=part.name, reused=True)
    return replace(examples, chosen=part.chosen, unscored=part.supplied)


def _progress(checkpoint: Checkpoint, settings: TaggerSettings) -> dict[str, Any]:
    history, best = checkpoint.history, checkpoint.best
    is_late = len(history) >= settings.epochs and best.epoch > 0.9 * len(history)
    return {
        "train_tokens_per_second": sum(e.tokens for e in history) / sum(e.seconds for e in history),
        "best_epoch": best.epoch,
        "still_improving": is_late and best.dev_f1 < 100,
        "epochs": [asdict(epoch) for epoch in history],
    }


def _add_scores(
    metrics: dict[str, Any], role: str, plan: Plan, given: Predictions, calibration: Calibration
) -> None:
    pair = given.gold, [[one.span for one in spans] for spans in given.found]
    key = score_key(role, plan.parts[role].is_automatic)
    metrics[key] = score(*pair).to_json()
    metrics.setdefault("f1_intervals", {})[key] = f1_interval(*pair)
    if not plan.parts[role].is_automatic:
        metrics["calibration"][key] = given.before_and_after(calibration)


def _add_attachment(metrics: dict[str, Any], role: str, plan: Plan) -> None:
    """Record the parser's LAS on the test data, or on dev if there is no test data."""
    if (parser := plan.tagger.syntax.parser) and (role == "test" or "test" not in plan.parts):
        gold = plan.parts[role].sentences
        metrics["las"] = attachment_score(gold, parser.parse(gold))
