"""A Hugging Face encoder with its tokenizer, opened without running any code of its own."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from entitype.common.errors import InputError
from entitype.common.model_files import ModelFiles
from entitype.common.windows import Integers

_LOCAL: dict[str, Any] = {"local_files_only": True, "trust_remote_code": False}


class Backbone:
    """`opening` and `closing` are what the tokenizer puts before a text, and after it."""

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
            self.opening, self.closing = ids[: text[0]], ids[text[-1] + 1 :]
        self.padding_id: int = self.tokenizer.pad_token_id or 0

    def load(self, depth: int | None = None, kind: Any = None) -> Any:
        """The model, without its layers above `depth`. `kind` is an Auto class of transformers."""
        from transformers import AutoModel

        kind, config = kind or AutoModel, self.config
        with self.source.loading():
            if depth:
                if layer_types := getattr(config, "layer_types", None):
                    config.layer_types = layer_types[:depth]
                config.num_hidden_layers = depth
            config.use_cache = False
            if not self.source.has_weights:
                return kind.from_config(config, dtype=torch.float32, trust_remote_code=False).eval()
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
        return model.eval()

    def cut(self, words: Sequence[str]) -> list[list[int]]:
        """Each word's pieces: at least one, even for an invisible character."""
        forms = list(dict.fromkeys(words))
        if not forms:
            return []
        # Byte-level vocabularies know a word by the space before it. "[SEP]" in a text stays text.
        options = {"add_special_tokens": False, "split_special_tokens": True, "verbose": False}
        found = self.tokenizer([f" {form}" for form in forms], **options)["input_ids"]
        pieces = dict(zip(forms, found, strict=True))
        unknown = self.tokenizer.unk_token_id or 0
        return [pieces[word] or [unknown] for word in words]

    def room(self, model: Any, window: int) -> int:
        """How many pieces of text fit an input of at most `window`."""
        limits = [window, self.tokenizer.model_max_length]
        if (positions := getattr(self.config, "max_position_embeddings", 0)) > 0:
            # RoBERTa's family counts positions from just after the padding piece.
            padding = getattr(getattr(model.base_model, "embeddings", None), "padding_idx", None)
            limits.append(positions if padding is None else positions - padding - 1)
        return int(min(limits)) - len(self.opening) - len(self.closing)


def reading_half(model: Any) -> Any:
    """The model, or its encoder if it also has a decoder."""
    return model.get_encoder() if model.config.is_encoder_decoder else model
