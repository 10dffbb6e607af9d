"""Filling the page's template. It escapes every value, so a user's text stays text."""

from itertools import count

from entitype.common.templates import template
from entitype.finetune.experiments.page.drawing import choose_styles, draw
from entitype.finetune.experiments.page.plots import plots, size_plots
from entitype.finetune.experiments.report_tables import Record, greedy_table, legend, score_tables

_CONTEXT_WORDS = 25


def render_page(summary: Record) -> str:
    page = template(__file__, "page.html.jinja")
    names = dict.fromkeys(n for corpus in summary["corpora"].values() for n in corpus["systems"])
    styles, drawn = choose_styles(names), count()
    page.globals.update(plots=plots, score_tables=score_tables, segments=segments)
    page.globals.update(styles=styles, svg=lambda plot: draw(plot, styles, str(next(drawn))))
    return page.render(
        summary=summary,
        greedy=greedy_table(summary) if summary["greedy"] else None,
        size_plots=list(size_plots(summary)),
        legend=legend(summary),
    )


def segments(example: Record, side: str) -> list[tuple[str, str | None]]:
    """Split an error's sentence into (text, type) pairs, by its `gold` or `predicted` spans."""
    tokens: list[str] = example["tokens"]
    both: list[Record] = [*example["gold"], *example["predicted"]]
    done = max(0, min(span["start"] for span in both) - _CONTEXT_WORDS)
    end = max(span["end"] for span in both) + _CONTEXT_WORDS
    parts: list[tuple[str, str | None]] = [("…" * (done > 0), None)]
    for span in example[side]:
        parts.append((" ".join(tokens[done : span["start"]]), None))
        parts.append((" ".join(tokens[span["start"] : span["end"]]), span["type"]))
        done = span["end"]
    parts += [(" ".join(tokens[done:end]), None), ("…" * (end < len(tokens)), None)]
    return [(text, kind) for text, kind in parts if text or kind]
