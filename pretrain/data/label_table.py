"""The labels of a run's selected sentences, and the candidate labels of each step."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from entitype.common.arrays import Integers
from entitype.pretrain.data.type_labels import type_labels

# Bit flags for a label's sources: a type's top level, a lower level, or an article's open labels.
TOP_LEVEL, SUBTYPE, OPEN = 1, 2, 4

# A label's prior grows as this power of its count, and is added to its score in training alone. So
# a score says how much likelier the span makes the label, and common labels have little advantage.
_PRIOR_POWER = 0.7
# The priors of a corpus with fewer labels leave room for unknown ones. Otherwise no span could make
# its label much likelier than it was.
_FEWEST_LABELS = 100
SAMPLED_LABELS = 4096


class LabelCandidates(NamedTuple):
    """`numbers` are sorted indices into the table, and `priors` are added to their scores."""

    numbers: Integers
    vectors: NDArray[np.float32]
    priors: NDArray[np.float32]
    sources: NDArray[np.uint8]


@dataclass(frozen=True)
class LabelTable:
    """`types` are the corpus's. `vectors` is (labels, width), and may be memory-mapped."""

    types: Sequence[str]
    number_of: Mapping[str, int]
    priors: NDArray[np.float64]
    sources: NDArray[np.uint8]
    vectors: NDArray[np.float32]

    @classmethod
    def of(
        cls, types: Sequence[str], columns: Mapping[str, Any], vectors: NDArray[np.float32]
    ) -> "LabelTable":
        """`columns` come from `count_labels`."""
        number_of = {label: number for number, label in enumerate(columns["labels"])}
        sources = np.array(columns["sources"], np.uint8)
        weights = np.array(columns["counts"]) ** _PRIOR_POWER
        priors = weights / weights.sum() * min(1, len(weights) / _FEWEST_LABELS)
        return cls(types, number_of, priors, sources, vectors)

    def labels_of(self, span: Mapping[str, Any]) -> list[int]:
        return sorted({self.number_of[label] for label, _ in _labels(span, self.types)})

    def sources_of(self, span: Mapping[str, Any]) -> int:
        return sum({source for _, source in _labels(span, self.types)})

    def candidates(self, sentences: pa.Table, seed: Sequence[int]) -> LabelCandidates:
        """Return the sentences' own labels and a sample of the others, for a sampled softmax.

        Sampled labels are weighted up, so that the sum over the candidates is unbiased.
        """
        size = len(self.priors)
        weights = np.ones(size if size <= SAMPLED_LABELS else 0)
        numbers = np.arange(len(weights))
        if size > SAMPLED_LABELS:
            own = [n for span in _spans(sentences) for n in self.labels_of(span)]
            drawn = np.random.default_rng(seed).choice(size, SAMPLED_LABELS, replace=False)
            numbers = np.union1d(np.array(own, np.int64), drawn)
            weights = np.where(np.isin(numbers, own), 1, size / SAMPLED_LABELS)
        priors = np.log(weights * self.priors[numbers])
        return LabelCandidates(
            numbers, self.vectors[numbers], priors.astype(np.float32), self.sources[numbers]
        )


def count_labels(batches: Iterable[pa.RecordBatch], types: Sequence[str]) -> dict[str, Any]:
    """Return each label's text, the number of spans that have it, and its sources."""
    counts, sources = Counter[str](), Counter[str]()
    for batch in batches:
        for span in _spans(batch):
            own = _labels(span, types)
            counts.update({label for label, _ in own})
            for label, source in own:
                sources[label] |= source
    labels = sorted(counts)
    return {
        "labels": labels,
        "counts": [counts[label] for label in labels],
        "sources": [sources[label] for label in labels],
    }


def _spans(sentences: pa.Table | pa.RecordBatch) -> list[dict[str, Any]]:
    return [span for spans in sentences["spans"].to_pylist() for span in spans]


def _labels(span: Mapping[str, Any], types: Sequence[str]) -> list[tuple[str, int]]:
    top, *below = type_labels(types[span["type"]]) if span["type"] >= 0 else [()]
    by_source = {TOP_LEVEL: top, SUBTYPE: chain(*below), OPEN: span["labels"]}
    return [(label, source) for source, labels in by_source.items() for label in labels]
