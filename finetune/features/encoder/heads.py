"""`encoder:DIR` with `inputs.encoder_heads`: the encoder's own heads score each tag.

Untrained, that is the tagger of `--find`. Training tunes the encoder, its heads and the types'
vectors, and the rest of the network learns to correct their scores.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional as F

from entitype.common.arrays import Integers, ranges
from entitype.finetune.features.frozen import MixedLayers
from entitype.finetune.features.hf.model import tuning_rate
from entitype.finetune.features.vocabulary import Vocabulary
from entitype.formats.type_names import describe
from entitype.pretrain import Encoder
from entitype.runtime.decoding.bioes import Bioes
from entitype.runtime.features.text import Text

# Both were chosen on dev data, and stored taggers depend on them. Wikipedia leaves most terms
# unmarked, so the place head says "outside" too often for a word in lower case. A span whose cosine
# with every type is below the threshold is left out.
LOWER_CASE_PENALTY = 3.0
THRESHOLD = 0.26
_HEAD_RATE = 1e-3


class CutSentences(NamedTuple):
    """Each word's pieces, and where each sentence starts among the words and the last ends."""

    words: list[tuple[int, ...]]
    is_lower: NDArray[np.bool_]
    edges: Integers


class EncoderWithHeads(MixedLayers[CutSentences]):
    """After its `width` columns, its output has a score for each BIOES tag."""

    scores_tags = True

    def _build(self, argument: str, vocabulary: Vocabulary) -> None:
        self.encoder = Encoder.load(argument, device="cpu")
        self.fingerprint = self.encoder.fingerprint
        described, tags = self.settings.descriptions, Bioes(vocabulary.types)
        # Types that were added later have layers of their own, and leave these scores as they are.
        self.tags, self.columns = tags.size, np.array([0, *tags.tags_of(vocabulary.first_types)])
        labels = [described.get(name) or describe(name) for name in vocabulary.first_types]
        self.scorer = self.encoder.span_scorer(labels)
        rate = self.settings.encoder_learning_rate or tuning_rate(self.encoder.width)
        for name, module in self.scorer.named_children():
            vars(module)["own_rate"] = _HEAD_RATE if name in ("place_head", "labels") else rate
        self._mix(layers=self.encoder.layers, width=self.encoder.width)

    def prepare(self, text: Text) -> CutSentences:
        cut = [self.encoder.cut(form) for form in text.forms]
        edges = np.cumsum([0, *(len(sentence.tokens) for sentence in text.sentences)])
        is_lower = np.array([form == form.lower() for form in text.forms], bool)[text.form_of]
        return CutSentences([cut[form] for form in text.form_of.tolist()], is_lower, edges)

    def forward(self, prepared: CutSentences, rows: Integers) -> Tensor:
        words, is_lower, edges = prepared
        numbers = np.unique(np.searchsorted(edges, rows, "right") - 1)
        starts, ends = edges[numbers], edges[numbers + 1]
        layers, places, cosines = self.scorer(
            [words[a:b] for a, b in zip(starts, ends, strict=True)]
        )
        vectors = self.mixed(F.layer_norm(layers, [self.width]))
        read = ranges(starts, ends - starts)
        scores = vectors.new_zeros(len(vectors), self.tags)
        scores[:, self.columns] = tag_scores(
            places, cosines, self.tensor(is_lower[read]), self.scorer.scale
        )
        whole = torch.cat([vectors, scores], 1)
        return whole.index_select(0, self.tensor(np.searchsorted(read, rows)))

    def export(self, folder: Path) -> None:
        self.encoder.save(folder)


def tag_scores(places: Tensor, cosines: Tensor, is_lower: Tensor, scale: float) -> Tensor:
    """(words, places), (words, types) and (words,) -> (words, tags), the scores of BIOES tags.

    A word is outside if it is in no span, or in one that fits no type. A path's score adds up its
    words' cosines, so the best path gives each span the type with the highest mean.
    """
    places = places.log_softmax(1)
    fits = (scale * F.pad(cosines, (1, 0), value=THRESHOLD)).log_softmax(1)
    unwanted = places[:, 1:].logsumexp(1) + fits[:, 0]
    outside = torch.logaddexp(places[:, 0] - LOWER_CASE_PENALTY * is_lower, unwanted)
    within = fits[:, 1:, None] + places[:, None, 1:]
    return torch.cat([outside[:, None], within.flatten(1)], 1)
