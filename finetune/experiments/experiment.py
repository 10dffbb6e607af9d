"""An experiment as runs: a tagger for each system, corpus and seed."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

from entitype.common.errors import InputError
from entitype.common.files import fingerprint
from entitype.finetune.experiments.file import ExperimentFile, Overrides, read_experiment
from entitype.finetune.experiments.systems import System, list_systems, resolve
from entitype.finetune.settings import TaggerSettings
from entitype.formats.labelled.reading import SentenceStream
from entitype.formats.sentences import Sentence


@dataclass(frozen=True)
class Run:
    corpus: str
    system: str
    settings: TaggerSettings
    folder: Path
    train: str
    sets: dict[str, str]
    """The files to score, by name: `dev`, `test` and the out-of-domain sets."""

    def read(self, path: str) -> list[Sentence]:
        """Read a file without reporting on it, since that was done before the runs began."""
        return list(SentenceStream(path, self.settings.read))

    def __str__(self) -> str:
        return f"{self.corpus}, {self.system}, seed {self.settings.seed}"


@dataclass(frozen=True)
class Experiment:
    """With `dev_only`, no test file is ever opened."""

    file: ExperimentFile
    overrides: Overrides
    systems: list[System]
    out: Path
    dev_only: bool

    @classmethod
    def load(
        cls,
        path: Path,
        out: Path,
        overrides: Iterable[str] = (),
        *,
        config: str | None = None,
        seed: int | None = None,
        dev_only: bool = False,
    ) -> "Experiment":
        """Read the file, and check the settings of every run that it can lead to."""
        file, layer = read_experiment(path, overrides)
        seeds = layer.seeds if seed is None else (seed,)
        layer = layer.model_copy(update={"config": config or layer.config, "seeds": seeds})
        try:
            experiment = cls(file, layer, list_systems(file), out, dev_only)
            _check_runs(experiment)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        return experiment

    def runs(self, systems: Sequence[System]) -> list[Run]:
        """List the runs with every system's first seed first, so that a full table exists early."""
        cells = [
            self.cell(system, corpus)
            for corpus in self.file.corpora
            for system in systems
            if corpus in system.corpora
        ]
        return [run for turn in zip_longest(*cells) for run in turn if run]

    def cell(self, system: System, corpus: str) -> list[Run]:
        """Return the runs of one system on one corpus, one for each seed."""
        table = self.file.corpora[corpus]
        layers = [self.file.settings, table, *system.layers, self.overrides]
        try:
            settings = resolve(layers)
        except InputError as error:
            raise InputError(f"{system.name} on {corpus}: {error}") from None
        seeds = next((layer.seeds for layer in reversed(layers) if layer.seeds), self.file.seeds)
        folder = self.out / "runs" / _folder_name(corpus) / _folder_name(system.name)
        train, sets = table.train, self.sets(corpus)
        seeded = [settings.model_copy(update={"seed": seed}) for seed in seeds]
        return [Run(corpus, system.name, s, folder / f"seed-{s.seed}", train, sets) for s in seeded]

    def sets(self, corpus: str) -> dict[str, str]:
        table = self.file.corpora[corpus]
        hidden = {} if self.dev_only else {"test": table.test, **table.out_of_domain}
        return {name: path for name, path in {"dev": table.dev, **hidden}.items() if path}

    def stacked(self, added: Sequence[str]) -> System:
        """Return the first system plus these `[greedy]` features. Its baseline lacks the last."""
        base = self.systems[0]
        if not added:
            return base
        return System(
            name=" + ".join([base.name, *added]),
            layers=(*base.layers, *(Overrides(add=self.file.greedy[name]) for name in added)),
            corpora=base.corpora,
            against=" + ".join([base.name, *added[:-1]]),
        )


def _check_runs(experiment: Experiment) -> None:
    runs = experiment.runs([*experiment.systems, experiment.stacked(list(experiment.file.greedy))])
    for corpus in experiment.file.corpora:
        options = [run.settings.read for run in runs if run.corpus == corpus]
        if not options:
            raise InputError(f"No system runs on {corpus}. Add it to one's corpora, or remove it.")
        if any(other != options[0] for other in options):
            raise InputError(f"All systems must read {corpus} alike. Set read in its own table.")


def _folder_name(name: str) -> str:
    """Make a portable folder name. Names that differ only in case or punctuation stay distinct."""
    plain = "-".join(re.findall(r"[a-z0-9_]+", name.lower()))[:60]
    return plain if plain and plain == name else f"{plain}-{fingerprint(name)[:6]}".lstrip("-")
