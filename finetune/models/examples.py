"""Sentences made ready for one network, and cut into packed batches."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor

from entitype.common.arrays import Integers
from entitype.finetune.features.stack import FeatureStack
from entitype.finetune.layers.gcn import Trees
from entitype.finetune.layers.packing import Packing
from entitype.formats.results import ScoredSpan
from entitype.formats.sentences import Sentence, Span
from entitype.runtime.decoding.bioes import TagProbabilities
from entitype.runtime.features.text import Text

# A CPU is fastest while a pass fits its cache, and a GPU when a pass fills it.
_TOKENS_A_PASS = {"cpu": 2048, "cuda": 32768}
# Passages mix long sentences with short ones, so the CRF's steps need more of them to fill up.
_PASSES_OF_PASSAGES = 4

_Found = TypeVar("_Found", Span, ScoredSpan)


@dataclass(frozen=True)
class Batch:
    packing: Packing
    rows: Integers
    """(tokens,) Each packed token's index among all the tokens of the text."""
    prepared: list[Any]
    for_heads: Any
    trees: Trees | None
    tags: Tensor
    tag_probabilities: Tensor | None


@dataclass(frozen=True)
class Examples:
    """The `chosen` sentences of a text. The other sentences serve only as context.

    Where a feature reads whole `passages`, the sentences of each stay together in the batches.
    """

    text: Text
    prepared: list[Any]
    tags: Integers
    heads: Integers | None
    starts: Integers
    lengths: Integers
    chosen: Integers
    passages: Integers | None
    device: torch.device
    for_heads: Any = None
    """The prepared input of the encoder's heads, if the network has them."""
    tag_probabilities: TagProbabilities | None = None
    unscored: Sequence[frozenset[str]] = ()

    @classmethod
    def of(
        cls,
        text: Text,
        stack: FeatureStack | None,
        tags: Integers,
        heads: Integers | None,
        device: torch.device,
    ) -> "Examples":
        prepared = stack.prepare(text) if stack else []
        lengths = text.lengths
        starts = np.cumsum(lengths) - lengths
        chosen, passages = np.arange(len(lengths)), stack.passages(prepared) if stack else None
        return cls(text, prepared, tags, heads, starts, lengths, chosen, passages, device)

    def only(self, chosen: Integers) -> "Examples":
        return replace(self, chosen=chosen)

    @property
    def sentences(self) -> list[Sentence]:
        return [self.text.sentences[number] for number in self.chosen]

    @property
    def tokens(self) -> int:
        return int(self.lengths[self.chosen].sum())

    def gold_and_predicted(
        self, found: list[list[_Found]]
    ) -> tuple[list[Sentence], list[list[_Found]]]:
        """Return the gold sentences and the found spans, both without the `unscored` types."""
        gold, found = self.sentences, list(found)
        for at, number in enumerate(self.chosen if self.unscored else ()):
            left_out = self.unscored[number]
            found[at] = [span for span in found[at] if span.type not in left_out]
            own = [span for span in gold[at].entities if span.type not in left_out]
            gold[at] = replace(gold[at], entities=own)
        return gold, found

    def shuffled(self, size: int, sorted_batches: int, rng: np.random.Generator) -> list[Integers]:
        """Return an epoch's batches, as indices of sentences.

        Sorting by length within a few batches at a time saves steps of the recurrences.
        """
        order = self._non_empty()
        if self.passages is None:
            order = rng.permutation(order)
            pool = np.arange(len(order)) // (size * sorted_batches)
            order = order[np.lexsort((self.lengths[order], pool))]
        else:
            turns = rng.permutation(len(self.passages))[self.passages[order]]
            order = order[np.argsort(turns, kind="stable")]
        batches = np.split(order, range(size, len(order), size))
        return [batches[number] for number in rng.permutation(len(batches))]

    def for_prediction(self) -> Iterator[Integers]:
        """Yield batches of sentences of similar length, or of whole passages."""
        tokens = _TOKENS_A_PASS.get(self.device.type, _TOKENS_A_PASS["cpu"])
        order = self._non_empty()
        if self.passages is None:
            order = order[np.argsort(self.lengths[order], kind="stable")]
        else:
            tokens *= _PASSES_OF_PASSAGES
        cuts = np.flatnonzero(np.diff(np.cumsum(self.lengths[order]) // tokens)) + 1
        return filter(len, np.split(order, cuts))

    def batch(self, numbers: Integers) -> Batch:
        packing = Packing.of(self.lengths[numbers], self.device)
        rows = packing.rows(self.starts[numbers])
        trees = None if self.heads is None else Trees.of(self.heads[rows], packing)
        tags = torch.as_tensor(self.tags[rows], device=self.device)
        tag_probabilities = (
            None
            if self.tag_probabilities is None
            else torch.as_tensor(self.tag_probabilities[rows]).to(self.device)
        )
        return Batch(packing, rows, self.prepared, self.for_heads, trees, tags, tag_probabilities)

    def _non_empty(self) -> Integers:
        return self.chosen[self.lengths[self.chosen] > 0]
