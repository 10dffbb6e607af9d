"""The paper's architecture of an encoder: dilated convolutions under one attention block."""

import hashlib
from collections.abc import Mapping, Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors.torch import load_file, save

from entitype.common.files import fingerprint
from entitype.common.pieces import TOKENIZER_FILE, WordPieces
from entitype.common.settings import check_settings
from entitype.pretrain.encoder.attention import attention_received
from entitype.pretrain.encoder.formats import ENCODER, WEIGHTS_FILE
from entitype.pretrain.model.lexicon import WordCounts
from entitype.pretrain.model.network import ConvolutionalNetwork, TypePredictor
from entitype.pretrain.model.settings import ModelSettings

_LEXICON_NAMES = [f"lexicon.{field}" for field in WordCounts._fields]


class Convolutional:
    """Its two layers are the last convolution and the attention block."""

    def __init__(self, settings: ModelSettings, pieces: WordPieces, labels: Sequence[str]) -> None:
        self.settings, self.pieces, self.labels = settings, pieces, list(labels)
        self.width, self.layers, self.window = settings.width, 2, settings.window
        self.model = TypePredictor(settings, vocabulary=pieces.size, types=len(labels)).eval()

    @classmethod
    def open(cls, folder: Path, config: Mapping[str, Any]) -> "Convolutional":
        source = str(folder / ENCODER.file_name)
        settings = check_settings(ModelSettings, config["model"], source=source)
        pieces = WordPieces.load(folder / TOKENIZER_FILE)
        opened = cls(settings, pieces, config["labels"])
        tensors = load_file(folder / WEIGHTS_FILE)
        if lexicon := opened.model.network.lexicon:
            lexicon.fill(WordCounts(*(tensors.pop(n) for n in _LEXICON_NAMES if n in tensors)))
        opened.model.load_state_dict(tensors)
        return opened

    @property
    def fingerprint(self) -> str:
        weights = hashlib.sha256(self._weights()).hexdigest()
        # Without defaults, so that a release which adds a setting gives the same hash.
        shape = self.settings.model_dump(mode="json", exclude_defaults=True)
        return fingerprint(weights, shape, self.pieces.serialized)

    def attention(self, words: Sequence[Sequence[int]]) -> NDArray[np.float64]:
        return attention_received(self.model.network, words)

    def tunable(self, layers: int | None = None) -> ConvolutionalNetwork:
        """A copy of the network's first layers. The attention block is the last."""
        network = deepcopy(self.model.network)
        if layers is not None and layers <= self.settings.layers:
            del network.convolutions[layers:], network.attention
        return network

    def write(self, folder: Path) -> dict[str, Any]:
        """Write the weights and the word pieces, and return what the manifest says of them."""
        (folder / WEIGHTS_FILE).write_bytes(self._weights())
        (folder / TOKENIZER_FILE).write_text(self.pieces.serialized, encoding="utf-8")
        return {"model": self.settings.model_dump(mode="json")}

    def _weights(self) -> bytes:
        tensors = self.model.state_dict()
        if lexicon := self.model.network.lexicon:
            tensors.update(zip(_LEXICON_NAMES, lexicon.table, strict=True))
        return save({name: tensor.cpu() for name, tensor in tensors.items() if tensor is not None})
