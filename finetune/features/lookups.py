"""Features that learn one vector for each word, shape, part of speech or relation."""

import numpy as np
import torch
from torch import Tensor, nn

from entitype.common.arrays import Integers
from entitype.finetune.features.base import Feature
from entitype.finetune.features.vocabulary import Vocabulary
from entitype.runtime.features.lookups import SHAPES, Lookup, PosIds, RelationIds, ShapeIds, WordIds
from entitype.runtime.features.numbering import UNKNOWN
from entitype.runtime.features.text import Text


class Word(Feature[Integers]):
    """Word embeddings. In training, a word seen n times is unknown with probability d / (d + n).

    d is `word_dropout`. Without it the model would never meet an unknown word before the test.
    """

    drop_probability: Tensor

    def _build(self, argument: str, vocabulary: Vocabulary) -> None:
        self.width = self.settings.word_width
        self.inputs = WordIds(
            list(vocabulary.words), self.settings.lower_case, self.settings.zero_digits
        )
        self.numbering, keys = self.inputs.numbering, list(map(self.inputs.key, vocabulary.words))
        self.table = nn.Embedding(self.numbering.size, self.width, sparse=True)
        bound = (3 / self.width) ** 0.5
        nn.init.uniform_(self.table.weight, -bound, bound)
        counts = np.bincount(self.numbering(keys), list(vocabulary.words.values()), 1).clip(min=1)
        probability = torch.as_tensor(
            self.settings.word_dropout / (self.settings.word_dropout + counts)
        )
        self.register_buffer("drop_probability", probability.float(), persistent=False)

    def prepare(self, text: Text) -> Integers:
        return self.inputs.prepare(text)

    def forward(self, prepared: Integers, rows: Integers) -> Tensor:
        words = self.tensor(prepared[rows])
        if self.training:
            probability = self.drop_probability[words]
            words = words.masked_fill(torch.rand_like(probability) < probability, UNKNOWN)
        vectors: Tensor = self.table(words)
        return vectors


class Category(Feature[Integers]):
    """An embedding of one of a few known values for each token. An unknown value gives zeros."""

    def _build_table(self, inputs: Lookup, width: int) -> None:
        self.inputs, self.numbering, self.width = inputs, inputs.numbering, width
        self.table = nn.Embedding(self.numbering.size, width, padding_idx=UNKNOWN)

    def prepare(self, text: Text) -> Integers:
        return self.inputs.prepare(text)

    def forward(self, prepared: Integers, rows: Integers) -> Tensor:
        vectors: Tensor = self.table(self.tensor(prepared[rows]))
        return vectors


class Shape(Category):
    """The seven shapes of Ghaddar and Langlais 2019, section 5.2.1."""

    def _build(self, argument: str, vocabulary: Vocabulary) -> None:
        self._build_table(ShapeIds(list(SHAPES)), self.settings.shape_width)


class Pos(Category):
    needs = frozenset({"pos"})

    def _build(self, argument: str, vocabulary: Vocabulary) -> None:
        self._build_table(PosIds(vocabulary.pos), self.settings.pos_width)


class Relation(Category):
    needs = frozenset({"relations"})

    def _build(self, argument: str, vocabulary: Vocabulary) -> None:
        self._build_table(RelationIds(vocabulary.relations), self.settings.relation_width)
