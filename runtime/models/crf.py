"""A network that scores tags, under a CRF."""

from collections.abc import Callable, Iterable, Sequence

from entitype.formats.results import ScoredSentence
from entitype.formats.segmenter import Segmenter
from entitype.formats.sentences import Sentence
from entitype.runtime.decoding.bioes import TagProbabilities
from entitype.runtime.decoding.calibration import Calibration, calibrated
from entitype.runtime.decoding.crf import CrfDecoder, TagScores
from entitype.runtime.features.text import lengths_of
from entitype.runtime.parsing.syntax import Syntax, check_fields

Network = Callable[[Sequence[Sentence]], Iterable[TagScores]]


class CrfModel:
    def __init__(
        self,
        network: Network,
        decoder: CrfDecoder,
        syntax: Syntax,
        segmenter: Segmenter,
        calibration: Calibration,
    ) -> None:
        self._network, self._decoder, self._syntax = network, decoder, syntax
        self._calibration = calibration
        self.types, self.needs, self.segmenter = list(decoder.tags.types), syntax.needs, segmenter

    def assess(self, sentences: Sequence[Sentence]) -> list[ScoredSentence]:
        found = self._decoder.assess(self._scores(sentences), lengths_of(sentences))
        return [
            ScoredSentence(calibrated(spans, self._calibration), least) for spans, least in found
        ]

    def tag_probabilities(self, sentences: Sequence[Sentence]) -> TagProbabilities:
        return self._decoder.tag_probabilities(self._scores(sentences), lengths_of(sentences))

    def _scores(self, sentences: Sequence[Sentence]) -> Iterable[TagScores]:
        parsed = self._syntax.for_tagging(sentences)
        check_fields(self._syntax.reads, parsed, "The input")
        return self._network(parsed)
