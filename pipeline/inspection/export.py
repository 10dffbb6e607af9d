"""Exports a corpus as JSON Lines, CoNLL or Parquet."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import islice, pairwise
from typing import Any, NamedTuple

import orjson
import pyarrow as pa

from entitype.common.output.parquet import parquet_chunks
from entitype.common.shards import Corpus
from entitype.pipeline.types.families import ORGANIZATION, PERSON, PLACE, family

_MENTION_FIELDS = ("start", "end", "type", "entity", "kind", "source", "primary")
_COARSE = {PERSON: "PER", PLACE: "LOC", ORGANIZATION: "ORG"}
# By this marker `train` recognises automatic labels, even in a part of a split file.
_DOCUMENT_START = "-DOCSTART- -AUTOMATIC-\tO\n\n"
_WORD_COLUMNS = ("word_starts", "word_ends", "sentence_ends")
_BATCH_SENTENCES = 10_000


class TaggedSentence(NamedTuple):
    title: str
    words: list[str]
    tags: list[str]  # in IOB2


def jsonl_lines(corpus: Corpus) -> Iterator[bytes]:
    """Yield one line per row, with the text unmasked."""
    for row in corpus.rows(["title", "text", "mentions", "open_mentions"]):
        row["mentions"] = [{key: each[key] for key in _MENTION_FIELDS} for each in row["mentions"]]
        yield orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE)


def tagged_sentences(
    corpus: Corpus, *, coarse: bool, names_only: bool, complete: bool
) -> Iterator[TaggedSentence]:
    """Yield every sentence. `complete` drops those with an untyped name, which would be `O`."""
    for row in corpus.rows(["title", "text", "mentions", "untyped", *_WORD_COLUMNS]):
        yield from _sentences(row, coarse, names_only, complete)


def conll_lines(sentences: Iterable[TaggedSentence]) -> Iterator[bytes]:
    """Yield CoNLL text: a word and its tag per line, and `-DOCSTART-` before each article."""
    last_title = None
    for title, words, tags in sentences:
        opening = _DOCUMENT_START if title != last_title else ""
        lines = "".join(f"{word}\t{tag}\n" for word, tag in zip(words, tags, strict=True))
        yield f"{opening}{lines}\n".encode()
        last_title = title


def parquet_file(
    sentences: Iterator[TaggedSentence], labels: Iterable[str], *, coarse: bool
) -> Iterator[bytes]:
    """Yield a Parquet file with a row per sentence. Tag ids cover all `labels`, used or not."""
    from datasets import ClassLabel, Features, List, Value

    types = dict.fromkeys(_tag_type(label, coarse) for label in labels)
    names = ["O", *(f"{prefix}-{name}" for name in types for prefix in "BI")]
    numbers = {name: number for number, name in enumerate(names)}
    schema = Features(
        automatic=Value("bool"),  # by this column `train` recognises automatic labels
        document_id=Value("string"),
        tokens=List(Value("string")),
        ner_tags=List(ClassLabel(names=names)),
    ).arrow_schema

    def tables() -> Iterator[pa.Table]:
        while batch := list(islice(sentences, _BATCH_SENTENCES)):
            titles, words, tags = zip(*batch, strict=True)
            ids = [[numbers[tag] for tag in own] for own in tags]
            yield pa.table([[True] * len(batch), titles, words, ids], schema=schema)

    return parquet_chunks(tables(), schema)


def coarse_type(label: str) -> str:
    """Return PER, LOC, ORG, MISC, DATE or NUMBER. A user's own label, with no leading /, stays."""
    if not label.startswith("/"):
        return label
    kind = family(label)
    return kind.upper() if kind in ("date", "number") else _COARSE.get(kind, "MISC")


def _tag_type(label: str, coarse: bool) -> str:
    return coarse_type(label) if coarse else "_".join(label.split())


def _sentences(
    row: dict[str, Any], coarse: bool, names_only: bool, complete: bool
) -> Iterator[TaggedSentence]:
    text, starts, ends = row["text"], row["word_starts"], row["word_ends"]
    tags = ["O"] * len(starts)
    for mention in row["mentions"]:
        if mention["kind"] == "name" or not names_only:
            label = _tag_type(mention["type"], coarse)
            first, last = bisect_left(starts, mention["start"]), bisect_left(starts, mention["end"])
            for word in range(first, last):
                tags[word] = f"{'B' if word == first else 'I'}-{label}"
    untyped = {bisect_left(starts, name["start"]) for name in row["untyped"]} if complete else set()
    for first, last in pairwise([0, *row["sentence_ends"]]):
        words = range(first, last)
        if untyped.isdisjoint(words):
            tokens = [text[starts[at] : ends[at]] for at in words]
            yield TaggedSentence(row["title"], tokens, tags[first:last])
