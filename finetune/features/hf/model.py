"""A Hugging Face encoder that gives a vector for each word, however long the text."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from entitype.common.errors import InputError
from entitype.common.model_files import ModelFiles
from entitype.common.tensors.backbone import Backbone, reading_half
from entitype.common.windows import cut_document
from entitype.finetune.layers.packing import Indices
from entitype.finetune.settings import InputSettings

_TOP_LAYERS = 4
# A CPU is fastest while a pass fits its cache, and a GPU when a pass fills it.
_PIECES_A_PASS = {"cpu": 512, "cuda": 32768}


class Window(NamedTuple):
    """One input of the model. The state at each of `places` goes to a word, with a share."""

    ids: Indices
    places: Indices
    words: Indices
    shares: np.ndarray


class Transformer:
    """It is built without the layers above the highest that `hf_layers` names."""

    def __init__(self, name: str, settings: InputSettings) -> None:
        self.source, self.settings = ModelFiles.find(name), settings
        self.backbone = backbone = Backbone(self.source)
        self.layers = _choose_layers(settings.hf_layers, backbone.depth, name)
        self.model = reading_half(backbone.load(max(1, *self.layers)))
        self.width, self.room = backbone.width, backbone.room(self.model, settings.hf_window)

    def windows(self, pieces: list[list[int]], wanted: range, context: range) -> Iterator[Window]:
        """Inputs for the `wanted` words, read within `context`. Both count places in `pieces`."""
        units = pieces[context.start : context.stop]
        words, shares = np.array(context, dtype=np.int64), np.ones(len(units), np.float32)
        if self.settings.hf_pooling == "mean":
            counts = np.fromiter(map(len, units), np.int64)
            words, shares = words.repeat(counts), (shares / counts).astype("f").repeat(counts)
            units = [[piece] for unit in units for piece in unit]
        opening, closing, end = self.backbone.opening, self.backbone.closing, 0
        for ids, places in cut_document(units, self.room):
            own = np.arange(end, end := end + len(places))
            kept = (wanted.start <= words[own]) & (words[own] < wanted.stop)
            if kept.any():
                framed = np.concatenate([opening, ids, closing])
                own = own[kept]
                yield Window(framed, places[kept] + len(opening), words[own], shares[own])

    def read(self, windows: Sequence[Window], words: int) -> Tensor:
        """(words, layers, width), where the windows number their words from 0."""
        device = self.model.device
        vectors = torch.zeros(words, len(self.layers), self.width, device=device)
        for group in _passes(windows, _PIECES_A_PASS.get(device.type, 512)):
            ids = np.full((len(group), len(group[0].ids)), self.backbone.padding_id)
            real = np.zeros_like(ids)
            for row, window in enumerate(group):
                ids[row, : len(window.ids)], real[row, : len(window.ids)] = window.ids, 1
            rows = np.repeat(np.arange(len(group)), [len(window.places) for window in group])
            _, *columns = zip(*group, strict=True)
            ids_in, mask, rows_in, places, owners, shares = (
                torch.as_tensor(array, device=device)
                for array in (ids, real, rows, *map(np.concatenate, columns))
            )
            with torch.autocast(device.type, torch.bfloat16, enabled=self.settings.hf_bfloat16):
                output = self.model(
                    input_ids=ids_in, attention_mask=mask, output_hidden_states=True
                )
            states = [output.hidden_states[layer][rows_in, places] for layer in self.layers]
            vectors.index_add_(0, owners, torch.stack(states, 1).float() * shares[:, None, None])
        return vectors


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


def _passes(windows: Sequence[Window], pieces: int) -> Iterator[list[Window]]:
    """Groups of similar length, each with its longest window first."""
    ordered = sorted(windows, key=lambda window: -len(window.ids))
    start = 0
    while start < len(ordered):
        end = start + max(1, pieces // len(ordered[start].ids))
        yield ordered[start:end]
        start = end
