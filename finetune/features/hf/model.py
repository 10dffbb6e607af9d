"""A Hugging Face encoder that gives a vector for each word, however long the text."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from entitype.common.errors import InputError
from entitype.common.model_files import ModelFiles
from entitype.common.tensors.backbone import Backbone, encoder_part
from entitype.common.windows import PaddedWindows, read_windows
from entitype.finetune.settings import InputSettings
from entitype.runtime.features.contexts import ContextSpan, Pieces, WordWindow, word_windows

_TOP_LAYERS = 4


class WordTransformer:
    """The model is loaded without any layers above the highest that `hf_layers` names."""

    def __init__(self, name: str, settings: InputSettings) -> None:
        self.source, self.settings = ModelFiles.find(name), settings
        self.backbone = backbone = Backbone(self.source)
        self.layers = _choose_layers(settings.hf_layers, backbone.depth, name)
        self.model = encoder_part(backbone.load(max(1, *self.layers)))
        self.width, self.room = backbone.width, backbone.room(self.model, settings.hf_window)

    def windows(self, pieces: Pieces, stretch: ContextSpan) -> Iterator[WordWindow]:
        every_piece = self.settings.hf_pooling == "mean"
        return word_windows(pieces, stretch, self.room, every_piece=every_piece)

    def read(self, windows: Sequence[WordWindow], words: int) -> Tensor:
        """(words, layers, width), where the windows number their words from 0."""
        device = self.model.device
        vectors = torch.zeros(words, len(self.layers), self.width, device=device)
        if not windows:
            return vectors

        def network(padded: PaddedWindows) -> Tensor:
            ids, real, wanted = (torch.as_tensor(one, device=device) for one in padded)
            with torch.autocast(device.type, torch.bfloat16, enabled=self.settings.hf_bfloat16):
                layers = hidden_layers(self.model, self.layers, ids, real)
            return torch.stack([layer.flatten(0, 1)[wanted] for layer in layers], 1).float()

        plain, *columns = zip(*windows, strict=True)
        states = torch.cat(read_windows(plain, self.backbone.frame, network, device.type))
        owners, shares, _ = (torch.as_tensor(np.concatenate(c), device=device) for c in columns)
        return vectors.index_add_(0, owners, states * shares[:, None, None])


def hidden_layers(model: Any, layers: Sequence[int], ids: Tensor, real: Tensor) -> list[Tensor]:
    """Return (rows, longest, width) for each layer. `ids` and `real` are (rows, longest)."""
    output = model(input_ids=ids, attention_mask=real.long(), output_hidden_states=True)
    return [output.hidden_states[layer] for layer in layers]


def tuning_rate(width: int) -> float:
    """A wider transformer needs a lower rate: 1e-4 for MiniLM, and 3.5e-5 for BERT's base size."""
    return min(1e-3, 1e-4 * math.pow(384 / width, 1.5))


def _choose_layers(chosen: int | tuple[int, ...] | str, depth: int, name: str) -> list[int]:
    """Layer 0 is the embeddings, and negative numbers count down from the top."""
    if isinstance(chosen, str):
        return list(range(0 if chosen == "all" else max(1, depth + 1 - _TOP_LAYERS), depth + 1))
    numbers = [chosen] if isinstance(chosen, int) else chosen
    if not numbers or not all(-depth - 1 <= number <= depth for number in numbers):
        raise InputError(
            f"inputs.hf_layers is {chosen}, but {name} has layers 0 (its embeddings) to {depth}."
        )
    return sorted({number % (depth + 1) for number in numbers})
