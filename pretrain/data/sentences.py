"""The sentences of a batch of rows, each as a row of its own."""

from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from entitype.common.arrays import edges_of, ranges, shifted
from entitype.common.masking import NO_LABEL, mix
from entitype.common.windows import Integers
from entitype.pretrain.model.places import ALONE, FIRST, INSIDE, LAST, OUTSIDE

_MENTION_PARTS = ("piece_start", "piece_end", "label", "kind", "entity", "source", "primary")
SCORED_COLUMNS = [
    *("id", "pieces", "word_pieces", "sentence_ends", "untyped"),
    *(f"mentions.list.element.{name}" for name in _MENTION_PARTS),
]
WORD_COLUMNS = ["text", "word_starts", "word_ends"]

# A word's place in a name, and its type. Either is NO_LABEL where it is not known.
LABELLED_WORDS = pa.schema(
    [
        ("id", pa.int64()),
        ("words", pa.list_(pa.string())),
        ("places", pa.list_(pa.int8())),
        ("types", pa.list_(pa.int32())),
    ]
)
# "He" has a type in the rows, but is no example of one.
_TYPED_KINDS = pa.array(["name", "date", "number"])


class Sentences:
    """Words and pieces are counted through all the rows. Sentence i starts at word `edges[i]`."""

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
        """From the row's id and the sentence's place in that row."""
        within = np.arange(len(self._row_of)) - edges_of(self._rows["sentence_ends"])[self._row_of]
        rows = self._rows["id"].to_numpy()[self._row_of]
        return (mix(rows.view(np.uint64)) + within.astype(np.uint64)).view(np.int64)

    def holding(self, column: str) -> Integers:
        """The sentence in which each of the `mentions`, or of the `untyped` names, starts."""
        return np.searchsorted(self.edges, self._spans(column)[0], "right") - 1

    def as_pieces(self, chosen: NDArray[np.bool_], schema: pa.Schema) -> pa.RecordBatch:
        """In the form of rows, with their pieces and mentions."""
        edges, owners = self._word_pieces[self.edges], self.holding("mentions")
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
            _lists(pieces, self.pieces[chosen]),
            _lists(moved, counts[chosen]),
        )
        return pa.record_batch(list(columns), schema=schema)

    def as_words(self, chosen: NDArray[np.bool_]) -> pa.RecordBatch:
        """As LABELLED_WORDS. A capital that no finder explained may be a name's, so it has none."""
        rows, sizes = self._rows, self.words[chosen]
        kept = ranges(self.edges[:-1][chosen], sizes)
        texts = rows["text"].to_pylist()
        origins = np.append(0, np.cumsum([len(text) for text in texts]))
        starts, ends = (shifted(rows[name], origins)[kept].tolist() for name in WORD_COLUMNS[1:])
        whole = "".join(texts)
        words = pa.array([whole[a:b] for a, b in zip(starts, ends, strict=True)], pa.string())

        places, types = np.full(self.edges[-1], OUTSIDE), np.full(self.edges[-1], NO_LABEL)
        places[kept[np.asarray(pc.not_equal(words, pc.utf8_lower(words)))]] = NO_LABEL
        places[self.edges[:-1][chosen]] = OUTSIDE
        starts, ends = self._spans("mentions")
        lengths = (ends - starts) * np.asarray(pc.is_in(self.mentions.field("kind"), _TYPED_KINDS))
        places[ranges(starts, ends - starts)] = OUTSIDE
        types[ranges(starts, lengths)] = self.mentions.field("label").to_numpy().repeat(lengths)
        for first, end in (starts[self.is_name], ends[self.is_name]), self._spans("untyped"):
            places[ranges(first, end - first)] = INSIDE
            places[first] = FIRST
            places[end - 1] = np.where(end - first > 1, LAST, ALONE)
        by_word = words, places[kept].astype(np.int8), types[kept].astype(np.int32)
        columns = self.ids[chosen], *(_lists(values, sizes) for values in by_word)
        return pa.record_batch(list(columns), schema=LABELLED_WORDS)

    def _spans(self, column: str) -> tuple[Integers, Integers]:
        """In words."""
        start, end = (
            shifted(self._rows[column], self._row_pieces, name) for name in _MENTION_PARTS[:2]
        )
        words = self._word_pieces
        return np.searchsorted(words, start, "right") - 1, np.searchsorted(words, end)


def _lists(values: object, sizes: Integers) -> pa.ListArray:
    return pa.ListArray.from_arrays(np.append(0, np.cumsum(sizes)).astype(np.int32), values)
