"""Cutting annotated articles into rows of word pieces."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from entitype.common.arrays import Integers, ranges
from entitype.common.shards import OPEN_MENTION, SCHEMA
from entitype.pipeline.catalog.format import key_of
from entitype.pipeline.columns.characters import Bytes, codes_of
from entitype.pipeline.columns.places import count_before, last_up_to
from entitype.pipeline.columns.records import Articles, MentionColumns
from entitype.pipeline.columns.strings import slices
from entitype.pipeline.kernels import kernel
from entitype.pipeline.shards.sentences import sentence_stops
from entitype.pipeline.shards.words import TokenisedWords, WordCutter

UNMASKED = pa.schema([field for field in SCHEMA if field.name not in ("input_ids", "labels")])

# How good a place between two words is for a row's end.
_IN_MENTION, _WORD, _SENTENCE, _PARAGRAPH, _ARTICLE = range(5)


class _Placed(NamedTuple):
    """Mentions by their words, of which `lasts` is exclusive."""

    firsts: Integers
    lasts: Integers
    details: pa.StructArray


class RowCutter:
    """Rows hold whole paragraphs where they can, else whole sentences, else whole words."""

    def __init__(self, words: WordCutter, max_pieces: int) -> None:
        self._words, self._max_pieces = words, max_pieces
        self.overlong_mentions = 0  # left unlabelled, since no row could hold them

    def cut(self, articles: Articles, mentions: MentionColumns) -> tuple[pa.Table, Integers]:
        """All columns of the rows except the masked ones, and the article of each row."""
        codes, spans = codes_of(articles.text), np.stack([mentions.starts, mentions.ends], 1)
        words = self._words.cut(articles.text, codes, spans.ravel(), self._max_pieces)
        firsts, lasts = count_before(words.starts, spans.ravel()).reshape(-1, 2).T
        fits = words.first_pieces[lasts] - words.first_pieces[firsts] <= self._max_pieces
        details = mentions.details if fits.all() else mentions.details.filter(fits)
        placed = _Placed(firsts[fits], lasts[fits], details)

        ranks = np.full(len(words.first_pieces), _WORD, np.uint8)
        ranks[count_before(words.starts, sentence_stops(articles.text, codes))] = _SENTENCE
        ranks[ranges(placed.firsts + 1, np.maximum(placed.lasts - placed.firsts - 1, 0))] = (
            _IN_MENTION
        )
        paragraphs = count_before(words.starts, articles.paragraph_starts)
        ranks[paragraphs] = _PARAGRAPH
        ranks[first_words := paragraphs[articles.first_paragraphs]] = _ARTICLE
        edges = np.zeros(len(ranks), np.int64)
        edges = edges[: _find_edges(words.first_pieces, ranks, self._max_pieces, edges)]

        owners = np.searchsorted(first_words, edges[:-1], "right") - 1
        positions = np.arange(len(owners)) - np.searchsorted(owners, owners)
        titles = articles.titles[owners]
        named = zip(titles, positions.tolist(), strict=True)
        ranks[edges] = _ARTICLE
        columns = {
            "id": [key_of(f"{title}\n{position}") >> 1 for title, position in named],
            "title": titles,
            "position": positions,
            "text": slices(articles.text, words.starts[edges[:-1]], words.ends[edges[1:] - 1]),
            **_word_columns(words, edges, np.flatnonzero(ranks >= _SENTENCE)[1:]),
            **_mention_columns(words, edges, placed),
            "open_mentions": _open_mention_column(words, edges, mentions.open),
        }
        table = pa.table(columns, schema=UNMASKED)
        self.overlong_mentions += len(fits) - len(placed.firsts)
        return table, owners


def _word_columns(
    words: TokenisedWords, edges: Integers, sentence_ends: Integers
) -> dict[str, pa.Array]:
    firsts, sizes = edges[:-1], np.diff(edges)
    origins, first_pieces = words.starts[firsts].repeat(sizes), words.first_pieces[edges]
    sentences = np.searchsorted(sentence_ends, edges, "right")
    return {
        "word_starts": _lists(edges, words.starts - origins),
        "word_ends": _lists(edges, words.ends - origins),
        "word_pieces": _lists(edges, words.first_pieces[:-1] - first_pieces[:-1].repeat(sizes)),
        "sentence_ends": _lists(sentences, sentence_ends - firsts.repeat(np.diff(sentences))),
        "pieces": pa.ListArray.from_arrays(_integers(first_pieces), words.pieces),
    }


def _mention_columns(
    words: TokenisedWords, edges: Integers, placed: _Placed
) -> dict[str, pa.Array]:
    is_typed = placed.details.field("type").is_valid().to_numpy(zero_copy_only=False)
    columns = {}
    for name, chosen in (("mentions", is_typed), ("untyped", ~is_typed)):
        firsts, lasts = placed.firsts[chosen], placed.lasts[chosen]
        offsets = np.searchsorted(lasts, edges, "right")
        openers = edges[:-1].repeat(np.diff(offsets))
        origins, first_pieces = words.starts[openers], words.first_pieces[openers]
        spans = (
            words.starts[firsts] - origins,
            words.ends[lasts - 1] - origins,
            words.first_pieces[firsts] - first_pieces,
            words.first_pieces[lasts] - first_pieces,
        )
        details = placed.details.filter(chosen).flatten() if name == "mentions" else []
        fields = list(SCHEMA.field(name).type.value_type)
        records = pa.StructArray.from_arrays([*map(_integers, spans), *details], fields=fields)
        columns[name] = pa.ListArray.from_arrays(_integers(offsets), records)
    return columns


def _open_mention_column(
    words: TokenisedWords, edges: Integers, found: MentionColumns | None
) -> pa.Array:
    """Terms change no word or row, so one that splits a word or crosses rows is left out."""
    if found is None:
        return pa.array([[]] * (len(edges) - 1), SCHEMA.field("open_mentions").type)
    firsts, lasts = count_before(words.starts, found.starts), count_before(words.ends, found.ends)
    firsts, lasts = np.minimum([firsts, lasts], len(words.starts) - 1)
    rows = last_up_to(edges, firsts)
    fits = (words.starts[firsts] == found.starts) & (words.ends[lasts] == found.ends)
    fits &= lasts < edges[rows + 1]
    rows, details = rows[fits], found.details if fits.all() else found.details.filter(fits)
    spans = (places[fits] - words.starts[edges[rows]] for places in (found.starts, found.ends))
    columns = [*map(_integers, spans), *details.flatten()]
    records = pa.StructArray.from_arrays(columns, fields=list(OPEN_MENTION))
    return pa.ListArray.from_arrays(_integers(count_before(rows, np.arange(len(edges)))), records)


def _lists(offsets: Integers, values: Integers) -> pa.Array:
    return pa.ListArray.from_arrays(_integers(offsets), _integers(values))


def _integers(values: Integers) -> pa.Array:
    return pa.array(values.astype(np.int32))


@kernel
def _find_edges(first_pieces: Integers, ranks: Bytes, max_pieces: int, edges: Integers) -> int:
    """Each row ends at the last of the best places that fit. Gives the number of edges."""
    count, edge = 1, 0
    while edge < len(ranks) - 1:
        limit, best = first_pieces[edge] + max_pieces, _IN_MENTION
        for at in range(edge + 1, len(ranks)):
            if first_pieces[at] > limit or best == _ARTICLE:
                break
            if ranks[at] >= best:
                best, edge = ranks[at], at
        edges[count] = edge
        count += 1
    return count
