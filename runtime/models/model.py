"""What a tagger asks of its model."""

from collections.abc import Sequence
from typing import Protocol

from entitype.formats.results import ScoredSentence
from entitype.formats.segmenter import Segmenter
from entitype.formats.sentences import Sentence
from entitype.runtime.decoding.bioes import TagProbabilities


class Model(Protocol):
    types: list[str]
    needs: frozenset[str]
    segmenter: Segmenter

    def assess(self, sentences: Sequence[Sentence]) -> list[ScoredSentence]: ...

    def tag_probabilities(self, sentences: Sequence[Sentence]) -> TagProbabilities: ...
