"""A corpus in forms that other tools read."""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import orjson

from entitype.common.shards import Corpus
from entitype.pipeline.types.families import ORGANIZATION, PERSON, PLACE, family

_MENTION_FIELDS = ("start", "end", "type", "entity", "kind", "source", "primary")
_COARSE = {PERSON: "PER", PLACE: "LOC", ORGANIZATION: "ORG"}
# `train` knows these labels by the mark, which every part of a split file keeps.
_DOCUMENT_START = "-DOCSTART- -AUTOMATIC-\tO\n\n"
_WORD_COLUMNS = ("word_starts", "word_ends", "sentence_ends")


def jsonl_lines(corpus: Corpus) -> Iterator[bytes]:
    """A line a row, unmasked."""
    for row in corpus.rows(["title", "text", "mentions", "open_mentions"]):
        row["mentions"] = [{key: each[key] for key in _MENTION_FIELDS} for each in row["mentions"]]
        yield orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE)


def conll_lines(
    corpus: Corpus, *, coarse: bool, names_only: bool, complete: bool = False
) -> Iterator[bytes]:
    """A sentence at a time: a word and its IOB2 tag a line, and `-DOCSTART-` before each article.

    With `complete`, sentences that hold a name without a type are left out, as it would read `O`.
    """
    title = None
    for row in corpus.rows(["title", "text", "mentions", "untyped", *_WORD_COLUMNS]):
        for sentence in _sentences(row, coarse, names_only, complete):
            opening = _DOCUMENT_START if row["title"] != title else ""
            title = row["title"]
            yield (opening + sentence).encode()


def coarse_type(label: str) -> str:
    """PER, LOC, ORG, MISC, DATE or NUMBER. A label that is no path is the user's, and stays."""
    if not label.startswith("/"):
        return label
    kind = family(label)
    return kind.upper() if kind in ("date", "number") else _COARSE.get(kind, "MISC")


def _sentences(
    row: dict[str, Any], coarse: bool, names_only: bool, complete: bool
) -> Iterator[str]:
    text, starts, ends = row["text"], row["word_starts"], row["word_ends"]
    tags = ["O"] * len(starts)
    for mention in row["mentions"]:
        if mention["kind"] == "name" or not names_only:
            label = coarse_type(mention["type"]) if coarse else "_".join(mention["type"].split())
            first, last = bisect_left(starts, mention["start"]), bisect_left(starts, mention["end"])
            for word in range(first, last):
                tags[word] = f"{'B' if word == first else 'I'}-{label}"
    untyped = {bisect_left(starts, name["start"]) for name in row["untyped"]} if complete else set()
    for first, last in pairwise([0, *row["sentence_ends"]]):
        words = range(first, last)
        if untyped.isdisjoint(words):
            yield "".join(f"{text[starts[at] : ends[at]]}\t{tags[at]}\n" for at in words) + "\n"
