"""A tagger that entitype trained, as a tagger's model."""

from collections.abc import Sequence

from entitype.finetune.data.records import Sentence
from entitype.finetune.models.examples import Examples
from entitype.finetune.models.taught import Chances
from entitype.finetune.tagger.results import Assessed, ScoredSpan
from entitype.finetune.tagger.storage import TaggerParts


class TrainedModel:
    def __init__(self, parts: TaggerParts) -> None:
        self._network, self._syntax = parts.network, parts.syntax
        self.types = list(parts.network.tags.types)
        self.needs, self.segmenter = parts.syntax.needs, parts.segmenter

    def assess(self, sentences: Sequence[Sentence]) -> list[Assessed]:
        return self._network.assess(self._examples(sentences))

    def predict(self, sentences: Sequence[Sentence]) -> list[list[ScoredSpan]]:
        return [assessed.spans for assessed in self.assess(sentences)]

    def chances(self, sentences: Sequence[Sentence]) -> Chances:
        return self._network.chances(self._examples(sentences))

    def _examples(self, sentences: Sequence[Sentence]) -> Examples:
        parsed = self._syntax.for_tagging(sentences)
        return self._network.examples(parsed, name="The input", reused=False)
