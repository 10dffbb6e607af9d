"""A corpus in numbers: how densely it is labelled, by what, and what was lost on the way."""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

from rich import box
from rich.table import Table
from rich.text import Text

from entitype.common.shards import Corpus

_DENSITIES = {"name_words": "name_density", "labelled_words": "labelled_density"}
_NAMES = {
    "name_words": "words in typed names",
    "untyped_names": "names without a type",
    "labelled_entities": "entities with open labels",
    "open_names": "names with open labels",
    "term_mentions": "mentions of terms",
    "other_namespaces": "pages in other namespaces",
    "overlong_mentions": "mentions too long for a row",
}


def summary(corpus: Corpus) -> dict[str, Any]:
    """The manifest's counts, with the two densities as percentages of white-space words."""
    counts = corpus.manifest["counts"]
    words = max(counts["words"], 1)
    return {
        "name_density": round(100 * counts["name_words"] / words, 2),
        "labelled_density": round(100 * counts["labelled_words"] / words, 2),
        **counts,
    }


def tables(counts: Mapping[str, Any], top: int) -> Iterator[Table]:
    """Format a `summary` as tables, with at most `top` lines of each long list."""
    overview = _table("Corpus", "Count", "Share")
    for key, value in counts.items():
        if isinstance(value, int):
            density = _DENSITIES.get(key)
            share = f"{counts[density]:.1f}% of words" if density else ""
            overview.add_row(_NAMES.get(key, key.replace("_", " ")), f"{value:,}", share)
    yield overview

    yield _ranking("Finder", counts["by_source"], len(counts["by_source"]), counts["mentions"])
    yield _ranking("Type", counts["by_type"], top, counts["mentions"])
    for title, key in (
        ("Open label", "by_open_label"),
        ("Term, by number of articles", "by_term"),
        ("Link target without a type", "untyped_targets"),
        ("Dropped template or paragraph", "dropped_templates"),
        ("Reason to skip a page", "skipped"),
    ):
        if counts.get(key):
            yield _ranking(title, counts[key], top)
    if pages := counts["skipped_pages"]:
        skipped = _table("Skipped page")
        skipped.add_column("Reason")
        for page in pages[:top]:
            skipped.add_row(_plain(page["title"]), _plain(page["reason"]))
        _add_rest(skipped, len(pages) - top)
        yield skipped


def _ranking(title: str, counts: Mapping[str, int], top: int, total: int = 0) -> Table:
    table = _table(title, "Count", *(["Share"] if total else []))
    for name, count in islice(sorted(counts.items(), key=lambda item: -item[1]), top):
        table.add_row(_plain(name), f"{count:,}", *([f"{count / total:.1%}"] if total else []))
    _add_rest(table, len(counts) - top)
    return table


def _table(title: str, *figures: str) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, min_width=64)
    table.add_column(title, overflow="fold")
    for figure in figures:
        table.add_column(figure, justify="right")
    return table


def _add_rest(table: Table, rest: int) -> None:
    if rest > 0:
        table.add_row(f"and {rest:,} more", style="dim")


def _plain(text: str) -> Text:
    """Escape a wiki's text, so that it acts as neither rich's markup nor a terminal's codes."""
    return Text("".join(letter if letter.isprintable() else "\ufffd" for letter in text))
