"""Features that learn one vector for each word, shape, part of speech or relation."""

import numpy as np
import torch
from torch import Tensor, nn

from entitype.finetune.features.base import Feature, Text
from entitype.finetune.features.vocabulary import UNKNOWN, Numbering, Vocabulary, zero_digits
from entitype.finetune.layers.packing import Indices

SHAPES = ("upper", "lower", "upper first", "upper later", "numeric", "punctuation", "other")


class Word(Feature[Indices]):
    """In training, a word seen n times is unknown with probability d / (d + n).

    d is `word_dropout`. Without it the model would never meet an unknown word before the test.
    """

    drop_chance: Tensor

    def _build(self, argument: str, vocabulary: Vocabulary) -> None:
        self.width = self.settings.word_width
        keys = [self._key(word) for word in vocabulary.words]
        self.numbering = Numbering(keys)
        self.table = nn.Embedding(self.numbering.size, self.width, sparse=True)
        bound = (3 / self.width) ** 0.5
        nn.init.uniform_(self.table.weight, -bound, bound)
        counts = np.bincount(self.numbering(keys), list(vocabulary.words.values()), 1).clip(min=1)
        chance = torch.as_tensor(self.settings.word_dropout / (self.settings.word_dropout + counts))
        self.register_buffer("drop_chance", chance.float(), persistent=False)

    def prepare(self, text: Text) -> Indices:
        return self.numbering(map(self._key, text.forms))[text.form_of]

    def forward(self, prepared: Indices, rows: Indices) -> Tensor:
        words = self.tensor(prepared[rows])
        if self.training:
            chance = self.drop_chance[words]
            words = words.masked_fill(torch.rand_like(chance) < chance, UNKNOWN)
        vectors: Tensor = self.table(words)
        return vectors

    def _key(self, word: str) -> str:
        word = word.lower() if self.settings.lower_case else word
        return zero_digits(word) if self.settings.zero_digits else word


class _Category(Feature[Indices]):
    """One of a few known values for each token. An unknown value gives zeros."""

    def _learn(self, values: tuple[str, ...] | list[str], width: int) -> None:
        self.width = width
        self.numbering = Numbering(values)
        self.table = nn.Embedding(self.numbering.size, width, padding_idx=UNKNOWN)

    def forward(self, prepared: Indices, rows: Indices) -> Tensor:
        vectors: Tensor = self.table(self.tensor(prepared[rows]))
        return vectors


class Shape(_Category):
    """The seven shapes of Ghaddar and Langlais 2019, section 5.2.1."""

    def _build(self, argument: str, vocabulary: Vocabulary) -> None:
        self._learn(SHAPES, self.settings.shape_width)

    def prepare(self, text: Text) -> Indices:
        return self.numbering(map(shape, text.forms))[text.form_of]


class Pos(_Category):
    needs = frozenset({"pos"})

    def _build(self, argument: str, vocabulary: Vocabulary) -> None:
        self._learn(vocabulary.pos, self.settings.pos_width)

    def prepare(self, text: Text) -> Indices:
        return self.numbering(tag for sentence in text.sentences for tag in sentence.pos or ())


class Relation(_Category):
    needs = frozenset({"relations"})

    def _build(self, argument: str, vocabulary: Vocabulary) -> None:
        self._learn(vocabulary.relations, self.settings.relation_width)

    def prepare(self, text: Text) -> Indices:
        return self.numbering(name for s in text.sentences for name in s.relations or ())


def shape(word: str) -> str:
    if word.islower():
        return "lower"
    if word.isupper():
        return "upper"
    if word[:1].isupper():
        return "upper first"
    if word != word.lower():
        return "upper later"
    if any(map(str.isdigit, word)):
        return "numeric"
    return "other" if any(map(str.isalpha, word)) else "punctuation"
