"""ELMo's bidirectional language model (Peters et al. 2018), on the weights of its public files."""

from collections.abc import Iterator, Sequence
from itertools import chain, count, takewhile
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from entitype.finetune.layers.packing import Packing

_SENTENCE_START, _SENTENCE_END, _WORD_START, _WORD_END, _PADDING = range(256, 261)
_WORDS_A_PASS, _SENTENCES_A_PASS = 256, 256


class Elmo:
    """`options`, and the names and layouts of `weights`, are as in the published files."""

    def __init__(self, options: dict[str, Any], weights: dict[str, Tensor]) -> None:
        self.options, self.weights = options, weights
        self.depth = int(options["lstm"]["n_layers"])
        self.width = 2 * int(options["lstm"]["projection_dim"])

    @property
    def device(self) -> torch.device:
        return self.weights["char_embed"].device

    def to(self, device: torch.device) -> None:
        self.weights = {name: weight.to(device) for name, weight in self.weights.items()}

    def read(self, sentences: Sequence[Sequence[str]]) -> Tensor:
        """(words, 1 + depth, width). Every sentence starts from a zero state."""
        forms = {form: place for place, form in enumerate(dict.fromkeys(chain(*sentences)), 2)}
        spelled = [[_SENTENCE_START], [_SENTENCE_END], *(f.encode(errors="ignore") for f in forms)]
        table = torch.cat([self._words(some) for some in _chunks(spelled, _WORDS_A_PASS)])

        framed = np.array([p for words in sentences for p in (0, *map(forms.get, words), 1)])
        lengths = np.array([len(words) + 2 for words in sentences])
        starts = np.cumsum(lengths) - lengths
        states = table.new_empty(len(framed), 1 + self.depth, self.width)
        for numbers in _chunks(np.argsort(lengths), _SENTENCES_A_PASS):
            packing = Packing.of(lengths[numbers], self.device)
            rows = packing.rows(starts[numbers])
            words = table[framed[rows]]
            forward = self._direction(0, words, packing)
            backward = self._direction(1, words[packing.mirror], packing)[packing.mirror]
            states[rows] = torch.cat([forward, backward], dim=2)
        return states[np.flatnonzero(framed > 1)]

    def _words(self, spelled: Sequence[Sequence[int]]) -> Tensor:
        """(words, width / 2), by convolutions over each word's bytes and highway layers."""
        options, weights = self.options["char_cnn"], self.weights
        slots = np.full((len(spelled), options["max_characters_per_token"]), _PADDING)
        for row, word in zip(slots, spelled, strict=True):
            framed = [_WORD_START, *word[: len(row) - 2], _WORD_END]
            row[: len(framed)] = framed

        characters = weights["char_embed"][slots].mT
        peaks = [
            F.conv1d(characters, weights[f"CNN/W_cnn_{n}"][0].permute(2, 1, 0)).amax(2)
            + weights[f"CNN/b_cnn_{n}"]
            for n in takewhile(lambda n: f"CNN/W_cnn_{n}" in weights, count())
        ]
        x = {"relu": torch.relu, "tanh": torch.tanh}[options["activation"]](torch.cat(peaks, dim=1))
        for layer in (f"CNN_high_{number}" for number in range(options["n_highway"])):
            gate = self._linear(x, layer, "carry").sigmoid()
            x = x.lerp(self._linear(x, layer, "transform").relu(), gate)
        return self._linear(x, "CNN_proj", "proj") if "CNN_proj/W_proj" in weights else x

    def _linear(self, x: Tensor, layer: str, role: str) -> Tensor:
        bias, weight = (self.weights[f"{layer}/{kind}_{role}"] for kind in "bW")
        return torch.addmm(bias, x, weight)

    def _direction(self, direction: int, words: Tensor, packing: Packing) -> Tensor:
        """(tokens, 1 + depth, width / 2)"""
        layers = [words]
        for layer in range(self.depth):
            cell = f"RNN_{direction}/RNN/MultiRNNCell/Cell{layer}/LSTMCell"
            states = self._lstm(cell, layers[-1], packing)
            skips = layer and self.options["lstm"]["use_skip_connections"]
            layers.append(states + layers[-1] if skips else states)
        return torch.stack(layers, dim=1)

    def _lstm(self, cell: str, inputs: Tensor, packing: Packing) -> Tensor:
        """TensorFlow's LSTM with a projection, which adds 1 to the forget gate."""
        weight, bias, projection = (self.weights[f"{cell}/{key}"] for key in ("W_0", "B", "W_P_0"))
        c_clip, h_clip = (self.options["lstm"].get(k) or np.inf for k in ("cell_clip", "proj_clip"))
        c, h = (inputs.new_zeros(packing.count, size) for size in projection.shape)
        states = []
        for x in inputs.split(packing.sizes):
            gates = torch.addmm(bias, torch.cat([x, h[: len(x)]], dim=1), weight)
            write, candidate, forget, output = gates.chunk(4, dim=1)
            c = (forget + 1).sigmoid() * c[: len(x)] + write.sigmoid() * candidate.tanh()
            c.clamp_(-c_clip, c_clip)
            h = (output.sigmoid() * c.tanh() @ projection).clamp_(-h_clip, h_clip)
            states.append(h)
        return torch.cat(states)


def _chunks(items: Any, size: int) -> Iterator[Any]:
    return (items[start : start + size] for start in range(0, len(items), size))
