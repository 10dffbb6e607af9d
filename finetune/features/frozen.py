"""Features from a frozen contextual model: a learned mix of its layers (Peters et al. 2018)."""

from abc import abstractmethod
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from entitype.common.arrays import Integers
from entitype.finetune.features.base import Feature, Prepared
from entitype.finetune.features.cache import Layers, frozen_layers
from entitype.runtime.features.contexts import Document
from entitype.runtime.features.text import Text


class MixedLayers(Feature[Prepared]):
    """Computes scale × Σₖ softmax(weights)[k] × normalised layer k.

    The scale starts small, because at unit variance these features drown the other inputs.
    """

    def _build_mix(self, layers: int, width: int) -> None:
        self.width = width
        self.weights = nn.Parameter(torch.zeros(layers))
        self.scale = nn.Parameter(torch.tensor(self.settings.initial_scale))

    def mixed(self, layers: Tensor) -> Tensor:
        """(words, layers, width), already normalised -> (words, width)"""
        return (layers * (self.scale * self.weights.softmax(0))[:, None]).sum(1)


class FrozenLayers(MixedLayers[Layers]):
    @abstractmethod
    def embed(self, documents: Sequence[Document]) -> Tensor:
        """(words, layers, width), for the words of all the documents."""

    def prepare(self, text: Text) -> Layers:
        return frozen_layers(
            text,
            lambda documents: F.layer_norm(self.embed(documents), [self.width]),
            weights=self.fingerprint,
            shape=(len(self.weights), self.width),
        )

    def forward(self, prepared: Layers, rows: Integers) -> Tensor:
        return self.mixed(self.tensor(prepared[rows]).to(self.scale.dtype))
