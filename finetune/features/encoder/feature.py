"""`encoder:DIR`: the top layers of a pretrained encoder."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from entitype.common.files import fingerprint
from entitype.finetune.features.base import Feature
from entitype.finetune.features.encoder.tuned import TunedEncoder
from entitype.finetune.features.frozen import FrozenLayers
from entitype.finetune.features.vocabulary import Vocabulary
from entitype.finetune.settings import InputSettings
from entitype.pretrain import Encoder
from entitype.runtime.features.contexts import Document, equal_words


def encoder_layers(argument: str, settings: InputSettings, vocabulary: Vocabulary) -> Feature[Any]:
    kind = TunedEncoder if settings.encoder_tune else FrozenEncoder
    return kind(argument, settings, vocabulary)


class FrozenEncoder(FrozenLayers):
    """Mixes a word's vector with that word's mean in its document, by `encoder_pooling`.

    One informative context, such as an opening sentence, thus helps every other use of a name.
    """

    def _build(self, argument: str, vocabulary: Vocabulary) -> None:
        self.encoder = Encoder.load(argument, device="cpu")
        self.uses_bfloat16 = self.settings.hf_bfloat16 and self.encoder.is_transformer
        choices = self.settings.encoder_pooling, *(["bfloat16"] if self.uses_bfloat16 else [])
        self.fingerprint = fingerprint(self.encoder.fingerprint, *choices)
        self._build_mix(layers=self.encoder.layers, width=self.encoder.width)

    def embed(self, documents: Sequence[Document]) -> Tensor:
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.uses_bfloat16):
            embedded = self.encoder.to(self.device).embed(documents)
        vectors = torch.cat([words for one in embedded for words in one])
        return vectors.lerp(_document_means(vectors, documents), self.settings.encoder_pooling)

    def export(self, folder: Path) -> None:
        self.encoder.save(folder)


def _document_means(vectors: Tensor, documents: Sequence[Document]) -> Tensor:
    """Replace each of (words, layers, width) by the mean over the same word in its document."""
    group_of = torch.as_tensor(equal_words(documents), device=vectors.device)
    sizes = group_of.bincount()
    sums = vectors.new_zeros(len(sizes), *vectors.shape[1:]).index_add_(0, group_of, vectors)
    return (sums / sizes[:, None, None])[group_of]
