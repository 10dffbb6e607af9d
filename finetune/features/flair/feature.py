"""`flair:FILE`: the states of one of Flair's character language models (Akbik et al. 2018)."""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from entitype.common.errors import InputError
from entitype.common.files import file_fingerprint
from entitype.common.manifest import Format
from entitype.finetune.features.flair.torch_file import read_torch_file
from entitype.finetune.features.frozen import FrozenLayers
from entitype.finetune.features.stored import has_weights, load_weights, save_weights
from entitype.finetune.features.vocabulary import Vocabulary
from entitype.runtime.features.contexts import Document

FLAIR = Format("flair", version=1, made_by="entitype train")

_CELLS: dict[str, type[nn.LSTM | nn.GRU]] = {"lstm": nn.LSTM, "gru": nn.GRU}
_SENTENCES_A_PASS, _CHUNK_SIZE = 128, 32
_REMEDY = "Give one of Flair's language models, such as news-forward-0.4.1.pt."


class FlairStates(FrozenLayers):
    def _build(self, argument: str, vocabulary: Vocabulary) -> None:
        path = Path(argument).expanduser()
        try:
            description, weights = (
                load_weights(path, FLAIR) if has_weights(path, FLAIR) else _read(path)
            )
            self.model = CharacterModel(description, weights)
        except (AttributeError, KeyError, TypeError, ValueError, RuntimeError) as error:
            cause = f"it has no {error}" if isinstance(error, KeyError) else str(error)[:200]
            raise InputError(f"{path} is not a Flair language model ({cause}). {_REMEDY}") from None
        self.fingerprint = description["fingerprint"]
        self._build_mix(1, self.model.width)

    def embed(self, documents: Sequence[Document]) -> Tensor:
        self.model.layers.to(self.device)
        return self.model.read([words for words in chain(*documents) if words])[:, None]

    def export(self, folder: Path) -> None:
        save_weights(folder, FLAIR, self.model.description, self.model.layers.state_dict())


class CharacterModel:
    """A word's vector is the state at the space after it. A backward model reads in reverse."""

    def __init__(self, description: dict[str, Any], weights: dict[str, Tensor]) -> None:
        self.description = description
        self.numbers = {item: number for number, item in enumerate(description["characters"])}
        characters, size = weights["encoder.weight"].shape
        units = weights["rnn.weight_hh_l0"].shape[1]
        self.width = len(weights["proj.weight"]) if "proj.weight" in weights else units
        with torch.device("meta"):
            layers = {
                "encoder": nn.Embedding(characters, size),
                "rnn": _CELLS[description["cell"]](size, units, description["depth"]),
                "proj": nn.Linear(units, self.width) if "proj.weight" in weights else nn.Identity(),
            }
        self.layers = nn.ModuleDict(layers).eval()
        self.layers.load_state_dict(weights, assign=True)

    @torch.no_grad()
    def read(self, sentences: Sequence[Sequence[str]]) -> Tensor:
        """(words, width). No sentence is empty."""
        start, way = self.description["start"], 1 if self.description["forward"] else -1
        texts = [f"{start}{' '.join(words)[::way]} " for words in sentences]
        ends = [np.cumsum([len(w) + 1 for w in words[::way]])[::way] for words in sentences]
        places = np.concatenate(ends) + len(start) - 1
        sentence_of = np.repeat(np.arange(len(texts)), list(map(len, sentences)))

        table = self.layers["encoder"].get_parameter("weight")
        vectors = table.new_empty(len(places), self.width)
        longest_first = np.argsort([-len(text) for text in texts])
        batch_of, rank = np.divmod(np.argsort(longest_first)[sentence_of], _SENTENCES_A_PASS)
        for batch, first in enumerate(range(0, len(texts), _SENTENCES_A_PASS)):
            unread = [texts[number] for number in longest_first[first : first + _SENTENCES_A_PASS]]
            words, state = np.flatnonzero(batch_of == batch), None
            for offset in range(0, len(unread[0]), _CHUNK_SIZE):
                unread = [text for text in unread if len(text) > offset]
                ids = [self._number(t[offset : offset + _CHUNK_SIZE]) for t in unread]
                states, state = self.layers["rnn"](table[np.array(ids).T], _first(state, len(ids)))
                here = words[places[words] // _CHUNK_SIZE * _CHUNK_SIZE == offset]
                vectors[here] = self.layers["proj"](states[places[here] - offset, rank[here]])
        return vectors

    def _number(self, chunk: str) -> list[int]:
        return [self.numbers.get(item, 0) for item in chunk.ljust(_CHUNK_SIZE)]


def _first(state: Any, rows: int) -> Any:
    """Keep the first `rows` sentences of an LSTM's state (a pair) or a GRU's."""
    if isinstance(state, tuple):
        return tuple(_first(part, rows) for part in state)
    return None if state is None else state[:, :rows].contiguous()


def _read(path: Path) -> tuple[dict[str, Any], dict[str, Tensor]]:
    if not path.is_file():
        raise InputError(f"There is no file at {path}. {_REMEDY}")
    saved = read_torch_file(path)
    description = {
        "forward": bool(saved["is_forward_lm"]),
        "cell": saved.get("recurrent_type", "lstm").lower(),
        "depth": saved["nlayers"],
        "start": saved.get("document_delimiter", "\n"),
        "characters": [item.decode() for item in saved["dictionary"].state["idx2item"]],
        "fingerprint": file_fingerprint(path),
    }
    stored = saved["state_dict"].items()
    weights = {name: w.tensor().float() for name, w in stored if not name.startswith("decoder.")}
    return description, weights
