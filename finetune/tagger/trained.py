"""A tagger that entitype trained, as a tagger's model."""

from collections.abc import Sequence

import numpy as np
import torch

from entitype.finetune.data.records import Sentence
from entitype.finetune.models.examples import Examples
from entitype.finetune.tagger.results import Assessed, ScoredSpan
from entitype.finetune.tagger.storage import TaggerParts


class TrainedModel:
    def __init__(self, parts: TaggerParts) -> None:
        self._network, self._syntax = parts.network, parts.syntax
        self.types = list(parts.network.tags.types)
        self.needs, self.segmenter = parts.syntax.needs, parts.segmenter

    def predict(self, sentences: Sequence[Sentence]) -> list[list[ScoredSpan]]:
        return self._network.predict(self._examples(sentences))

    @torch.inference_mode()
    def assess(self, sentences: Sequence[Sentence]) -> list[Assessed]:
        network, examples = self._network, self._examples(sentences)
        found = network.predict(examples)
        least = np.ones(len(sentences))
        for numbers in examples.for_prediction():
            batch = examples.batch(numbers)
            emissions = network(batch)
            path = network.crf.decode(emissions, batch.packing)
            alone, _ = network.crf.probabilities(emissions, path, batch.packing)
            np.minimum.at(least, numbers[batch.packing.sequence], alone.exp().cpu().numpy())
        return [
            Assessed(spans, min([of_words, *(span.score for span in spans)]))
            for spans, of_words in zip(found, least.tolist(), strict=True)
        ]

    def _examples(self, sentences: Sequence[Sentence]) -> Examples:
        parsed = self._syntax.for_tagging(sentences)
        return self._network.examples(parsed, name="The input", reused=False)
