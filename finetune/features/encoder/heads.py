"""`inputs.encoder_heads`: a copy of the encoder scores each tag with its pretrained heads.

Without training, this is the tagger that `--find` gives. Training fine-tunes the encoder, its heads
and the types' vectors.
"""

from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional as F

from entitype.common.arrays import Integers, ranges
from entitype.finetune.features.hf.model import tuning_rate
from entitype.finetune.features.vocabulary import Vocabulary
from entitype.finetune.settings import InputSettings
from entitype.formats.type_names import describe
from entitype.pretrain import Encoder
from entitype.runtime.decoding.bioes import Bioes
from entitype.runtime.features.text import Text

# Both were chosen on dev data, and stored taggers depend on them. Wikipedia leaves most terms
# unmarked, so the place head says "outside" too often for a word in lower case. A span whose cosine
# with every type is below the threshold is left out.
LOWER_CASE_PENALTY = 3.0
THRESHOLD = 0.26

_DROPOUT = 0.1  # pretraining needs none, since it reads each sentence once


class SentencePieces(NamedTuple):
    """Each word's pieces. Sentence i is the words from `edges[i]` to `edges[i + 1]`."""

    words: list[tuple[int, ...]]
    is_lower: NDArray[np.bool_]
    edges: Integers


class EncoderHeads(nn.Module):
    """Scores tags beside the sentence encoder, and is not one of its inputs.

    As an input, these scores would be so accurate on the training sentences that the sentence
    encoder would learn to trust them too much.
    """

    def __init__(self, encoder: Encoder, settings: InputSettings, vocabulary: Vocabulary) -> None:
        super().__init__()
        self.encoder, described, tags = encoder, settings.descriptions, Bioes(vocabulary.types)
        # Types that were added later have layers of their own, and leave these scores as they are.
        self.tags, self.columns = tags.size, np.array([0, *tags.tags_of(vocabulary.first_types)])
        labels = [described.get(name) or describe(name) for name in vocabulary.first_types]
        self.scorer = encoder.span_scorer(labels)
        rate = settings.encoder_learning_rate or tuning_rate(encoder.width)
        for name, module in self.scorer.named_children():
            is_head = name in ("place_head", "labels")
            vars(module)["own_rate"] = settings.heads_learning_rate if is_head else rate
        for module in self.scorer.modules():
            if isinstance(module, nn.Dropout):
                module.p = _DROPOUT
            elif isinstance(module, nn.Embedding) and not module.weight.requires_grad:
                _leave_unsaved(module)

    def prepare(self, text: Text) -> SentencePieces:
        cut = [self.encoder.cut(form) for form in text.forms]
        is_lower = np.array([form == form.lower() for form in text.forms], bool)[text.form_of]
        words = [cut[form] for form in text.form_of.tolist()]
        return SentencePieces(words, is_lower, np.append(0, text.lengths.cumsum()))

    def forward(self, prepared: SentencePieces, rows: Integers) -> Tensor:
        """(rows, tags)"""
        words, is_lower, edges = prepared
        numbers = np.unique(np.searchsorted(edges, rows, "right") - 1)
        starts, ends = edges[numbers], edges[numbers + 1]
        places, cosines = self.scorer([words[a:b] for a, b in zip(starts, ends, strict=True)])
        read, device = ranges(starts, ends - starts), places.device
        scores: Tensor = places.new_zeros(len(places), self.tags)
        scores[:, self.columns] = tag_scores(
            places, cosines, torch.as_tensor(is_lower[read], device=device), self.scorer.scale
        )
        return scores.index_select(0, torch.as_tensor(np.searchsorted(read, rows), device=device))


def _leave_unsaved(table: nn.Embedding) -> None:
    """Leave a frozen table out of checkpoints. It is large, and the encoder's folder has it."""
    weight = table.weight.detach()
    del table.weight
    table.register_buffer("weight", weight, persistent=False)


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
