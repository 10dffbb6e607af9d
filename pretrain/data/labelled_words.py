"""A transformer's training targets: each word's place in a span, and each span's labels."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from entitype.common.arrays import Integers, ranges
from entitype.common.arrow_lists import edges_of, lists_of, shifted
from entitype.common.masking import NO_LABEL
from entitype.pretrain.data.sentences import SCORED_COLUMNS, SelectionSpans, Sentences, hashed
from entitype.pretrain.model.places import ALONE, FIRST, INSIDE, LAST, OUTSIDE

SPAN_COLUMNS = [*SCORED_COLUMNS, "word_starts", "open_mentions"]
TEXT_COLUMNS = ["text", "word_ends"]

# Offsets count the sentence's words. `type` is an index into the corpus's types, or NO_LABEL.
_SPAN = pa.struct(
    [
        *((name, pa.int32()) for name in ("start", "end", "type")),
        ("labels", pa.list_(pa.string())),
    ]
)
# A word's place is NO_LABEL where it is not known.
LABELLED_WORDS = pa.schema(
    [
        ("id", pa.int64()),
        ("words", pa.list_(pa.string())),
        ("places", pa.list_(pa.int8())),
        ("spans", pa.list_(_SPAN)),
    ]
)
# Besides names, only these kinds of mention are spans. "He" has a type, but is no example of it.
_VALUES = pa.array(["date", "number"])
_NAME, _TERM, _VALUE = range(3)
# Terms are far fewer than names, and far harder to tell from other words.
_TERM_WEIGHT = 2


class _Spans(NamedTuple):
    """Sorted spans, with offsets in the words of all the rows. A value is a date or a number."""

    starts: Integers
    ends: Integers
    types: Integers
    entities: pa.Array
    labels: pa.ListArray
    kinds: Integers

    @property
    def is_labelled(self) -> NDArray[np.bool_]:
        return np.asarray((self.types != NO_LABEL) | (np.diff(edges_of(self.labels)) > 0))


class LabelledWords(Sentences):
    """A span is a term, a name with a type or open labels, a date or a number."""

    rarest_share = 3e-5

    def __init__(self, rows: pa.RecordBatch, types: Sequence[str]) -> None:
        super().__init__(rows)
        self._types = pa.array(types, pa.string())

    def selection_spans(self) -> SelectionSpans:
        """Return the spans for selection, with their open labels, or their type if they have none.

        A span weighs less in a sentence with many others, or lists would crowd out prose.
        """
        spans = self._spans
        kept = np.flatnonzero(spans.is_labelled & (spans.kinds != _VALUE))
        labels, sentences = spans.labels.take(kept), self.sentence_of(spans.starts[kept])
        sizes = np.diff(edges_of(labels))
        plain = np.flatnonzero(sizes == 0)
        weights = np.where(spans.kinds[kept] == _TERM, _TERM_WEIGHT, 1)
        return SelectionSpans(
            sentences,
            hashed(spans.entities.take(kept)),
            weights / np.sqrt(np.bincount(sentences)[sentences]),
            np.append(np.arange(len(kept)).repeat(sizes), plain),
            np.append(hashed(labels.flatten()), spans.types[kept][plain]),
        )

    def as_words(self, chosen: NDArray[np.bool_]) -> pa.RecordBatch:
        """The chosen sentences, as LABELLED_WORDS."""
        rows, sizes = self._rows, self.words[chosen]
        kept = ranges(self.edges[:-1][chosen], sizes)
        texts = rows["text"].to_pylist()
        origins = np.append(0, np.cumsum([len(text) for text in texts]))
        starts, ends = (shifted(rows[name], origins)[kept] for name in ("word_starts", "word_ends"))
        whole, edges = "".join(texts), zip(starts.tolist(), ends.tolist(), strict=True)
        words = pa.array([whole[start:end] for start, end in edges], pa.string())
        places = self._places(kept[np.asarray(pc.not_equal(words, pc.utf8_lower(words)))])
        columns = (
            self.ids[chosen],
            lists_of(words, sizes),
            lists_of(places[kept].astype(np.int8), sizes),
            self._spans_of(chosen),
        )
        return pa.record_batch(list(columns), schema=LABELLED_WORDS)

    def _places(self, capitalised: Integers) -> Integers:
        """Return each word's place in a span. It is unknown for an unexplained capitalised word."""
        places = np.full(self.edges[-1], OUTSIDE)
        places[capitalised] = NO_LABEL
        places[self.edges[:-1][self.words > 0]] = OUTSIDE
        starts, ends = self.spans("mentions")
        places[ranges(starts, ends - starts)] = OUTSIDE
        for first, end in self.spans("untyped"), self._spans[:2]:
            places[ranges(first, end - first)] = INSIDE
            places[first] = FIRST
            places[end - 1] = np.where(end - first > 1, LAST, ALONE)
        # A number before a capital may start a name, as in "the 1998 World Cup".
        after = self._spans.ends[self._spans.kinds == _VALUE]
        after = np.setdiff1d(np.intersect1d(after, capitalised), self.edges)
        places[np.append(after - 1, after)] = NO_LABEL
        return places

    def _spans_of(self, chosen: NDArray[np.bool_]) -> pa.ListArray:
        spans = self._spans
        kept = np.flatnonzero(spans.is_labelled & chosen[self.sentence_of(spans.starts)])
        owners = self.sentence_of(spans.starts[kept])
        origins, ends = self.edges[owners], spans.ends[kept].clip(max=self.edges[owners + 1])
        numbers = spans.starts[kept] - origins, ends - origins, spans.types[kept]
        fields = [*(pa.array(one, pa.int32()) for one in numbers), spans.labels.take(kept)]
        counts = np.bincount(owners, minlength=len(chosen))[chosen]
        return lists_of(pa.StructArray.from_arrays(fields, fields=list(_SPAN)), counts)

    @cached_property
    def _spans(self) -> _Spans:
        """The open mentions, and those typed mentions that do not start inside an open one."""
        rows, mentions = self._rows, self.mentions
        opened = rows["open_mentions"].flatten()
        origins = np.arange(len(rows)) << 32
        words = shifted(rows["word_starts"], origins)
        starts = np.searchsorted(words, shifted(rows["open_mentions"], origins, "start"), "right")
        starts -= 1
        ends = np.searchsorted(words, shifted(rows["open_mentions"], origins, "end"))
        types = pc.index_in(opened.field("type"), self._types).fill_null(NO_LABEL).to_numpy()

        is_value = np.asarray(pc.is_in(mentions.field("kind"), _VALUES))
        is_term = np.asarray(pc.equal(opened.field("kind"), "term"))
        is_open = np.zeros(self.edges[-1], bool)
        is_open[ranges(starts, ends - starts)] = True
        typed_starts, typed_ends = self.spans("mentions")
        rest = np.flatnonzero((self.is_name | is_value) & ~is_open[typed_starts])
        no_labels = lists_of(pa.array([], pa.string()), np.zeros(len(rest), np.int64))

        order = np.argsort(starts := np.append(starts, typed_starts[rest]), kind="stable")
        entities = opened.field("entity"), mentions.field("entity").take(rest)
        labels = opened.field("labels").cast(no_labels.type), no_labels
        return _Spans(
            starts[order],
            np.append(ends, typed_ends[rest])[order],
            np.append(types, mentions.field("label").to_numpy()[rest])[order],
            pa.concat_arrays(entities).take(order),
            pa.concat_arrays(labels).take(order),
            np.append(_TERM * is_term, _VALUE * is_value[rest])[order],
        )
