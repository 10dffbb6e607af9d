"""All the analyses of one corpus, on its test set or, if that stays unseen, on its dev set."""

from collections.abc import Container, Sequence
from typing import Any

import numpy as np

from entitype.finetune.experiments.analysis import breakdowns
from entitype.finetune.experiments.analysis.attention import most_attended
from entitype.finetune.experiments.analysis.mistakes import describe_mistakes
from entitype.finetune.experiments.experiment import Run
from entitype.finetune.experiments.results import Result
from entitype.finetune.experiments.summary import Cell, CorpusResults
from entitype.finetune.training.parts import choose_sentences
from entitype.formats.sentences import Sentence
from entitype.pretrain import Encoder


def analyse(table: CorpusResults, pretraining: Container[str] | None) -> dict[str, Any] | None:
    """`pretraining` holds the surface forms of the pretraining corpus's mentions."""
    name = next((name for name in ("test", "dev") if name in table.gold), None)
    if name is None:
        return None
    gold, first = table.gold[name], table.finished[0].runs[0]
    train = first.read(first.train)
    shared = {
        "type": breakdowns.types(gold),
        "sentence_length": breakdowns.SENTENCE_LENGTHS,
        "entity_length": breakdowns.ENTITY_LENGTHS,
    }
    if pretraining is not None:
        shared["pretraining"] = breakdowns.seen_in(pretraining)

    specs = (spec for cell in table.finished for spec in cell.runs[0].settings.feature_specs)
    encoders = dict.fromkeys(spec.argument for spec in specs if spec.name == "encoder")
    return {
        "set": name,
        "systems": {cell.name: _system(cell, name, gold, train, shared) for cell in table.finished},
        "attention": {path: most_attended(Encoder.load(path), gold) for path in encoders},
    }


def _system(
    cell: Cell,
    name: str,
    gold: Sequence[Sentence],
    train: Sequence[Sentence],
    shared: dict[str, breakdowns.Breakdown],
) -> dict[str, Any]:
    runs = [run for run in cell.runs if run.settings.seed in cell.results]
    results = [cell.results[run.settings.seed] for run in runs]
    tagged = [result.sets[name] for result in results]
    seeds = [
        {
            key: breakdowns.split_scores(gold, result.sets[name].entities, parts)
            for key, parts in (shared | {"training": _seen_in_training(run, result, train)}).items()
        }
        for run, result in zip(runs, results, strict=True)
    ]
    gates = np.sum([one.gates for one in tagged if one.gates], axis=0)
    return {
        "f1_by": {key: breakdowns.mean_scores([seed[key] for seed in seeds]) for key in seeds[0]},
        "gate_m": (100 * gates / gates.sum()).tolist() if gates.any() else None,
        "errors": describe_mistakes(gold, [one.entities for one in tagged]),
    }


def _seen_in_training(run: Run, result: Result, train: Sequence[Sentence]) -> breakdowns.Breakdown:
    holds_none_back = "dev" in run.sets or "refit_epochs" in result.metrics
    chosen, _ = choose_sentences(train, result.settings, has_dev=holds_none_back)
    names = {breakdowns.surface_form(train[n], span) for n in chosen for span in train[n].entities}
    return breakdowns.seen_in(names)
