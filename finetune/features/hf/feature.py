"""`hf:NAME`: the layers of a Hugging Face encoder, frozen and cached or fine-tuned."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain, pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from entitype.common.files import fingerprint
from entitype.finetune.features.base import Feature, Prepared, Text
from entitype.finetune.features.cache import Document, Layers
from entitype.finetune.features.frozen import FrozenLayers, MixedLayers
from entitype.finetune.features.hf.model import Transformer, Window, tuning_rate
from entitype.finetune.features.vocabulary import Vocabulary
from entitype.finetune.layers.packing import Indices
from entitype.finetune.settings import InputSettings
from entitype.formats.sentences import documents

_CONTEXT_WORDS = 32


def hugging_face(argument: str, settings: InputSettings, vocabulary: Vocabulary) -> Feature[Any]:
    kind = TunedTransformer if settings.hf_tune else FrozenTransformer
    return kind(argument, settings, vocabulary)


class _HuggingFace(MixedLayers[Prepared]):
    def _build(self, argument: str, vocabulary: Vocabulary) -> None:
        self.transformer = transformer = Transformer(argument, self.settings)
        chosen = self.settings.model_dump(include={"hf_pooling", "hf_context", "hf_bfloat16"})
        files, layers = transformer.source.fingerprint, transformer.layers
        self.fingerprint = fingerprint(files, layers, transformer.room, chosen)
        self._mix(len(layers), transformer.width)

    def export(self, folder: Path) -> None:
        transformer = self.transformer
        transformer.source.export(
            folder, transformer.backbone.tokenizer, tuned=self.settings.hf_tune
        )


class FrozenTransformer(_HuggingFace[Layers], FrozenLayers):
    @torch.no_grad()
    def embed(self, documents: Sequence[Document]) -> Tensor:
        transformer = self.transformer
        transformer.model.to(self.device)
        pieces = transformer.backbone.cut([word for words in chain(*documents) for word in words])
        spans = _spans(documents, self.settings)
        contexts = dict.fromkeys(context for _, context in spans)
        windows = [w for context in contexts for w in transformer.windows(pieces, context, context)]
        return transformer.read(windows, len(pieces))


class Readings(NamedTuple):
    """Each sentence's windows, and the sentence of each token."""

    windows: list[list[Window]]
    sentence_of: Indices


class TunedTransformer(_HuggingFace[Readings]):
    """A batch draws sentences from all over, so each is read with only its nearest context."""

    def _build(self, argument: str, vocabulary: Vocabulary) -> None:
        super()._build(argument, vocabulary)
        self.model = self.transformer.model
        self.model.own_rate = self.settings.hf_learning_rate or tuning_rate(self.width)

    def prepare(self, text: Text) -> Readings:
        pieces = self.transformer.backbone.cut([word for s in text.sentences for word in s.tokens])
        groups = ([sentence.tokens for sentence in group] for group in documents(text.sentences))
        windows = []
        for words, context in _spans(groups, self.settings):
            start = max(context.start, words.start - _CONTEXT_WORDS)
            near = range(start, min(context.stop, words.stop + _CONTEXT_WORDS))
            windows.append(list(self.transformer.windows(pieces, words, near)))
        lengths = [len(sentence.tokens) for sentence in text.sentences]
        return Readings(windows, np.repeat(np.arange(len(lengths)), lengths))

    def forward(self, prepared: Readings, rows: Indices) -> Tensor:
        windows = [w for n in np.unique(prepared.sentence_of[rows]) for w in prepared.windows[n]]
        words = np.unique(np.concatenate([window.words for window in windows]))
        renumbered = [w._replace(words=np.searchsorted(words, w.words)) for w in windows]
        layers = self.transformer.read(renumbered, len(words))
        mixed = self.mixed(F.layer_norm(layers, [self.width]))
        return mixed.index_select(0, self.tensor(np.searchsorted(words, rows)))


def _spans(documents: Iterable[Document], settings: InputSettings) -> Iterator[tuple[range, range]]:
    """Each sentence's words, and the words of its context, as places in one run of all words."""
    end = 0
    for document in documents:
        edges = list(accumulate(map(len, document), initial=end))
        whole = range(end, end := edges[-1])
        for words in (range(*pair) for pair in pairwise(edges)):
            yield words, whole if settings.hf_context == "document" else words
