"""`encoder:DIR` with `inputs.encoder_tune`: the encoder is fine-tuned with the tagger."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from entitype.common.arrays import Integers
from entitype.common.windows import Window
from entitype.finetune.features.frozen import MixedLayers
from entitype.finetune.features.hf.model import tuning_rate
from entitype.finetune.features.vocabulary import Vocabulary
from entitype.pretrain import Encoder
from entitype.runtime.features.contexts import (
    Context,
    context_spans,
    word_windows,
    words_by_document,
)
from entitype.runtime.features.text import Text

_RATE = 1e-3


class Passages(NamedTuple):
    """Each passage's windows, and the passage of each sentence and of each token."""

    windows: list[list[Window]]
    of_sentence: Integers
    of_token: Integers


class TunedEncoder(MixedLayers[Passages]):
    """A word's context is its passage: as many of its document's sentences as fill a window.

    Passages do not overlap, so a text is read once. A transformer's passage is one sentence.
    """

    def _build(self, argument: str, vocabulary: Vocabulary) -> None:
        self.encoder = Encoder.load(argument, device="cpu")
        self.fingerprint = self.encoder.fingerprint
        self.context: Context = "sentence" if self.encoder.is_transformer else "passage"
        self.network = self.encoder.tunable(self.settings.encoder_layers)
        usual = tuning_rate(self.encoder.width) if self.encoder.is_transformer else _RATE
        vars(self.network)["own_rate"] = self.settings.encoder_learning_rate or usual
        self._build_mix(layers=self.network.layers, width=self.encoder.width)

    def prepare(self, text: Text) -> Passages:
        cut = [self.encoder.cut(form) for form in text.forms]
        words = [cut[form] for form in text.form_of.tolist()]
        size = self.encoder.window
        read = list(context_spans(words_by_document(text.sentences), words, self.context, size))
        windows = [[one.window for one in word_windows(words, stretch, size)] for stretch in read]
        firsts = [stretch.wanted.start for stretch in read]
        of_sentence = np.searchsorted(firsts, np.cumsum(text.lengths) - text.lengths, "right") - 1
        return Passages(windows, of_sentence, of_sentence.repeat(text.lengths))

    def passages(self, prepared: Passages) -> Integers:
        return prepared.of_sentence

    def forward(self, prepared: Passages, rows: Integers) -> Tensor:
        numbers, passage_of = np.unique(prepared.of_token[rows], return_inverse=True)
        windows = (window for number in numbers for window in prepared.windows[number])
        passes = (F.layer_norm(layers, [self.width]) for layers in self.network.read(windows))
        vectors = torch.cat(list(map(self.mixed, passes)))
        starts, ends = (np.searchsorted(prepared.of_token, numbers + end) for end in (0, 1))
        places = rows + (np.cumsum(ends - starts) - ends)[passage_of]
        return vectors.index_select(0, self.tensor(places))

    def export(self, folder: Path) -> None:
        self.encoder.save(folder)
