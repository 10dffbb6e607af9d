"""The sentences of a batch of rows, each as a row of its own."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from entitype.common.arrays import Integers, mix
from entitype.common.arrow_lists import edges_of, lists_of, shifted

_MENTION_PARTS = ("piece_start", "piece_end", "label", "kind", "entity", "source", "primary")
SCORED_COLUMNS = [
    *("id", "pieces", "word_pieces", "sentence_ends", "untyped"),
    *(f"mentions.list.element.{name}" for name in _MENTION_PARTS),
]
# Entities and labels are counted by their hashes. English Wikipedia has a tenth as many as this.
SLOTS = 1 << 26


class SelectionSpans(NamedTuple):
    """The spans by which sentences are chosen. Entities and labels are numbers below SLOTS."""

    sentences: Integers
    entities: Integers
    weights: NDArray[np.float64]
    owners: Integers
    """The span that has each of the `labels`."""
    labels: Integers


class Sentences:
    """Words and pieces are counted through all the rows. Sentence i starts at word `edges[i]`."""

    rarest_share = 3e-4
    """Labels that are rarer than this share are worth no more, since they are often wrong."""

    def __init__(self, rows: pa.RecordBatch) -> None:
        self._rows, self.mentions = rows, rows["mentions"].flatten()
        self._row_pieces, row_words = edges_of(rows["pieces"]), edges_of(rows["word_pieces"])
        firsts = shifted(rows["word_pieces"], self._row_pieces)
        self._word_pieces = np.append(firsts, self._row_pieces[-1])
        self.edges = np.append(0, shifted(rows["sentence_ends"], row_words))
        self._row_of = np.arange(len(rows)).repeat(np.diff(edges_of(rows["sentence_ends"])))
        self.is_name = np.asarray(pc.equal(self.mentions.field("kind"), "name"))
        self.words, self.pieces = np.diff(self.edges), np.diff(self._word_pieces[self.edges])

    @cached_property
    def ids(self) -> Integers:
        """Each sentence's id, made from its row's id and its index in that row."""
        within = np.arange(len(self._row_of)) - edges_of(self._rows["sentence_ends"])[self._row_of]
        rows = self._rows["id"].to_numpy()[self._row_of]
        return (mix(rows.view(np.uint64)) + within.astype(np.uint64)).view(np.int64)

    def sentences_with(self, column: str) -> Integers:
        """Return the sentence in which each of the `mentions`, or `untyped` names, starts."""
        return self.sentence_of(self.spans(column)[0])

    def sentence_of(self, words: Integers) -> Integers:
        return np.searchsorted(self.edges, words, "right") - 1

    def as_pieces(self, chosen: NDArray[np.bool_], schema: pa.Schema) -> pa.RecordBatch:
        """Return the chosen sentences as rows, with their pieces and mentions."""
        edges, owners = self._word_pieces[self.edges], self.sentences_with("mentions")
        kept = chosen[owners]
        owners, mentions = owners[kept], self.mentions.filter(kept)
        parts = {field.name: mentions.field(field.name) for field in mentions.type}
        for name in ("piece_start", "piece_end"):
            places = shifted(self._rows["mentions"], self._row_pieces, name)[kept]
            parts[name] = pa.array(places.clip(max=edges[owners + 1]) - edges[owners], pa.int32())
        fields = list(schema.field("mentions").type.value_type)
        moved = pa.StructArray.from_arrays([parts[field.name] for field in fields], fields=fields)
        pieces = self._rows["pieces"].flatten().filter(chosen.repeat(self.pieces))
        counts = np.bincount(owners, minlength=len(chosen))
        columns = (
            self.ids[chosen],
            lists_of(pieces, self.pieces[chosen]),
            lists_of(moved, counts[chosen]),
        )
        return pa.record_batch(list(columns), schema=schema)

    def selection_spans(self) -> SelectionSpans:
        """Return each typed name, with its type as its only label."""
        names = self.mentions.filter(self.is_name)
        entities, types = hashed(names.field("entity")), names.field("label").to_numpy()
        sentences = self.sentences_with("mentions")[self.is_name]
        return SelectionSpans(
            sentences, entities, np.ones(len(names)), np.arange(len(names)), types
        )

    def spans(self, column: str) -> tuple[Integers, Integers]:
        """Return the starts and ends of a column's spans, in words."""
        start, end = (
            shifted(self._rows[column], self._row_pieces, name) for name in _MENTION_PARTS[:2]
        )
        words = self._word_pieces
        return np.searchsorted(words, start, "right") - 1, np.searchsorted(words, end)


def hashed(texts: pa.Array) -> Integers:
    distinct = texts.fill_null("").dictionary_encode()
    slots = [xxh3_64_intdigest(text.encode()) % SLOTS for text in distinct.dictionary.to_pylist()]
    return np.array(slots, np.int64).take(np.asarray(distinct.indices))
