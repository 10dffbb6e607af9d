"""The graphs of a tagger and of its parser, fed by their features."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from entitype.common.arrays import Integers, ranges
from entitype.formats.sentences import Sentence
from entitype.runtime.decoding.crf import TagScores
from entitype.runtime.exported.graphs import Graph
from entitype.runtime.features.inputs import Arrays, Inputs
from entitype.runtime.features.text import Text
from entitype.runtime.parsing.predictions import best_known, parts_of, with_syntax
from entitype.runtime.parsing.trees import best_tree

_BATCH_TOKENS = 1400  # with the padding of the recurrences


@dataclass(frozen=True)
class ExportedNetwork:
    features: Sequence[Inputs[Any]]
    graph: Graph
    reads_trees: bool

    def __call__(self, sentences: Sequence[Sentence]) -> Iterator[TagScores]:
        heads = None
        if self.reads_trees:
            heads = np.array([head for s in sentences for head in s.heads or ()], np.int64)
        for numbers, rows, arrays in _batches(self.features, Text.of(sentences)):
            [scores] = self.graph(arrays if heads is None else arrays | {"heads": heads[rows]})
            yield TagScores(numbers, scores)


@dataclass(frozen=True)
class ExportedParser:
    """A relation is scored once its head is chosen, so it has a graph of its own."""

    features: Sequence[Inputs[Any]]
    graph: Graph
    relation_graph: Graph
    pos: list[str]
    relations: list[str]
    gives_trees: bool

    def parse(self, sentences: Sequence[Sentence]) -> list[Sentence]:
        text = Text.of([part for sentence in sentences for part in parts_of(sentence)])
        predicted = np.zeros((len(text.form_of), 3), np.int64)
        for _, rows, arrays in _batches(self.features, text):
            pos, arcs, roles = self.graph(arrays)
            heads, lengths = np.zeros_like(rows), arrays["lengths"]
            for end, size in zip(lengths.cumsum(), lengths, strict=True):
                if self.gives_trees:
                    own = slice(end - size, end)
                    heads[own] = best_tree(arcs[own, : size + 1].astype(np.float64))
            [relations] = self.relation_graph({"roles": roles, "heads": heads, "lengths": lengths})
            predicted[rows] = np.stack([best_known(pos), heads, best_known(relations)], 1)
        return with_syntax(sentences, predicted, self.pos, self.relations)


def _batches(
    features: Sequence[Inputs[Any]], text: Text
) -> Iterator[tuple[Integers, Integers, Arrays]]:
    """Batches of sentences of similar length: their numbers, token rows and graph inputs."""
    prepared, lengths = [feature.prepare(text) for feature in features], text.lengths
    starts, order = lengths.cumsum() - lengths, np.argsort(lengths, kind="stable")
    while len(order) and (longest := int(lengths[order[-1]])):
        count = max(1, _BATCH_TOKENS // longest)
        order, numbers = order[:-count], order[-count:]
        numbers = numbers[lengths[numbers] > 0]
        rows = ranges(starts[numbers], lengths[numbers])
        arrays = {
            f"{name}_{number}": array
            for number, (feature, own) in enumerate(zip(features, prepared, strict=True))
            for name, array in feature.arrays(own, rows).items()
        }
        yield numbers, rows, arrays | {"lengths": lengths[numbers]}
