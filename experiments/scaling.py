"""The plot of docs/results.md, as SVG on standard output, from the report of suite.toml."""

import json
import sys
from pathlib import Path
from statistics import fmean

import matplotlib
from matplotlib.figure import Figure

# Each system, and the folder that gives its place on the x axis.
BY_CORPUS = {"Our MiniLM and names, from the sample": "corpus", "Our MiniLM and names": "large"}
BY_TOKENS = {"MiniLM": None, "Our MiniLM, brief": "minilm-brief", "Our MiniLM": "minilm-large"}


def main(results: Path) -> None:
    corpora = json.loads((results / "suite/report.json").read_bytes())["corpora"].values()

    def f1(system: str) -> float:
        return fmean(corpus["systems"][system]["scores"]["test"]["mean"] for corpus in corpora)

    def words(corpus: str) -> float:
        manifest = json.loads((results / corpus / "manifest.json").read_bytes())
        return manifest["counts"]["words"] / 1e6

    def tokens(run: str | None) -> float:
        if not run:
            return 0
        last = (results / run / "log.jsonl").read_text().splitlines()[-1]
        return json.loads(last)["tokens"] / 1e6

    figure = Figure(figsize=(8, 3.2), layout="constrained")
    left, right = figure.subplots(1, 2, sharey=True)
    left.set(title="MiniLM and names, 3M tokens", xlabel="Words in the corpus, millions")
    right.set(title="MiniLM alone, the large sample", xlabel="Pretraining tokens, millions")
    left.set(ylabel="Test F1 on the suite")
    for axes, systems, place in (left, BY_CORPUS, words), (right, BY_TOKENS, tokens):
        points = [(place(folder), f1(system)) for system, folder in systems.items()]
        axes.plot(*zip(*points, strict=True), marker="o", color="#0072b2")
        for x, y in points:
            axes.annotate(f"{y:.1f}", (x, y), (0, 7), textcoords="offset points", ha="center")
        axes.set_xticks([x for x, _ in points], [f"{x:.1f}" for x, _ in points])
        axes.margins(0.1, 0.15)
        axes.grid(axis="y", color="#ddd")
        axes.spines[["top", "right"]].set_visible(False)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "scaling"}):
        figure.savefig(sys.stdout, format="svg", metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main(Path(sys.argv[1]))
