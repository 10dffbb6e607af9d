"""Choosing the rows to look at, without reading a large corpus whole."""

import random
from collections.abc import Sequence
from dataclasses import replace
from difflib import get_close_matches
from itertools import islice
from typing import Any

from entitype.common.errors import InputError
from entitype.common.shards import SUBSETS, Corpus

Row = dict[str, Any]

_COLUMNS = ("title", "position", "text", "mentions", "untyped", "open_mentions")
_ROWS_TO_DRAW_FROM = 10_000
_MOST_TITLES_COMPARED = 50_000


def random_rows(corpus: Corpus, count: int, seed: int) -> list[Row]:
    """Draw rows uniformly from a few shards, which are themselves drawn at random."""
    generator = random.Random(seed)
    shards = _shards(corpus)
    generator.shuffle(shards)
    drawn, rows = [], 0
    while shards and rows < max(count, _ROWS_TO_DRAW_FROM):
        drawn.append(shards.pop())
        rows += drawn[-1]["rows"]
    places = generator.sample(range(rows), min(count, rows))
    wanted = set(places)
    found = {at: row for at, row in enumerate(_only(corpus, drawn).rows(_COLUMNS)) if at in wanted}
    return [found[place] for place in places]


def article_rows(corpus: Corpus, titles: Sequence[str]) -> list[Row]:
    """All the rows of these articles, in the order given."""
    found: dict[str, list[Row]] = {title.replace("_", " ").strip(): [] for title in titles}
    for shard in _shards(corpus):
        part = _only(corpus, [shard])
        if any(row["title"] in found for row in part.rows(["title"])):
            for row in part.rows(_COLUMNS):
                if row["title"] in found:
                    found[row["title"]].append(row)
    for title, rows in found.items():
        if not rows:
            known = {row["title"] for row in islice(corpus.rows(["title"]), _MOST_TITLES_COMPARED)}
            close = get_close_matches(title, known, n=1)
            remedy = f"Did you mean {close[0]!r}?" if close else "Give an article's exact title."
            raise InputError(f"{corpus.folder} has no article {title!r}. {remedy}")
    return [row for rows in found.values() for row in rows]


def _shards(corpus: Corpus) -> list[dict[str, Any]]:
    return [shard for subset in SUBSETS for shard in corpus.manifest["shards"][subset]]


def _only(corpus: Corpus, shards: list[dict[str, Any]]) -> Corpus:
    return replace(corpus, manifest={"shards": {"train": shards, "validation": []}})
