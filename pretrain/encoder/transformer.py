"""A Hugging Face model as an encoder's architecture. `transformers` opens its folder as it is."""

import hashlib
import json
import shutil
from collections.abc import Mapping, Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.torch import load_file, save

from entitype.common.errors import InputError
from entitype.common.files import fingerprint
from entitype.common.model_files import ModelFiles, quiet_transformers
from entitype.common.settings import check_settings
from entitype.common.tensors.backbone import Backbone, encoder_part
from entitype.pretrain.encoder.attention import top_attention_received
from entitype.pretrain.encoder.formats import ENCODER, HEADS_FILE, WEIGHTS_FILE
from entitype.pretrain.encoder.label_model import LabelModel
from entitype.pretrain.model.settings import TransformerSettings
from entitype.pretrain.model.span_scorer import SpanScorer
from entitype.pretrain.model.spans import has_span_head
from entitype.pretrain.model.transformer import CasedPieces, NamePredictor, TransformerNetwork

_WHOLE = "network.whole."
_OUR_KEYS = ("format", "format_version", "transformer", "labels", "parameters", "history")


class Transformer:
    """A word's context is its sentence, as in pretraining."""

    def __init__(
        self,
        source: ModelFiles,
        settings: TransformerSettings,
        labels: Sequence[str],
        *,
        span_head: bool = True,
    ) -> None:
        self.backbone, self.settings = Backbone(source), settings
        if not self.backbone.tokenizer.is_fast:
            raise InputError(f"{source.name} has no tokenizer.json. Give a backbone that has one.")
        for key in (*_OUR_KEYS, "span_head", "checksums"):  # if the source is an encoder of ours
            vars(self.backbone.config).pop(key, None)
        self.labels = list(labels)
        self.model = NamePredictor(self.backbone, settings, types=len(labels), span_head=span_head)
        self.model.eval()
        self.pieces = CasedPieces(self.backbone)
        network = self.model.network
        self.width, self.layers, self.window = self.backbone.width, network.layers, network.room

    @classmethod
    def open(cls, folder: Path, config: Mapping[str, Any]) -> "Transformer":
        settings = check_settings(TransformerSettings, config["transformer"], source=str(folder))
        source = ModelFiles(str(folder), folder, fingerprint(config.get("checksums")))
        heads = load_file(folder / HEADS_FILE)
        opened = cls(source, settings, config["labels"], span_head=has_span_head(heads))
        opened.model.load_state_dict(opened.model.state_dict() | heads)
        return opened

    @property
    def fingerprint(self) -> str:
        digest = hashlib.sha256()
        for weight in self.model.state_dict().values():
            digest.update(weight.cpu().contiguous().numpy().data)
        return fingerprint(digest.hexdigest(), self.window, self.backbone.tokenizer.get_vocab())

    def attention(self, words: Sequence[Sequence[int]]) -> NDArray[np.float64]:
        return top_attention_received(self.model.network, words)

    def tunable(self, layers: int | None = None) -> TransformerNetwork:
        """A copy with all its layers, whatever `layers` is, but with no decoder."""
        network = deepcopy(self.model.network, {id(self.backbone): self.backbone})
        network.whole = encoder_part(network.whole)  # tied weights could not be saved
        return network

    def span_scorer(self, labels: Sequence[str], device: torch.device) -> SpanScorer:
        assert self.model.span_head
        heads = deepcopy((self.model.place_head, self.model.span_head))
        vectors = LabelModel(self.backbone.source, device).embed(labels)
        return SpanScorer(self.tunable(), *heads, vectors)

    def write(self, folder: Path) -> dict[str, Any]:
        """Write the weights and the word pieces, and return what the manifest says of them."""
        with quiet_transformers():
            self.model.network.whole.save_pretrained(folder)
            self.backbone.tokenizer.save_pretrained(folder)
        own = {k: v.cpu() for k, v in self.model.state_dict().items() if not k.startswith(_WHOLE)}
        (folder / HEADS_FILE).write_bytes(save(own))
        if self.model.span_head:
            LabelModel(self.backbone.source, "cpu").save(folder, self.model.network.whole)
        # safetensors makes its files private, whatever the umask is.
        shutil.copymode(folder / HEADS_FILE, folder / WEIGHTS_FILE)
        theirs = json.loads((folder / ENCODER.file_name).read_bytes())
        settings = self.settings.model_dump(mode="json")
        return {**theirs, "transformer": settings, "span_head": bool(self.model.span_head)}
