"""The model that embeds the text of labels: the backbone as it was before pretraining.

It is never trained, so a label that pretraining did not see still lies near its synonyms.
"""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
import torch.nn.functional as F
from safetensors.torch import load_file, save
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from entitype.common.model_files import ModelFiles
from entitype.common.tensors.backbone import Backbone, encoder_part
from entitype.common.tensors.devices import choose_device
from entitype.pretrain.encoder.formats import LABEL_MODEL_FILE

# A model that is not a sentence encoder maps all texts to nearly one direction, which is then
# subtracted. Stored encoders depend on these words and on the limit, so neither may change.
_UNRELATED = (
    *("person", "city", "company", "film", "river", "disease", "algorithm", "battle", "species"),
    *("song", "language", "ship", "chemical", "law", "sports team", "building", "number", "god"),
)
_MOST_MEAN_COSINE = 0.6
_MOST_PIECES = 128


class LabelModel:
    """`source` is a backbone, or an encoder that was trained from one."""

    def __init__(self, source: ModelFiles, device: str | torch.device | None = None) -> None:
        self._backbone = Backbone(source)
        self.width = self._backbone.width
        with torch.random.fork_rng(devices=[]):  # loading leaves the caller's seed alone
            self._model = self._backbone.load()
        if (path := source.folder / LABEL_MODEL_FILE).exists():
            self._model.load_state_dict(load_file(path), strict=False)
        self._model.to(choose_device(device))

    def embed(self, labels: Sequence[str]) -> Tensor:
        """Return (labels, width) unit vectors."""
        if not labels:
            return torch.empty(0, self.width)
        return F.normalize(self._pooled(labels) - self._centre)

    @cached_property
    def _centre(self) -> Tensor:
        mean = self._pooled(_UNRELATED).mean(0)
        return mean * (mean @ mean > _MOST_MEAN_COSINE)

    @torch.no_grad()
    def _pooled(self, labels: Sequence[str]) -> Tensor:
        """Return the mean of the top layer over each label's pieces, as a unit vector."""
        backbone, device = self._backbone, self._model.device
        limit = backbone.room(self._model, _MOST_PIECES)
        cut = backbone.tokenizer(list(labels), truncation=True, max_length=limit)["input_ids"]
        ids = pad_sequence(list(map(torch.tensor, cut)), batch_first=True, padding_value=-1)
        ids = ids.to(device)
        real = ids >= 0
        output = encoder_part(self._model)(
            input_ids=ids.where(real, backbone.frame.padding), attention_mask=real.long()
        )
        return F.normalize((output.last_hidden_state * real[:, :, None]).sum(1))

    def save(self, folder: Path, trained: Any) -> None:
        """Save only the weights that differ from those of `trained`, which is saved beside it."""
        theirs = dict(trained.named_parameters())
        own = {
            name: weight.detach().cpu()
            for name, weight in self._model.named_parameters()
            if not weight.cpu().equal(theirs[name].cpu())
        }
        (folder / LABEL_MODEL_FILE).write_bytes(save(own, {"entitype": "label-model"}))
