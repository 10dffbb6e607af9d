"""Copying a tagger's weights to one of the same architecture, with other words and more types."""

from typing import Any

import numpy as np
import torch
from torch import nn

from entitype.finetune.features.vectors.feature import Vectors
from entitype.finetune.models.network import TaggerNetwork
from entitype.finetune.tagger.storage import TaggerParts
from entitype.runtime.features.numbering import UNKNOWN, Numbering


@torch.no_grad()
def transfer_weights(target: TaggerParts, source: TaggerParts) -> None:
    for file, old in source.modules().items():
        new = target.modules()[file]
        weights = new.state_dict()
        for name, weight in old.state_dict().items():
            common = tuple(map(slice, map(min, weight.shape, weights[name].shape)))
            weights[name][common] = weight[common]
        for name, module in old.named_modules():
            _realign(new.get_submodule(name), module)
    _start_added_types(target.network, source.network)


def _realign(module: nn.Module, source: Any) -> None:
    """Match a table's rows by item. A new item starts with the row of the unknown item."""
    numbering, table = getattr(module, "numbering", None), getattr(module, "table", None)
    if isinstance(numbering, Numbering) and isinstance(table, nn.Embedding):
        rows = np.append(UNKNOWN, source.numbering(numbering.items))
        table.weight.copy_(source.table.weight[rows])
    elif isinstance(module, Vectors):
        rows = np.append(UNKNOWN, source.inputs.changes_of(module.inputs.learned_rows))
        module.changes.weight.copy_(source.changes.weight[rows])


def _start_added_types(network: TaggerNetwork, source: TaggerNetwork) -> None:
    """Initialise added types. The CRF stays frozen, so their tags get the transitions of O."""
    for added in network.added_types[len(source.added_types) :]:
        added.copy_weights(network.stack, network.encoder)
        crf = network.crf
        as_outside = torch.arange(network.tags.size).index_fill(0, added.columns, 0)
        crf.start.copy_(crf.start[as_outside])
        crf.end.copy_(crf.end[as_outside])
        crf.moves.copy_(crf.moves[as_outside][:, as_outside])
