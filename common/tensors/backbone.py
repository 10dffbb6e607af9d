"""A Hugging Face encoder with its tokenizer, opened without running any code of its own."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import torch

from entitype.common.arrays import Integers
from entitype.common.errors import InputError
from entitype.common.model_files import ModelFiles
from entitype.common.windows import SpecialTokens

_LOCAL: dict[str, Any] = {"local_files_only": True, "trust_remote_code": False}
# The settings of a config that may be a list with one item for each layer.
_BY_LAYER = ("layer_types", "attention_window")


class Backbone:
    def __init__(self, source: ModelFiles) -> None:
        from transformers import AutoConfig, AutoTokenizer

        self.source = source
        with source.loading():
            self.config = AutoConfig.from_pretrained(source.folder, **_LOCAL)
            self.depth, self.width = (
                int(self.config.num_hidden_layers),
                int(self.config.hidden_size),
            )
            self.tokenizer = AutoTokenizer.from_pretrained(source.folder, **_LOCAL)
            if len(self.tokenizer) <= len(self.tokenizer.all_special_ids):
                raise InputError(
                    f"{source.name} has no tokenizer. Save the model's tokenizer beside it."
                )
            framed = self.tokenizer("a", return_special_tokens_mask=True)
            ids: Integers = np.array(framed["input_ids"], dtype=np.int64)
            text = np.flatnonzero(np.logical_not(framed["special_tokens_mask"]))
            padding = self.tokenizer.pad_token_id or 0
            self.frame = SpecialTokens(ids[: text[0]], ids[text[-1] + 1 :], padding)

    def load(self, depth: int | None = None, kind: Any = None) -> Any:
        """The model, without its layers above `depth`. `kind` is an Auto class of transformers."""
        from transformers import AutoModel

        kind, config = kind or AutoModel, self.config
        with self.source.loading():
            if depth:
                for name in _BY_LAYER:
                    if isinstance(values := getattr(config, name, None), list | tuple):
                        setattr(config, name, values[:depth])
                config.num_hidden_layers = depth
            config.use_cache = False
            if not self.source.has_weights:
                model = kind.from_config(config, dtype=torch.float32, trust_remote_code=False)
                return _ready(model)
            model, report = kind.from_pretrained(
                self.source.folder,
                config=config,
                dtype=torch.float32,
                use_safetensors=True,
                output_loading_info=True,
                **_LOCAL,
            )
        if lacking := [key for key in report["missing_keys"] if "pooler" not in key]:
            raise InputError(
                f"The weights of {self.source.name} lack {min(lacking)}, which its "
                "config.json asks for. Save or download the model again."
            )
        return _ready(model)

    def cut(self, words: Sequence[str], *, spaced: bool = True) -> list[list[int]]:
        """Each word's pieces: at least one, even for an invisible character.

        Byte-level vocabularies know a word of running text by the space before it. Without
        `spaced`, the tokenizer alone decides whether to add one, as it does for split words.
        """
        forms = list(dict.fromkeys(words))
        if not forms:
            return []
        # "[SEP]" in a text stays text.
        options = {"add_special_tokens": False, "split_special_tokens": True, "verbose": False}
        texts = [f" {form}" for form in forms] if spaced else forms
        found = self.tokenizer(texts, **options)["input_ids"]
        pieces = dict(zip(forms, found, strict=True))
        unknown = self.tokenizer.unk_token_id or 0
        return [pieces[word] or [unknown] for word in words]

    def room(self, model: Any, window: int) -> int:
        """How many pieces of text fit in an input of at most `window`, with its special tokens."""
        limits = [window, self.tokenizer.model_max_length]
        if (positions := getattr(self.config, "max_position_embeddings", 0)) > 0:
            # RoBERTa's family counts positions from just after the padding piece.
            padding = getattr(getattr(model.base_model, "embeddings", None), "padding_idx", None)
            limits.append(positions if padding is None else positions - padding - 1)
        return int(min(limits)) - len(self.frame.opening) - len(self.frame.closing)


def encoder_part(model: Any) -> Any:
    """The model, or its encoder if it also has a decoder."""
    return model.get_encoder() if model.config.is_encoder_decoder else model


def _ready(model: Any) -> Any:
    if model.config.model_type == "deberta":
        # Under autocast its attention fills bfloat16 scores with the least float32, and overflows.
        for layer in model.base_model.encoder.layer:
            layer.attention.self.forward = partial(_without_autocast, layer.attention.self)
    return model.eval()


def _without_autocast(module: Any, states: torch.Tensor, *others: Any, **named: Any) -> Any:
    with torch.autocast(states.device.type, enabled=False):
        states = states.to(next(module.parameters()).dtype)
        return type(module).forward(module, states, *others, **named)
