"""`encoder:DIR` with `inputs.encoder_tune`: the encoder learns along with the tagger."""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from entitype.common.windows import Window, cut_document
from entitype.finetune.features.base import Text
from entitype.finetune.features.frozen import MixedLayers
from entitype.finetune.features.hf.model import tuning_rate
from entitype.finetune.features.vocabulary import Vocabulary
from entitype.finetune.layers.packing import Indices
from entitype.formats.sentences import documents
from entitype.pretrain import Encoder

_RATE = 1e-3


class Passages(NamedTuple):
    """Each passage's windows, and the passage of each sentence and of each token."""

    windows: list[list[Window]]
    of_sentence: Indices
    of_token: Indices


class TunedEncoder(MixedLayers[Passages]):
    """A word's context is its passage: as many of its document's sentences as fill a window.

    Passages do not overlap, so a text is read once. A transformer's passage is one sentence.
    """

    def _build(self, argument: str, vocabulary: Vocabulary) -> None:
        self.encoder = Encoder.load(argument, device="cpu")
        self.fingerprint = self.encoder.fingerprint
        self.network = self.encoder.tunable(self.settings.encoder_layers)
        usual = tuning_rate(self.encoder.width) if self.encoder.is_transformer else _RATE
        vars(self.network)["own_rate"] = self.settings.encoder_learning_rate or usual
        self._mix(layers=self.network.layers, width=self.encoder.width)

    def prepare(self, text: Text) -> Passages:
        cut = [self.encoder.cut(form) for form in text.forms]
        words = [cut[form] for form in text.form_of.tolist()]
        lengths = np.array([len(sentence.tokens) for sentence in text.sentences], dtype=np.int64)
        word_edges = np.append(0, np.cumsum(lengths))
        piece_edges = np.cumsum([0, *map(len, words)])[word_edges]
        edges = [*self._first_sentences(text, piece_edges.tolist()), len(lengths)]
        size = self.encoder.window
        windows = [list(cut_document(words[a:b], size)) for a, b in pairwise(word_edges[edges])]
        of_sentence = np.repeat(np.arange(len(windows)), np.diff(edges))
        return Passages(windows, of_sentence, of_sentence.repeat(lengths))

    def passages(self, prepared: Passages) -> Indices:
        return prepared.of_sentence

    def forward(self, prepared: Passages, rows: Indices) -> Tensor:
        numbers, passage_of = np.unique(prepared.of_token[rows], return_inverse=True)
        windows = (window for number in numbers for window in prepared.windows[number])
        passes = (F.layer_norm(layers, [self.width]) for layers in self.network.read(windows))
        vectors = torch.cat(list(map(self.mixed, passes)))
        starts, ends = (np.searchsorted(prepared.of_token, numbers + end) for end in (0, 1))
        places = rows + (np.cumsum(ends - starts) - ends)[passage_of]
        return vectors.index_select(0, self.tensor(places))

    def export(self, folder: Path) -> None:
        self.encoder.save(folder)

    def _first_sentences(self, text: Text, piece_edges: list[int]) -> Iterator[int]:
        end, room = 0, -1 if self.encoder.is_transformer else self.encoder.window
        for document in documents(text.sentences):
            first, end = end, end + len(document)
            yield first
            for sentence in range(first + 1, end):
                if piece_edges[sentence + 1] - piece_edges[first] > room:
                    yield (first := sentence)
