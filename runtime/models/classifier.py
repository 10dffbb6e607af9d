"""A token classifier, such as dslim/bert-base-NER, whatever engine runs it."""

from collections.abc import Callable, Sequence

import numpy as np

from entitype.common.arrays import Floats
from entitype.formats.results import ScoredSentence
from entitype.formats.segmenter import Segmenter
from entitype.formats.sentences import Sentence
from entitype.formats.tags import Tag, find_spans
from entitype.runtime.decoding.bioes import TagProbabilities
from entitype.runtime.decoding.label_chain import LabelChain
from entitype.runtime.decoding.lattice import Doubles
from entitype.runtime.features.text import Text

Logits = Callable[[Text], Floats]
"""(tokens, 1, labels). Each sentence is read by itself, and a word at its first piece."""

# The labels that a classifier gives these names show whether it learned IOB1, as CoNLL-2003 has it.
_PROBE = "Yesterday Angela Merkel met Peter Smith of Microsoft in Paris , France ."


class ClassifierModel:
    needs: frozenset[str] = frozenset()

    def __init__(
        self, logits: Logits, labels: Sequence[Tag], *, inside_opens: bool | None = None
    ) -> None:
        self._logits, self.labels = logits, labels
        self.types = sorted({label.type for label in labels if label.type})
        self.segmenter = Segmenter(bare_names=True)
        self.inside_opens = self._opens_with_inside() if inside_opens is None else inside_opens
        self._chain = LabelChain(labels, inside_opens=self.inside_opens)

    def assess(self, sentences: Sequence[Sentence]) -> list[ScoredSentence]:
        return list(map(self._chain.assess, self._probabilities(sentences)))

    def tag_probabilities(self, sentences: Sequence[Sentence]) -> TagProbabilities:
        found = map(self._chain.tag_probabilities, self._probabilities(sentences))
        return np.concatenate(list(found), dtype=np.float16)

    def _probabilities(self, sentences: Sequence[Sentence]) -> list[Doubles]:
        """(words, labels) for each sentence."""
        logits = self._logits(text := Text.of(sentences))[:, 0].astype(np.float64)
        weights = np.exp(logits - logits.max(1, keepdims=True))
        return np.split(weights / weights.sum(1, keepdims=True), np.cumsum(text.lengths))[:-1]

    def _opens_with_inside(self) -> bool:
        [probed] = self._probabilities([Sentence(_PROBE.split())])
        given = [self.labels[number] for number in probed.argmax(1)]
        firsts = [given[span.start].mark for span in find_spans(given)]
        return firsts.count("I") > firsts.count("B")
