"""A corpus's figures as plots, ready to be drawn."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import zip_longest
from statistics import fmean
from typing import Literal, NamedTuple

from entitype.finetune.experiments.report_tables import Record

Values = Mapping[str, Sequence[float | None]]

_SEEN = "An entity is seen if the same surface form is labelled there, with any type."


class Plot(NamedTuple):
    """`values` holds each system's value for each of the `labels`, or None where it has none."""

    kind: Literal["curves", "lines", "steps", "bars"]
    title: str
    caption: str
    labels: list[str]
    values: Values
    x_title: str = ""
    y_title: str = "F1"


def plots(corpus: Record) -> Iterator[Plot]:
    if curves := _learning_curves(corpus["systems"]):
        epochs = [str(epoch + 1) for epoch in range(max(map(len, curves.values())))]
        caption = "The mean of the seeds that were still training."
        yield Plot("curves", "Learning curves", caption, epochs, curves, "Epoch", "Dev F1")
    if not corpus["analysis"]:
        return
    systems = corpus["analysis"]["systems"]
    for key, title in (("sentence_length", "sentence length"), ("entity_length", "entity length")):
        caption = "In brackets: how many gold entities there are."
        yield Plot("lines", f"F1 by {title}", caption, *_f1_by(systems, key), "Words")
    if gates := {name: system["gate_m"] for name, system in systems.items() if system["gate_m"]}:
        count = len(next(iter(gates.values())))
        bins = [f"{number / count:g}–{(number + 1) / count:g}" for number in range(count)]
        caption = "How far the Syn-LSTM's units let the tree into their memory."
        yield Plot("steps", "The gate m", caption, bins, gates, "Value of m", "Share of values, %")

    yield Plot("bars", "F1 by type", "The commonest type comes first.", *_f1_by(systems, "type"))
    errors = {name: system["errors"] for name, system in systems.items()}
    counts = {name: [kind["count"] for kind in kinds.values()] for name, kinds in errors.items()}
    caption = "Entities that overlap and differ count as one error."
    yield Plot("bars", "Errors by kind", caption, list(next(iter(errors.values()))), counts)
    for key, source in (("training", "training"), ("pretraining", "the pretraining corpus")):
        if any(key in system["f1_by"] for system in systems.values()):
            yield Plot("bars", f"F1 on mentions seen in {source}", _SEEN, *_f1_by(systems, key))


def size_plots(summary: Record) -> Iterator[Plot]:
    """Yield a plot for each group of corpora that are different-sized samples of the same files."""
    groups: dict[tuple[str, ...], dict[int | None, Record]] = {}
    for corpus in summary["corpora"].values():
        sizes = {system["settings"]["sentences"] for system in corpus["systems"].values()}
        if len(sizes) == 1:
            groups.setdefault(tuple(corpus["files"].values()), {})[sizes.pop()] = corpus
    for (train, *_), corpora in groups.items():
        if len(corpora) < 2:
            continue
        order = sorted(corpora, key=lambda size: size or math.inf)
        part = "test" if "test" in corpora[order[0]]["files"] else "dev"
        values: dict[str, list[float | None]] = {}
        for place, size in enumerate(order):
            for name, system in corpora[size]["systems"].items():
                if scores := system["scores"]:
                    part = part if part in scores else "agreement"
                    values.setdefault(name, [None] * len(order))[place] = scores[part]["mean"]
        labels = [f"{size:,}" if size else "all" for size in order]
        title, y_title = "F1 by labelled sentences", f"{part.capitalize()} F1"
        yield Plot("lines", title, f"Samples of {train}.", labels, values, "Sentences", y_title)


def _learning_curves(systems: Record) -> Values:
    return {
        name: [
            fmean(f1 for f1 in epoch if f1 is not None)
            for epoch in zip_longest(*system["dev_f1_by_epoch"])
        ]
        for name, system in systems.items()
        if system.get("dev_f1_by_epoch")
    }


def _f1_by(systems: Record, key: str) -> tuple[list[str], Values]:
    parts = {name: system["f1_by"][key] for name, system in systems.items()}
    labels = [
        f"{part} ({fmean(own[part]['gold'] for own in parts.values()):,.0f})"
        for part in next(iter(parts.values()))
    ]
    return labels, {name: [part["f1"] for part in own.values()] for name, own in parts.items()}
