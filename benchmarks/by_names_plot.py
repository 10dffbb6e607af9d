"""The plot of `benchmarks.by_names`."""

from collections.abc import Mapping
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

Curve = Mapping[str, float]
COLOURS = "#0072b2", "#d55e00"


def plot(by_words: Curve, by_sentences: Mapping[str, Curve], path: Path) -> None:
    figure = Figure(figsize=(8, 3.2), layout="constrained")
    left, right = figure.subplots(1, 2)
    left.set(title="By names alone", xlabel="Words in the corpus, millions")
    right.set(title="With labelled sentences", xlabel="Sentences")
    left.set(ylabel="Test F1 on CrossNER")
    for axes, curves in (left, {"": by_words}), (right, by_sentences):
        for (label, curve), colour, lift in zip(curves.items(), COLOURS, (7, -14), strict=False):
            axes.plot(list(curve), list(curve.values()), marker="o", color=colour, label=label)
            for x, y in curve.items():
                axes.annotate(
                    f"{y:.1f}", (x, y), (0, lift), textcoords="offset points", ha="center"
                )
        axes.margins(0.1, 0.2)
        axes.grid(axis="y", color="#ddd")
        axes.spines[["top", "right"]].set_visible(False)
    right.legend(frameon=False, loc="lower right")
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "by-names"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})
