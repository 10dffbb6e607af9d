"""The rows of an experiment's tables: its named systems, crossed with its grid."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any

from entitype.common.errors import InputError
from entitype.common.settings import Settings, check_settings, merge
from entitype.finetune import settings as tagger_settings
from entitype.finetune.experiments.file import ExperimentFile, Overrides, SystemEntry
from entitype.finetune.settings import TaggerSettings
from entitype.finetune.training.from_encoder import with_encoder

_GROUPS = {
    name for name, info in TaggerSettings.model_fields.items() if isinstance(info.default, Settings)
}


@dataclass(frozen=True)
class System:
    """One way to build a tagger. Its baseline is `against`, or else the table's first system."""

    name: str
    layers: tuple[Overrides, ...]
    corpora: tuple[str, ...]
    against: str | None = None
    paper: Mapping[str, float] = field(default_factory=dict)
    """Published F1, by the name of a corpus or of an out-of-domain set."""


def list_systems(file: ExperimentFile) -> list[System]:
    axes = list(_axes(file.grid))
    tables = file.systems or {"" if axes else "baseline": SystemEntry()}
    systems = []
    for (name, table), point in product(tables.items(), product(*axes)):
        corpora = table.corpora or tuple(file.corpora)
        paper = table.paper or {}
        labels = [label for label, _ in point]
        systems.append(
            System(
                name=_joined(name, *labels),
                layers=(table, *(layer for _, layer in point)),
                corpora=corpora,
                against=table.against and _joined(table.against, *labels),
                paper=paper if isinstance(paper, dict) else dict.fromkeys(corpora, paper),
            )
        )
    _check_names(file, systems)
    return systems


def resolve(layers: Sequence[Overrides]) -> TaggerSettings:
    """Merge layers of settings, of which later ones win, and then add and remove features."""
    config, values = None, dict[str, Any]()
    for layer in layers:
        config = layer.config or config
        values = merge(values, layer.model_extra or {})
    if "seed" in values:
        raise InputError("Write seeds = [N], not seed.")

    specs = list(map(str, with_encoder(tagger_settings.load(config, flags=values)).feature_specs))
    for layer in layers:
        for unwanted in layer.remove:
            kept = [spec for spec in specs if unwanted not in (spec, spec.partition(":")[0])]
            if kept == specs:
                raise InputError(f"There is no {unwanted} to remove from {', '.join(specs)}.")
            specs = kept
        specs += layer.add
    if not specs:
        raise InputError("No feature is left. Remove fewer, or add one.")
    return tagger_settings.load(config, flags={**values, "features": specs})


def _axes(grid: Mapping[str, Any], group: str = "") -> Iterator[list[tuple[str, Overrides]]]:
    """Yield the labelled values of each setting of the grid."""
    for dotted, values in grid.items():
        if dotted in _GROUPS and isinstance(values, dict):
            yield from _axes(values, f"{dotted}.")
            continue
        if not values or not isinstance(values, dict | list):
            raise InputError(f"grid.{group}{dotted}: give a list of values, or a table of them.")
        outer, _, key = f"{group}{dotted}".rpartition(".")
        named = values.items() if isinstance(values, dict) else [(None, v) for v in values]
        yield [
            (
                label or _label(key, value),
                check_settings(Overrides, {outer: {key: value}} if outer else {key: value}),
            )
            for label, value in named
        ]


def _label(key: str, value: Any) -> str:
    if isinstance(value, list):
        return " + ".join(map(str, value)) or "none"
    text = value if isinstance(value, str) else json.dumps(value, default=str)
    return text if key in ("model", "features", "add") else f"{key} = {text}"


def _joined(*parts: str) -> str:
    return ", ".join(filter(None, parts))


def _check_names(file: ExperimentFile, systems: Sequence[System]) -> None:
    names = [system.name for system in systems]
    sets = {*file.corpora, *(s for corpus in file.corpora.values() for s in corpus.out_of_domain)}
    for system in systems:
        if names.count(system.name) > 1:
            raise InputError(f"The grid gives {system.name!r} twice. List each value once.")
        if system.against is not None and system.against not in names:
            raise InputError(
                f"{system.name}: there is no system {system.against!r} to test against."
            )
        if unknown := (set(system.corpora) - file.corpora.keys()) | (system.paper.keys() - sets):
            raise InputError(f"{system.name}: there is no corpus {min(unknown)!r}.")
    for name, corpus in file.corpora.items():
        if corpus.out_of_domain.keys() & {"dev", "test"}:
            raise InputError(f"corpora.{name}: call its out-of-domain sets other than dev or test.")
        if "train" in corpus.out_of_domain:
            raise InputError(f"corpora.{name}: call its out-of-domain sets other than train.")
    if file.grid and any(system.paper for system in systems):
        raise InputError("A paper's figure is for one row, and [grid] makes several. Drop either.")
    if file.greedy and len(systems) > 1:
        raise InputError("[greedy] stacks features on one system. Leave one, and no grid.")
