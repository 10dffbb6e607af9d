"""A trained network with its word pieces: what pretraining gives, and taggers use."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors import SafetensorError
from torch import Tensor

from entitype.common.errors import InputError
from entitype.common.output import OutputFolder, layouts
from entitype.common.tensors.devices import choose_device, out_of_memory
from entitype.common.windows import cut_document
from entitype.pretrain.encoder.card import model_card
from entitype.pretrain.encoder.convolutional import Convolutional
from entitype.pretrain.encoder.formats import (
    ENCODER,
    ENCODER_FOLDER,
    NAMES_FOLDER,
    WEIGHTS_FILE,
    find_encoder,
)
from entitype.pretrain.encoder.transformer import Transformer
from entitype.pretrain.model.network import ConvolutionalNetwork
from entitype.pretrain.model.span_scorer import SpanScorer
from entitype.pretrain.model.transformer import TransformerNetwork

Document = Sequence[Sequence[str]]


class Encoder:
    """Entity-aware vectors for words in context.

    >>> encoder = Encoder.load("runs/encoder")
    >>> [[sentence]] = encoder.embed([[["Ada", "left", "Oslo", "."]]])
    >>> sentence.shape == (4, encoder.layers, encoder.width)
    True
    """

    def __init__(
        self, architecture: Convolutional | Transformer, history: Mapping[str, Any] | None = None
    ) -> None:
        self.architecture = architecture
        self.history = dict(history or {})
        """How it was trained, for the model card."""
        self.is_transformer = isinstance(architecture, Transformer)
        """A word's context is its sentence for a transformer, and otherwise its document."""
        self.model, self.labels = architecture.model, architecture.labels
        self.width, self.layers = architecture.width, architecture.layers
        self.window, self.pieces = architecture.window, architecture.pieces
        self.cut = self.pieces.cut
        """A function that returns a word's pieces."""

    @staticmethod
    def load(name: str | Path, device: str | torch.device | None = None) -> "Encoder":
        """Open an encoder folder, a run folder that holds one, or `owner/name` on Hugging Face.

        The default device is a GPU where there is one.
        """
        folder = find_encoder(name)
        config = ENCODER.verified(folder)
        kind = Transformer if "transformer" in config else Convolutional
        try:
            with torch.random.fork_rng(devices=[]):  # loading leaves the caller's seed alone
                encoder = Encoder(kind.open(folder, config), config["history"])
        except (KeyError, OSError, RuntimeError, SafetensorError, TypeError) as error:
            raise InputError(
                f"The encoder at {folder} is damaged: {WEIGHTS_FILE} and {ENCODER.file_name} are "
                f"incomplete or do not match ({' '.join(str(error).split())[:200]}). Copy it again."
            ) from None
        return encoder.to(choose_device(device))

    @staticmethod
    def locate(name: str | Path) -> tuple[Path, Path | None]:
        """The folder that `load` opens, and the table of names that its run wrote, if any."""
        folder = find_encoder(name)
        names = folder.parent / NAMES_FOLDER
        has_names = folder.name == ENCODER_FOLDER and (names / "manifest.json").is_file()
        return folder, names if has_names else None

    def save(self, folder: str | Path) -> None:
        """Write a folder that `load` opens. Another encoder that is there is set aside."""
        with OutputFolder(Path(folder), layouts.ENCODER).replacing() as draft:
            config = self.architecture.write(draft) | {
                "labels": self.labels,
                "parameters": sum(weight.numel() for weight in self.model.parameters()),
                "history": self.history,
            }
            (draft / "README.md").write_text(model_card(config), encoding="utf-8")
            ENCODER.write(draft, config)

    @property
    def device(self) -> torch.device:
        return self.model.type_head.weight.device

    @torch.no_grad()
    def embed(self, documents: Iterable[Document]) -> list[list[Tensor]]:
        """For each sentence of each document, (words, layers, width) on the encoder's device.

        A word's vector is that of its first piece. Its context never includes other documents.
        """
        documents = [_checked(document) for document in documents]
        texts = chain(*documents) if self.is_transformer else (chain(*one) for one in documents)
        cut = self.cut
        windows = (w for text in texts for w in cut_document(list(map(cut, text)), self.window))
        lengths = [len(words) for document in documents for words in document]
        vectors = torch.empty(sum(lengths), self.layers, self.width, device=self.device)
        done = 0
        for layers in self.model.network.read(windows):
            vectors[done : (done := done + len(layers))] = layers
        sentences = iter(vectors.split(lengths))
        return [[next(sentences) for _ in document] for document in documents]

    @torch.no_grad()
    def type_probabilities(self, vectors: Tensor) -> Tensor:
        """(words, layers, width) from `embed` -> (words, labels)"""
        return self.model.type_head.forward(vectors[:, -1]).softmax(1)

    def to(self, device: torch.device) -> "Encoder":
        with out_of_memory(device, "Free it, or use the CPU."):
            self.model.to(device)
        return self

    @property
    def fingerprint(self) -> str:
        """A short hash of all that decides the vectors: weights, shape and word pieces."""
        return self.architecture.fingerprint

    def attention(self, words: Sequence[str]) -> NDArray[np.float64]:
        """(words,) The share of the top layer's attention, from all words, that goes to each."""
        return self.architecture.attention(list(map(self.cut, words)))

    def tunable(self, layers: int | None = None) -> ConvolutionalNetwork | TransformerNetwork:
        """A copy of the network to fine-tune."""
        return self.architecture.tunable(layers)

    def span_scorer(self, labels: Sequence[str]) -> SpanScorer:
        """A copy of the network and its heads, for these labels."""
        if isinstance(self.architecture, Transformer) and self.architecture.model.span_head:
            return self.architecture.span_scorer(labels, self.device)
        raise InputError(
            "This encoder cannot score spans against labels. "
            "Make one with the current `entitype pretrain --config transformer`."
        )


def _checked(document: Document) -> Document:
    """A string would pass for a list of one-letter words, and give vectors that mean nothing."""
    if isinstance(document, str) or any(isinstance(words, str) for words in document):
        raise TypeError('A document is a list of sentences of words, like [["Ada", "left", "."]].')
    return document
