"""Exporting transformers and convolutional encoders, through torch's own exporter."""

import io
import logging
import warnings
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from entitype.common.errors import InputError
from entitype.common.model_files import quiet_transformers
from entitype.common.pieces import TOKENIZER_FILE
from entitype.common.tensors.backbone import Backbone
from entitype.common.windows import SpecialTokens
from entitype.finetune.export.graph import OPSET
from entitype.finetune.features.encoder.feature import FrozenEncoder
from entitype.finetune.features.encoder.heads import EncoderHeads
from entitype.finetune.features.encoder.tuned import TunedEncoder
from entitype.finetune.features.hf.feature import HuggingFace
from entitype.finetune.features.hf.model import hidden_layers
from entitype.finetune.tagger.classifier import TokenClassifier
from entitype.runtime.exported.contextual import ContextualStates, Tokenisation
from entitype.runtime.exported.graphs import MODEL_FILE
from entitype.runtime.exported.lexicon import ExportedLexicon
from entitype.runtime.features.contexts import Context
from entitype.runtime.features.word_states import WindowSettings

Contextual = HuggingFace[Any] | FrozenEncoder | TunedEncoder

_NO_FRAME = SpecialTokens(np.zeros(0, np.int64), np.zeros(0, np.int64), 0)


def write_classifier(classifier: TokenClassifier, folder: Path) -> ContextualStates:
    backbone = classifier.backbone
    tokenisation = _write_tokenizer(backbone, folder, spaced=classifier.spaced)
    _write_graph(classifier.network, classifier.logits, folder, backbone.source.name, "logits")
    return ContextualStates(folder, classifier.reading, tokenisation, backbone.frame)


def write_contextual(feature: Contextual, folder: Path, name: str) -> ContextualStates:
    folder.mkdir(parents=True)
    shape = len(feature.weights), feature.width
    if isinstance(feature, HuggingFace):
        transformer = feature.transformer

        def states(ids: Tensor, real: Tensor) -> Tensor:
            return torch.stack(hidden_layers(transformer.model, transformer.layers, ids, real), 2)

        tokenisation = _write_tokenizer(transformer.backbone, folder)
        _write_graph(transformer.model, states, folder, name)
        reading = WindowSettings(
            feature.context, transformer.room, *shape, feature.settings.hf_pooling
        )
        return ContextualStates(folder, reading, tokenisation, transformer.backbone.frame)

    encoder: Any = feature.encoder
    network: nn.Module
    context: Context = "sentence" if encoder.is_transformer else "document"
    if isinstance(feature, TunedEncoder):
        network, reading = feature.network, WindowSettings(feature.context, encoder.window, *shape)
    else:
        network, share = encoder.model.network, feature.settings.encoder_pooling
        reading = WindowSettings(context, encoder.window, *shape, document_pooling=share)
    return _write_encoder(encoder, network, reading, folder, name)


def write_heads(heads: EncoderHeads, folder: Path) -> ContextualStates:
    """Export the encoder's top layer. The heads themselves are in the tagger's graph."""
    folder.mkdir(parents=True)
    encoder: Any = heads.encoder
    network = heads.scorer.network
    tokenisation = _write_tokenizer(encoder.architecture.backbone, folder, cased=True)
    _write_graph(network, lambda *rows: network.padded(*rows)[:, :, -1:], folder, "the encoder")
    reading = WindowSettings("sentence", encoder.window, 1, encoder.width, "first and mean")
    return ContextualStates(folder, reading, tokenisation, network.frame)


def _write_encoder(
    encoder: Any, network: Any, reading: WindowSettings, folder: Path, name: str
) -> ContextualStates:
    if encoder.is_transformer:
        tokenisation = _write_tokenizer(encoder.architecture.backbone, folder, cased=True)
        _write_graph(network, network.padded, folder, name)
        return ContextualStates(folder, reading, tokenisation, network.frame)

    (folder / TOKENIZER_FILE).write_text(encoder.pieces.serialized, encoding="utf-8")
    columns = 0
    if network.lexicon:
        spelling, keys, counts, _, rows = network.lexicon.table
        rows, columns = torch.arange(len(keys)) if rows is None else rows, counts.shape[1]
        ExportedLexicon(*(one.numpy() for one in (spelling, keys, rows, counts))).save(folder)
    _write_graph(network, network.padded, folder, name, count_columns=columns)
    tokenisation = Tokenisation("", encoder.pieces.unknown_id)
    return ContextualStates(folder, reading, tokenisation, _NO_FRAME, has_lexicon=bool(columns))


def _write_tokenizer(
    backbone: Backbone, folder: Path, *, spaced: bool = True, cased: bool = False
) -> Tokenisation:
    if not backbone.tokenizer.is_fast:
        raise InputError(
            f"{backbone.source.name} cannot be exported, since its tokenizer runs only in "
            "transformers. Use a model that has a tokenizer.json."
        )
    backbone.tokenizer.backend_tokenizer.save(str(folder / TOKENIZER_FILE))
    return Tokenisation(" " * spaced, backbone.tokenizer.unk_token_id or 0, cased)


class _Function(nn.Module):
    """Wraps a function for the exporter, which finds the weights among a module's children."""

    def __init__(self, weights: nn.Module, function: Callable[..., Tensor]) -> None:
        super().__init__()
        self.weights, self.function = weights, function

    def forward(self, *inputs: Tensor) -> Tensor:
        return self.function(*inputs)


def _write_graph(
    weights: nn.Module,
    function: Callable[..., Tensor],
    folder: Path,
    name: str,
    output: str = "states",
    count_columns: int = 0,
) -> None:
    real = torch.tensor([[1, 1, 1, 1, 1], [1, 1, 1, 0, 0]])
    inputs = {"input_ids": 2 * real, "attention_mask": real}
    if count_columns:
        inputs["word_counts"] = torch.zeros(*real.shape, count_columns)
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    unseen = io.StringIO()  # when it fails, the exporter prints the whole graph
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            redirect_stdout(unseen),
            redirect_stderr(unseen),
            quiet_transformers(),
            torch.no_grad(),
        ):
            program = torch.onnx.export(
                _Function(weights, function).eval(),
                tuple(inputs.values()),
                input_names=list(inputs),
                output_names=[output],
                dynamic_shapes=(({0: "windows", 1: "pieces"},) * len(inputs),),
                opset_version=OPSET,
                verbose=False,
            )
    except torch.onnx.OnnxExporterError as error:
        cause = " ".join(str(error.__cause__ or error).split())[:200]
        raise InputError(f"torch cannot export {name} to ONNX ({cause}).") from None
    assert program
    model = program.model
    model.producer_name = "entitype"
    # The exporter records each operator's source line, which would reveal this machine's paths.
    model.graph.metadata_props.clear()
    for node in model.graph.all_nodes():
        node.metadata_props.clear()
    program.save(folder / MODEL_FILE)
