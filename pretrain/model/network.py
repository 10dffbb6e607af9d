"""The type predictor of Ghaddar and Langlais 2019, figure 1."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import torch
from torch import Tensor, nn

from entitype.common.tensors.dropout import Dropout
from entitype.common.windows import Window
from entitype.pretrain.model.attention import AttentionBlock
from entitype.pretrain.model.convolution import Convolutions, GatedConvolution
from entitype.pretrain.model.lexicon import Lexicon
from entitype.pretrain.model.packing import PackedRows, pack_windows
from entitype.pretrain.model.settings import ModelSettings

# Dilations double up to here and then start again, since a wider one would reach past any row.
_DILATION_CYCLE = 8
# A CPU is fastest while a pass fits its cache, and a GPU when a pass fills it.
_TOKENS_A_PASS = {"cpu": 2048, "cuda": 65536}


class States(NamedTuple):
    """The two layers that serve as features, each (wanted, width)."""

    convolved: Tensor
    attended: Tensor


class ConvolutionalNetwork(nn.Module):
    """Embeddings, dilated convolutions and one attention block."""

    def __init__(self, settings: ModelSettings, *, vocabulary: int) -> None:
        super().__init__()
        width, rates = settings.width, settings.dropout
        self.pieces = nn.Embedding(vocabulary, width)
        self.positions = nn.Embedding(settings.window, width)
        self.norm = nn.LayerNorm(width)
        self.dropout = Dropout(rates.input)
        self.convolutions = Convolutions(
            GatedConvolution(
                width,
                dilation=2 ** (layer % _DILATION_CYCLE),
                residual=settings.has_residual(layer),
                dropout=rates.convolution,
            )
            for layer in range(settings.layers)
        )
        self.attention = AttentionBlock(
            width,
            heads=settings.heads,
            feed_forward=settings.feed_forward,
            window=settings.window,
            dropout=rates.attention,
        )
        for table in (self.pieces, self.positions):
            nn.init.normal_(table.weight, std=settings.embedding_deviation)
        self.lexicon: Lexicon | None = None
        if settings.lexicon:
            self.lexicon = Lexicon(width, vocabulary=vocabulary, dropout=rates.lexicon)

    @property
    def layers(self) -> int:
        """The number of layers that `read` gives. A copy for fine-tuning may lack attention."""
        return 1 + hasattr(self, "attention")

    def forward(self, packed: PackedRows) -> States:
        states = self.convolve(packed)
        return States(states.index_select(0, packed.wanted), self.attention(states, packed))

    def read(self, windows: Iterable[Window]) -> Iterator[Tensor]:
        """(wanted, layers, width) for each pass."""
        device, attends = self.pieces.weight.device, self.layers > 1
        size = _TOKENS_A_PASS.get(device.type, _TOKENS_A_PASS["cpu"])
        # Without attention a pass is cheap, so larger ones spread its fixed cost.
        for packed in pack_windows(windows, size if attends else 2 * size):
            packed = packed.moved(lambda tensor: tensor.to(device))
            if attends:
                yield torch.stack(self(packed), 1)
            else:
                yield self.convolve(packed).index_select(0, packed.wanted)[:, None]

    def convolve(self, packed: PackedRows) -> Tensor:
        """Return the last convolution's (tokens, width) states."""
        known = self.lexicon(packed.ids, packed.before == 0) if self.lexicon else None
        return self._convolve(packed.ids, packed.before, packed.after, known)

    def padded(self, ids: Tensor, real: Tensor, counts: Tensor | None = None) -> Tensor:
        """Return (rows, longest, layers, width). `ids` and `real` are (rows, longest).

        `counts` is what the lexicon holds for each piece's word, (rows, longest, columns).
        """
        before = torch.arange(ids.shape[1], device=ids.device).expand_as(ids)
        after = real.sum(1, keepdim=True) - 1 - before
        known = None
        if self.lexicon and counts is not None:
            known = self.lexicon.project(counts.flatten(0, 1))
        states = self._convolve(ids.flatten(), before.flatten(), after.flatten(), known)
        layers = [states.unflatten(0, ids.shape)]
        if self.layers > 1:
            layers.append(self.attention.padded(layers[0], real.bool()))
        return torch.stack(layers, 2)

    def _convolve(self, ids: Tensor, before: Tensor, after: Tensor, known: Tensor | None) -> Tensor:
        embedded = self.pieces(ids).add_(self.positions(before))
        if known is not None:
            embedded += known
        convolved: Tensor = self.convolutions(self.dropout(self.norm(embedded)), before, after)
        return convolved


class TypePredictor(nn.Module):
    """The network under a softmax over entity types."""

    def __init__(self, settings: ModelSettings, *, vocabulary: int, types: int) -> None:
        super().__init__()
        self.network = ConvolutionalNetwork(settings, vocabulary=vocabulary)
        self.type_head = nn.Linear(settings.width, types)

    def forward(self, packed: PackedRows) -> Tensor:
        """Return the (wanted, types) logits."""
        scores: Tensor = self.type_head(self.network(packed).attended)
        return scores
