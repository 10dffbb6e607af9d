"""`hf:NAME`: the layers of a Hugging Face encoder, frozen and cached or fine-tuned."""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from entitype.common.arrays import Integers
from entitype.common.files import fingerprint
from entitype.finetune.features.base import Feature, Prepared
from entitype.finetune.features.cache import Layers
from entitype.finetune.features.frozen import FrozenLayers, MixedLayers
from entitype.finetune.features.hf.model import WordTransformer, tuning_rate
from entitype.finetune.features.vocabulary import Vocabulary
from entitype.finetune.settings import InputSettings
from entitype.runtime.features.contexts import (
    Context,
    Document,
    WordWindow,
    context_spans,
    words_by_document,
)
from entitype.runtime.features.text import Text


def hugging_face(argument: str, settings: InputSettings, vocabulary: Vocabulary) -> Feature[Any]:
    kind = TunedTransformer if settings.hf_tune else FrozenTransformer
    return kind(argument, settings, vocabulary)


class HuggingFace(MixedLayers[Prepared]):
    def _build(self, argument: str, vocabulary: Vocabulary) -> None:
        self.context: Context = self.settings.hf_context
        self.transformer = transformer = WordTransformer(argument, self.settings)
        chosen = self.settings.model_dump(include={"hf_pooling", "hf_context", "hf_bfloat16"})
        files, layers = transformer.source.fingerprint, transformer.layers
        self.fingerprint = fingerprint(files, layers, transformer.room, chosen)
        self._build_mix(len(layers), transformer.width)

    def export(self, folder: Path) -> None:
        transformer = self.transformer
        transformer.source.export(
            folder, transformer.backbone.tokenizer, tuned=self.settings.hf_tune
        )


class FrozenTransformer(HuggingFace[Layers], FrozenLayers):
    @torch.no_grad()
    def embed(self, documents: Sequence[Document]) -> Tensor:
        transformer = self.transformer
        transformer.model.to(self.device)
        pieces = transformer.backbone.cut([word for words in chain(*documents) for word in words])
        read = context_spans(documents, pieces, self.context, transformer.room)
        windows = [window for stretch in read for window in transformer.windows(pieces, stretch)]
        return transformer.read(windows, len(pieces))


class SentenceWindows(NamedTuple):
    """Each sentence's windows, and the sentence of each token."""

    windows: list[list[WordWindow]]
    sentence_of: Integers


class TunedTransformer(HuggingFace[SentenceWindows]):
    """A batch mixes sentences of many documents, so each is read with only its nearest context."""

    def _build(self, argument: str, vocabulary: Vocabulary) -> None:
        super()._build(argument, vocabulary)
        self.context = "near" if self.context == "document" else self.context
        self.model = self.transformer.model
        self.model.own_rate = self.settings.hf_learning_rate or tuning_rate(self.width)

    def prepare(self, text: Text) -> SentenceWindows:
        pieces = self.transformer.backbone.cut([word for s in text.sentences for word in s.tokens])
        texts, room = words_by_document(text.sentences), self.transformer.room
        read = context_spans(texts, pieces, self.context, room)
        windows = [list(self.transformer.windows(pieces, stretch)) for stretch in read]
        return SentenceWindows(windows, np.repeat(np.arange(len(text.lengths)), text.lengths))

    def forward(self, prepared: SentenceWindows, rows: Integers) -> Tensor:
        windows = [w for n in np.unique(prepared.sentence_of[rows]) for w in prepared.windows[n]]
        words = np.unique(np.concatenate([window.words for window in windows]))
        renumbered = [w._replace(words=np.searchsorted(words, w.words)) for w in windows]
        layers = self.transformer.read(renumbered, len(words))
        mixed = self.mixed(F.layer_norm(layers, [self.width]))
        return mixed.index_select(0, self.tensor(np.searchsorted(words, rows)))
