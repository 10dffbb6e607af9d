"""Drawing a plot with matplotlib, as SVG to put inside the page."""

import warnings
from collections.abc import Iterable, Mapping
from html import escape
from io import StringIO
from itertools import cycle, product
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.figure import Figure

from entitype.finetune.experiments.page.plots import Plot

_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9", "#8a8a8a")
_RULE = "#8884"  # Translucent, to suit a light page and a dark one.
# The keys are line styles, whose names matplotlib and CSS share.
_HATCHES = {"solid": "", "dashed": "////", "dotted": "...."}
_STYLE = {"svg.fonttype": "none", "text.parse_math": False, "axes.formatter.useoffset": False}
_NO_METADATA = dict.fromkeys(("Creator", "Date", "Format", "Type"))

LineStyle = dict[str, Any]


def choose_styles(systems: Iterable[str]) -> dict[str, LineStyle]:
    """Return each system's matplotlib properties. The `gid` becomes its CSS class."""
    pairs = zip(systems, cycle(product(_HATCHES, _COLOURS)))
    return {
        name: {"gid": f"s{number}", "color": colour, "linestyle": line}
        for number, (name, (line, colour)) in enumerate(pairs)
    }


def draw(plot: Plot, styles: Mapping[str, LineStyle], salt: str) -> str:
    """Return the SVG. Its ids are made from `salt`, so each plot on a page needs its own."""
    context = matplotlib.style.context(["default", _STYLE, {"svg.hashsalt": salt}])
    with context, warnings.catch_warnings(), StringIO() as file:
        # The browser draws the text, in fonts of its own.
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib .* natively")
        figure = (_bars if plot.kind == "bars" else _lines)(plot, styles)
        figure.savefig(file, format="svg", transparent=True, metadata=_NO_METADATA)
        svg = file.getvalue()
    for name, style in styles.items():
        group = f'<g id="{style["gid"]}">'
        svg = svg.replace(group, f"{group}<title>{escape(name)}</title>")
    # Every plot has the same group names, and ids must be unique, so they become classes.
    return svg[svg.index("<svg") :].replace('<g id="', '<g class="')


def _lines(plot: Plot, styles: Mapping[str, LineStyle]) -> Figure:
    figure = Figure(figsize=(6, 3.4), layout="constrained")
    axes = figure.add_subplot(xlabel=plot.x_title, ylabel=plot.y_title, frame_on=False)
    axes.grid(axis="y", color=_RULE)
    axes.tick_params(length=0)
    for name, values in plot.values.items():
        y, style = np.array(values, float), styles[name]
        if plot.kind == "steps":
            axes.stairs(y, np.linspace(0, 1, len(y) + 1), linewidth=1.5, **style)
        else:
            marker = "o" if plot.kind == "lines" or len(y) == 1 else ""
            axes.plot(np.arange(len(y)) + 1, y, marker=marker, **style)
    if plot.kind == "lines":
        axes.set_xticks(np.arange(len(plot.labels)) + 1, plot.labels)
        axes.set_xlim(0.5, len(plot.labels) + 0.5)
    elif plot.kind == "curves":
        axes.locator_params("x", integer=True, min_n_ticks=1)
    return figure


def _bars(plot: Plot, styles: Mapping[str, LineStyle]) -> Figure:
    """Draw horizontal bars, with each label above its bars so that a long one takes no width."""
    step = len(plot.values) + 1.9
    tops, height = step * np.arange(len(plot.labels)), step * len(plot.labels)
    figure = Figure(figsize=(6, 0.17 * (height + 1)))
    axes = figure.add_axes((0, 0, 0.92, 1), ylim=(height, -1))
    for top, label in zip(tops, plot.labels, strict=True):
        axes.axhline(top - 0.8, color=_RULE, linewidth=0.8)
        axes.text(0, top - 0.1, label.encode(errors="replace").decode(), va="center")
    for row, (name, values) in enumerate(plot.values.items(), 1):
        style, hatch = styles[name], _HATCHES[styles[name]["linestyle"]]
        bars = axes.barh(tops + row, np.array(values, float), hatch=hatch, **style)
        axes.bar_label(bars, fmt="%.1f", padding=4, fontsize=9, gid=style["gid"])
    axes.set_xlim(left=0)
    axes.set_axis_off()
    return figure
