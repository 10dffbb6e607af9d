"""Where an encoder's attention block looks (Ghaddar and Langlais 2019, figure 3)."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from entitype.common.windows import cut_document
from entitype.pretrain.model.attention import AttentionBlock
from entitype.pretrain.model.network import ConvolutionalNetwork
from entitype.pretrain.model.packing import PackedRows
from entitype.pretrain.model.transformer import PaddedRows, TransformerNetwork


@torch.no_grad()
def attention_received(
    network: ConvolutionalNetwork, words: Sequence[Sequence[int]]
) -> NDArray[np.float64]:
    """Score each word by its most attended piece, since a sum would favour long words."""
    firsts = np.cumsum([0, *map(len, words)])
    received, done = np.zeros(firsts[-1]), 0

    def record(block: AttentionBlock, inputs: tuple[Tensor, PackedRows]) -> None:
        states, packed = inputs
        query, key = (
            part.unflatten(1, (block.heads, -1)).transpose(0, 1)
            for part in (block.query(states[packed.wanted]), block.key(states))
        )
        weights = (query @ key.mT * key.shape[2] ** -0.5).softmax(2)  # (heads, wanted, tokens)
        start = firsts[done] - int(packed.wanted[0])
        received[start : start + len(states)] += weights.mean(0).sum(0).cpu().numpy()

    with network.attention.register_forward_pre_hook(record):
        for window in cut_document(words, network.attention.window):
            next(network.read([window]))
            done += len(window.wanted)
    return np.maximum.reduceat(received, firsts[:-1]) / len(words)


@torch.no_grad()
def top_attention_received(
    network: TransformerNetwork, words: Sequence[Sequence[int]]
) -> NDArray[np.float64]:
    """Like `attention_received`, for a transformer's top layer. Special tokens are left out."""
    firsts = np.cumsum([0, *map(len, words)])
    received, done, device = np.zeros(firsts[-1]), 0, network.cases.weight.device
    network.whole.set_attn_implementation("eager")  # the fused kernels keep no weights
    for window in cut_document(words, network.room):
        rows = PaddedRows.of([window], network.backbone).moved(lambda tensor: tensor.to(device))
        weights = network.outputs(rows.ids, rows.real, output_attentions=True).attentions[-1][0]
        given = weights.mean(0)[rows.wanted].sum(0)[len(network.frame.opening) :][: len(window.ids)]
        start = firsts[done] - window.wanted[0]
        received[start : start + len(given)] += given.cpu().numpy()
        done += len(window.wanted)
    return np.maximum.reduceat(received, firsts[:-1]) / len(words)
