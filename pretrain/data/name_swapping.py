"""Swapping a row's names for others of the same kind, from the corpus's list of typed titles.

A network that reads a small wiki many times memorises its names. Swapped names are new to it, as a
tagger's will be, so it must learn from their spelling and their context.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from entitype.common.arrays import Integers, ranges
from entitype.common.arrow_lists import edges_of
from entitype.common.labels import kinds_of
from entitype.common.masking import uniform
from entitype.common.shards import Corpus
from entitype.pretrain.data.splicing import splice

# These finders give adjectives and parts of names, which a title cannot stand in for.
_UNSWAPPED = pa.array(["nationality", "acronym", "first_name"])
_WHETHER, _WHICH = 1, 2


class NameSwapper:
    def __init__(self, corpus: Corpus) -> None:
        self._kind_of = kinds_of(corpus.labels)
        table = corpus.names()
        kinds = self._kind_of[table["label"].to_numpy()]
        table = table.take(np.argsort(kinds, kind="stable"))
        self._counts = np.bincount(kinds, minlength=len(corpus.labels))
        self._firsts = np.cumsum(self._counts) - self._counts

        pieces = table["pieces"].combine_chunks()
        self._pieces, self._offsets = pieces.flatten().to_numpy(), pieces.offsets.to_numpy()
        self._labels, self._last_words = (table[c].to_numpy() for c in ("label", "last_word"))

    def swap(self, rows: pa.Table, *, rate: float, seed: int, epochs: Integers) -> pa.Table:
        """`rows` with about `rate` of their names swapped, each labelled as the new name is.

        Names of a row with the same type and last piece get the same new name, so that a repeated
        name still repeats, and a surname becomes its last word. As with masks, a row's result
        depends on the seed, its epoch and its id alone.
        """
        lists, mentions = (rows[name].combine_chunks() for name in ("pieces", "mentions"))
        pieces, edges, flat = lists.flatten().to_numpy(), edges_of(lists), mentions.flatten()
        row = np.repeat(np.arange(len(rows)), np.diff(edges_of(mentions)))
        start, end = (edges[row] + flat.field(n).to_numpy() for n in ("piece_start", "piece_end"))
        labels, source = flat.field("label").to_numpy().copy(), flat.field("source")

        key = np.full(len(row), seed), epochs[row], rows["id"].to_numpy()[row], labels
        whether, which = (uniform(*key, pieces[end - 1], 0 * row + n) for n in (_WHETHER, _WHICH))
        kinds = self._kind_of[labels]
        is_name = pc.and_not(pc.equal(flat.field("kind"), "name"), pc.is_in(source, _UNSWAPPED))
        chosen = np.asarray(is_name) & (whether < rate) & (self._counts[kinds] > 0)
        names = (self._firsts[kinds] + which * self._counts[kinds]).astype(np.int64)[chosen]
        is_surname = np.asarray(pc.equal(source, "surname"))[chosen]
        first = self._offsets[names] + is_surname * self._last_words[names]
        sizes = self._offsets[names + 1] - first
        labels[chosen] = self._labels[names]

        new = self._pieces[ranges(first, sizes)]
        swapped, place = splice(pieces, start[chosen], end[chosen], new, sizes)
        origin = place[edges[row]]
        fields = place[start] - origin, place[end] - origin, labels, flat.field("primary")
        moved = pa.StructArray.from_arrays(fields, ["piece_start", "piece_end", "label", "primary"])
        return pa.table(
            {
                "id": rows["id"],
                "pieces": pa.ListArray.from_arrays(place[edges], swapped),
                "mentions": pa.ListArray.from_arrays(edges_of(mentions), moved),
            }
        )
