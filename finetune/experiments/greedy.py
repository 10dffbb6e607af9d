"""Greedy stacking (Ghaddar and Langlais 2019, section 6.2), with each choice made on dev."""

from collections.abc import Iterator
from dataclasses import dataclass
from statistics import fmean

from entitype.common.errors import InputError
from entitype.finetune.experiments.experiment import Experiment
from entitype.finetune.experiments.results import Result
from entitype.finetune.experiments.systems import System


@dataclass(frozen=True)
class Round:
    """One round, in which each remaining feature is tried on top of those chosen so far."""

    candidates: dict[str, System]
    dev_f1: dict[str, float]
    """Each finished candidate's dev F1, averaged over seeds and then over corpora."""

    @property
    def chosen(self) -> str | None:
        if len(self.dev_f1) < len(self.candidates):
            return None
        return max(self.dev_f1, key=self.dev_f1.__getitem__)


def rounds(experiment: Experiment) -> Iterator[Round]:
    """Yield the rounds that the finished runs decide, and then the first undecided one."""
    added: list[str] = []
    while left := [name for name in experiment.file.greedy if name not in added]:
        candidates = {name: experiment.stacked([*added, name]) for name in left}
        scores = {name: _dev_f1(experiment, system) for name, system in candidates.items()}
        current = Round(candidates, {name: f1 for name, f1 in scores.items() if f1 is not None})
        yield current
        if current.chosen is None:
            return
        added.append(current.chosen)


def _dev_f1(experiment: Experiment, system: System) -> float | None:
    means = []
    for corpus in system.corpora:
        results = [Result.of(run) for run in experiment.cell(system, corpus)]
        if not all(results):
            return None
        metrics = [result.metrics for result in results if result]
        if any("dev" not in own for own in metrics):
            raise InputError(
                f"Greedy stacking chooses by dev F1, and {corpus} has only automatic labels. "
                "Give it a dev file that people labelled."
            )
        means.append(fmean(own["dev"]["f1"] for own in metrics))
    return fmean(means)
