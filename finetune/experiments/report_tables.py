"""A summary as tables of text, which the Markdown report and the page both show."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

Record = Mapping[str, Any]

_MARKUP = re.compile(r"[\\`*\[\]<>|&$~#]|(?<![^\W_])_|_(?![^\W_])")
_TEXT_COLUMNS = ("System", "Over", "Added")


class ReportTable(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]

    @classmethod
    def of(
        cls, title: str, rows: Sequence[Mapping[str, str]], order: Sequence[str]
    ) -> "ReportTable":
        """A column that no row fills is left out."""
        header = [name for name in order if any(row.get(name) for row in rows)]
        return cls(title, header, [[row.get(name, "") for name in header] for row in rows])

    @property
    def numeric(self) -> list[bool]:
        return [name not in _TEXT_COLUMNS for name in self.header]


def score_tables(name: str, corpus: Record) -> Iterator[ReportTable]:
    """Yield a table for the test set (or else dev), and one for each out-of-domain set."""
    files, systems = corpus["files"], corpus["systems"]
    yield _score_table(name, systems, "test" if "test" in files else "dev")
    for other in (key for key in files if key not in ("train", "dev", "test")):
        yield _score_table(f"{name}, tested out of domain on {other}", systems, other)


def greedy_table(summary: Record) -> ReportTable:
    steps = summary["greedy"]
    features = list(dict.fromkeys(name for step in steps for name in step["dev_f1"]))
    rows = [
        {
            "Round": str(number),
            **{f"+ {name}": f"{f1:.2f}" for name, f1 in step["dev_f1"].items()},
            "Added": step["chosen"] or "(unfinished)",
        }
        for number, step in enumerate(steps, 1)
    ]
    order = ["Round", *(f"+ {name}" for name in features), "Added"]
    return ReportTable.of("Greedy stacking, by mean dev F1", rows, order)


def legend(summary: Record) -> str:
    return (
        "Scores are means over seeds, ± one standard deviation. A gain's interval and two-sided p "
        f"come from {summary['resamples']:,} paired resamples of the sentences, for these seeds."
    )


def markdown(summary: Record) -> str:
    tables = [t for name, corpus in summary["corpora"].items() for t in score_tables(name, corpus)]
    if summary["greedy"]:
        tables.append(greedy_table(summary))
    parts = [f"# {_escaped(summary['title'])}", _escaped(summary["notes"])]
    parts += [
        f"## {_escaped(table.title)}\n\n{_markdown_table(table)}" for table in tables if table.rows
    ]
    return "\n\n".join(filter(None, [*parts, legend(summary)])) + "\n"


def _score_table(title: str, systems: Record, scored: str) -> ReportTable:
    first = next(iter(systems), None)
    dev = "agreement" if any("agreement" in one["scores"] for one in systems.values()) else "dev"
    scored, dev_header = dev if scored == "dev" else scored, f"{dev.capitalize()} F1"
    gains = [system["scores"].get(scored, {}).get("gain") for system in systems.values()]
    show_baselines = any(gain and gain["over"] != first for gain in gains)
    rows = []
    for (name, system), gain in zip(systems.items(), gains, strict=True):
        done, left = len(system["seeds"]), len(system["unfinished"])
        row = {"System": name, "Seeds": f"{done} of {done + left}" if left else str(done)}
        if scores := system["scores"].get(scored):
            if scored in (dev, "test"):
                row[dev_header] = _mean_and_deviation(system["scores"][dev])
            if scored != dev:
                row["Test F1"] = _mean_and_deviation(scores)
            figures = {"Paper": "paper", "LAS": "las"}
            row |= {head: f"{scores[key]:.2f}" for head, key in figures.items() if key in scores}
        if gain:
            row["Gain"] = f"{gain['f1']:+.2f}"
            row["Over"] = gain["over"] if show_baselines else ""
            row["95% interval"] = f"{gain['low']:+.2f} to {gain['high']:+.2f}"
            row["p"] = "< 0.001" if gain["p"] < 0.001 else f"{gain['p']:.3f}"
        rows.append(row)
    order = ["System", "Seeds", dev_header, "Test F1", "Paper", "LAS", "Gain", "Over"]
    return ReportTable.of(title, rows, [*order, "95% interval", "p"])


def _mean_and_deviation(scores: Record) -> str:
    deviation = scores["deviation"]
    return f"{scores['mean']:.2f}" + ("" if deviation is None else f" ± {deviation:.2f}")


def _markdown_table(table: ReportTable) -> str:
    """Pad the cells, so that the table also reads well in a terminal."""
    columns = []
    for name, cells, right in zip(
        table.header, zip(*table.rows, strict=True), table.numeric, strict=True
    ):
        head, *texts = [_escaped(name), *(cell if right else _escaped(cell) for cell in cells)]
        width = max(3, len(head), *map(len, texts))
        rule = "-" * (width - 1) + (":" if right else "-")
        columns.append([t.rjust(width) if right else t.ljust(width) for t in (head, rule, *texts)])
    return "\n".join(f"| {' | '.join(line)} |" for line in zip(*columns, strict=True))


def _escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))
