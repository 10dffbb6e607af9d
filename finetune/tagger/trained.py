"""A tagger that entitype trained, as a tagger's model."""

from collections.abc import Sequence

from entitype.finetune.models.examples import Examples
from entitype.finetune.models.soft_labels import TagProbabilities
from entitype.finetune.tagger.storage import TaggerParts
from entitype.formats.results import Assessed, ScoredSpan
from entitype.formats.sentences import Sentence


class TrainedModel:
    def __init__(self, parts: TaggerParts) -> None:
        self._network, self._syntax = parts.network, parts.syntax
        self.types = list(parts.network.tags.types)
        self.needs, self.segmenter = parts.syntax.needs, parts.segmenter

    def assess(self, sentences: Sequence[Sentence]) -> list[Assessed]:
        return self._network.assess(self._examples(sentences))

    def predict(self, sentences: Sequence[Sentence]) -> list[list[ScoredSpan]]:
        return [assessed.spans for assessed in self.assess(sentences)]

    def tag_probabilities(self, sentences: Sequence[Sentence]) -> TagProbabilities:
        return self._network.tag_probabilities(self._examples(sentences))

    def _examples(self, sentences: Sequence[Sentence]) -> Examples:
        parsed = self._syntax.for_tagging(sentences)
        return self._network.examples(parsed, name="The input", reused=False)
