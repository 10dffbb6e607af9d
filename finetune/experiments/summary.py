"""An experiment's finished runs as the figures of its tables."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean, stdev
from typing import Any

import numpy as np

from entitype.finetune.experiments import bootstrap
from entitype.finetune.experiments.experiment import Experiment, Run
from entitype.finetune.experiments.greedy import Round
from entitype.finetune.experiments.results import Result
from entitype.finetune.experiments.systems import System
from entitype.finetune.tagger.scores import dev_key
from entitype.formats.evaluation import score
from entitype.formats.sentences import Sentence


@dataclass(frozen=True)
class Cell:
    """One system on one corpus. `results` holds the runs that have finished, by seed."""

    system: System
    runs: list[Run]
    results: dict[int, Result]

    @property
    def name(self) -> str:
        return self.system.name


@dataclass(frozen=True)
class CorpusResults:
    """The results of all the systems on one corpus."""

    corpus: str
    cells: list[Cell]

    @property
    def finished(self) -> list[Cell]:
        return [cell for cell in self.cells if cell.results]

    @cached_property
    def gold(self) -> dict[str, list[Sentence]]:
        """The sentences of each set. A corpus with no finished run need not be on this machine."""
        if not self.finished:
            return {}
        run = self.finished[0].runs[0]
        return {name: run.read(path) for name, path in run.sets.items()}

    def baseline(self, cell: Cell) -> Cell | None:
        name = cell.system.against or self.cells[0].name
        return next((c for c in self.finished if c.name == name and c is not cell), None)


def gather(experiment: Experiment, rounds: Sequence[Round]) -> list[CorpusResults]:
    """Collect the results. Rejected greedy stacks get no row, so their test scores stay unseen."""
    chosen = [step.candidates[step.chosen] for step in rounds if step.chosen is not None]
    tables = []
    for corpus in experiment.file.corpora:
        cells = []
        for system in (s for s in (*experiment.systems, *chosen) if corpus in s.corpora):
            runs = experiment.cell(system, corpus)
            results = {run.settings.seed: result for run in runs if (result := Result.of(run))}
            cells.append(Cell(system, runs, results))
        tables.append(CorpusResults(corpus, cells))
    return tables


def summarise(
    experiment: Experiment, tables: Sequence[CorpusResults], rounds: Sequence[Round]
) -> dict[str, Any]:
    """Return the content of report.json, except for the analyses."""
    return {
        "title": experiment.file.title,
        "notes": experiment.file.notes.strip(),
        "dev_only": experiment.dev_only,
        "resamples": bootstrap.RESAMPLES,
        "corpora": {table.corpus: _corpus(experiment, table) for table in tables},
        "greedy": [{"dev_f1": step.dev_f1, "chosen": step.chosen} for step in rounds],
    }


def mean_and_deviation(values: Sequence[float]) -> dict[str, Any]:
    """Return the mean and the sample standard deviation, which is None for a single value."""
    deviation = stdev(values) if len(values) > 1 else None
    return {"mean": fmean(values), "deviation": deviation, "by_seed": list(values)}


def _corpus(experiment: Experiment, table: CorpusResults) -> dict[str, Any]:
    systems = {cell.name: _system(experiment, table, cell) for cell in table.cells}
    for name in table.gold:
        _add_gains(systems, table, name)
    files = {"train": experiment.file.corpora[table.corpus].train, **experiment.sets(table.corpus)}
    return {"files": files, "systems": systems}


def _system(experiment: Experiment, table: CorpusResults, cell: Cell) -> dict[str, Any]:
    first = cell.runs[0]
    metrics = [result.metrics for result in cell.results.values()]
    settings = next((result.settings for result in cell.results.values()), first.settings)
    record = {
        "settings": settings.model_dump(mode="json", exclude={"seed"}),
        "folder": str(first.folder.parent.relative_to(experiment.out)),
        "seeds": list(cell.results),
        "unfinished": [r.settings.seed for r in cell.runs if r.settings.seed not in cell.results],
        "scores": {},
    }
    if not metrics:
        return record
    # Without a dev file, each seed held out sentences of its own, which only training scored.
    key = dev_key(metrics[0])
    scores = {key: mean_and_deviation([m[key]["f1"] for m in metrics])}
    scores |= {key if name == "dev" else name: _scores(table, cell, name) for name in table.gold}
    curves = [[epoch["dev_f1"] for epoch in m["epochs"]] for m in metrics if "dev" in m]
    return record | {
        "scores": scores,
        "best_epoch": [m["best_epoch"] for m in metrics],
        "training_seconds": [sum(epoch["seconds"] for epoch in m["epochs"]) for m in metrics],
        "dev_f1_by_epoch": curves,
    }


def _scores(table: CorpusResults, cell: Cell, name: str) -> dict[str, Any]:
    tagged = [result.sets[name] for result in cell.results.values()]
    scores = [score(table.gold[name], one.entities) for one in tagged]
    record = mean_and_deviation([s.f1 for s in scores])
    record["precision"] = fmean(s.precision for s in scores)
    record["recall"] = fmean(s.recall for s in scores)
    if attachment := [one.las for one in tagged if one.las is not None]:
        record["las"] = fmean(attachment)
    if published := cell.system.paper.get(table.corpus if name == "test" else name):
        record["paper"] = published
    return record


def _add_gains(systems: dict[str, Any], table: CorpusResults, name: str) -> None:
    pairs = [(cell, baseline) for cell in table.finished if (baseline := table.baseline(cell))]
    if not pairs or not table.gold[name]:
        return
    runs = [(cell.name, result) for cell in table.finished for result in cell.results.values()]
    counts = [bootstrap.count(table.gold[name], result.sets[name].entities) for _, result in runs]
    scores, owner = bootstrap.resample(counts), np.array([system for system, _ in runs])
    for cell, baseline in pairs:
        test = bootstrap.difference(*(scores[:, owner == c.name] for c in (cell, baseline)))
        key = dev_key(systems[cell.name]["scores"]) if name == "dev" else name
        own, other = (systems[c.name]["scores"][key] for c in (cell, baseline))
        own["gain"] = {"over": baseline.name, "f1": own["mean"] - other["mean"], **test._asdict()}
