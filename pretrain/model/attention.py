"""A BERT block over packed rows, in which each token attends only to its own row."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.attention.varlen import varlen_attn

from entitype.common.tensors.dropout import Dropout
from entitype.pretrain.model.packing import PackedRows


class AttentionBlock(nn.Module):
    """The network's last layer: all tokens are keys, but only the wanted ones need be queries."""

    def __init__(
        self, width: int, *, heads: int, feed_forward: int, window: int, dropout: float
    ) -> None:
        super().__init__()
        self.heads, self.window = heads, window
        self.query = nn.Linear(width, width)
        self.key = nn.Linear(width, width, bias=False)  # softmax would cancel a bias
        self.value = nn.Linear(width, width)
        self.output = nn.Linear(width, width)
        self.attention_norm = nn.LayerNorm(width)
        self.expand = nn.Linear(width, feed_forward)
        self.contract = nn.Linear(feed_forward, width)
        self.output_norm = nn.LayerNorm(width)
        self.dropout = Dropout(dropout)

    def forward(self, states: Tensor, packed: PackedRows) -> Tensor:
        """(tokens, width) -> (wanted, width)"""
        wanted = states.index_select(0, packed.wanted)
        query, key, value = (
            part.unflatten(1, (self.heads, -1))
            for part in (self.query(wanted), self.key(states), self.value(states))
        )
        attend = self._attend_fused if _suits_fused_kernel(query) else self._attend_by_row
        return self._feed_forward(wanted, attend(query, key, value, packed).flatten(1))

    def padded(self, states: Tensor, real: Tensor) -> Tensor:
        """(rows, longest, width) and (rows, longest) -> (rows, longest, width)"""
        query, key, value = (
            layer(states).unflatten(2, (self.heads, -1)).transpose(1, 2)
            for layer in (self.query, self.key, self.value)
        )
        context = F.scaled_dot_product_attention(query, key, value, real[:, None, None])
        return self._feed_forward(states, context.transpose(1, 2).flatten(2))

    def _feed_forward(self, wanted: Tensor, context: Tensor) -> Tensor:
        wanted = self.attention_norm(wanted + self.dropout(self.output(context)))
        change = self.contract(F.gelu(self.expand(wanted)))
        output: Tensor = self.output_norm(wanted + self.dropout(change))
        return output

    def _attend_fused(
        self, query: Tensor, key: Tensor, value: Tensor, packed: PackedRows
    ) -> Tensor:
        offsets = packed.wanted_rows.offsets, packed.rows.offsets
        context = varlen_attn(query, key, value, *offsets, self.window, self.window)
        assert isinstance(context, Tensor)
        return context

    def _attend_by_row(
        self, query: Tensor, key: Tensor, value: Tensor, packed: PackedRows
    ) -> Tensor:
        """Return (wanted, heads, size), like `query`. The other two are (tokens, heads, size)."""
        queries = query.split(packed.wanted_rows.lengths)
        keys, values = key.split(packed.rows.lengths), value.split(packed.rows.lengths)
        contexts = [
            F.scaled_dot_product_attention(*(part[None].transpose(1, 2) for part in row))
            for row in zip(queries, keys, values, strict=True)
        ]
        return torch.cat([context.squeeze(0).transpose(0, 1) for context in contexts])


def _suits_fused_kernel(query: Tensor) -> bool:
    """FlashAttention needs Ampere or later, 16 bits, and a head size of 8, 16, ... 256."""
    size = query.shape[-1]
    is_new = query.is_meta or (
        query.is_cuda and torch.cuda.get_device_capability(query.device) >= (8,)
    )
    return is_new and query.element_size() == 2 and size % 8 == 0 and size <= 256
