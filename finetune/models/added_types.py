"""Layers for types that are added to a trained tagger, whose own weights stay frozen."""

from collections.abc import Sequence
from copy import deepcopy

import torch
from torch import Tensor, nn

from entitype.finetune.features.stack import FeatureStack
from entitype.finetune.layers.emissions import Emissions
from entitype.finetune.layers.sentence_encoders import SentenceEncoder
from entitype.finetune.models.examples import Batch
from entitype.runtime.decoding.bioes import Bioes


class AddedTypes(nn.Module):
    """A second sentence encoder, with its own copy of each feature that is not pretrained.

    It scores the tags of its `types` relative to the first network's score for O. A path without
    those tags thus keeps its score, and an old entity is lost only where a new one beats it.
    """

    columns: Tensor

    def __init__(
        self, types: Sequence[str], tags: Bioes, stack: FeatureStack, encoder: SentenceEncoder
    ) -> None:
        super().__init__()
        self.types = list(types)
        own = {str(n): stack.members[n] for n, spec in enumerate(stack.specs) if not spec.argument}
        self.features = deepcopy(nn.ModuleDict(own))
        self.encoder = deepcopy(encoder)
        self.emissions = Emissions(encoder.width, Bioes(types), shared=True)
        self.register_buffer("columns", torch.tensor(tags.tags_of(types)), persistent=False)

    def copy_weights(self, stack: FeatureStack, encoder: SentenceEncoder) -> None:
        """Start from what the first network knows of words and their contexts."""
        self.encoder.load_state_dict(encoder.state_dict())
        for number, feature in self.features.items():
            feature.load_state_dict(stack.members[int(number)].state_dict())

    def vectors(self, shared: Sequence[Tensor], batch: Batch) -> list[Tensor]:
        """Return the first network's (tokens, width) vectors, but its own for copied features."""
        vectors = list(shared)
        for number, feature in self.features.items():
            vectors[int(number)] = feature(batch.prepared[int(number)], batch.rows)
        return vectors

    def forward(self, states: Tensor, scores: Tensor) -> Tensor:
        """Return the (tokens, tags) `scores`, with its tags scored from (tokens, width) states."""
        own = self.emissions.forward(states)
        return scores.index_copy(1, self.columns, scores[:, :1] + own[:, 1:] - own[:, :1])
