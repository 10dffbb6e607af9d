"""The sentence encoders, one for each model, between the features and the CRF.

Each takes x, all the features, and g, those that a graph reads; both are (tokens, width).
"""

from typing import ClassVar

import torch
from torch import Tensor, nn

from entitype.common.tensors.dropout import Dropout
from entitype.finetune.layers.gcn import Gcn, Trees
from entitype.finetune.layers.packing import Packing
from entitype.finetune.layers.recurrent import Lstm, SynLstm
from entitype.finetune.settings import NetworkSettings


class SentenceEncoder(nn.Module):
    """The base class returns the features unchanged. With BERT features, that is BERT-CRF."""

    reads_trees: ClassVar[bool] = False
    reads_graph_features: ClassVar[bool] = False

    def __init__(self, x_width: int, g_width: int, settings: NetworkSettings) -> None:
        super().__init__()
        self.width = self._build(x_width, g_width, settings)

    def _build(self, x_width: int, g_width: int, settings: NetworkSettings) -> int:
        """Make the layers, and return the width of the output."""
        return x_width

    def forward(self, x: Tensor, g: Tensor, packing: Packing, trees: Trees) -> Tensor:
        return x


class BiLstm(SentenceEncoder):
    """Ma and Hovy 2016, as Ghaddar and Langlais 2019 use it."""

    def _build(self, x_width: int, g_width: int, settings: NetworkSettings) -> int:
        self.lstm = Lstm(x_width, settings.units)
        return self.lstm.width

    def forward(self, x: Tensor, g: Tensor, packing: Packing, trees: Trees) -> Tensor:
        return self.lstm.forward(x, packing)


class GcnSynLstm(SentenceEncoder):
    """Xu et al. 2021, figure 3."""

    reads_trees = reads_graph_features = True

    def _build(self, x_width: int, g_width: int, settings: NetworkSettings) -> int:
        self.gcn = _gcn(g_width, settings)
        self.lstm = SynLstm(x_width, self.gcn.width, settings.units)
        return self.lstm.width

    def forward(self, x: Tensor, g: Tensor, packing: Packing, trees: Trees) -> Tensor:
        states: Tensor = self.lstm(x, self.gcn(g, trees), packing)  # a call, so that hooks see it
        return states


class GcnBiLstm(SentenceEncoder):
    """The graph encoding joins the features at the input of a plain LSTM."""

    reads_trees = reads_graph_features = True

    def _build(self, x_width: int, g_width: int, settings: NetworkSettings) -> int:
        self.gcn = _gcn(g_width, settings)
        self.lstm = Lstm(x_width + self.gcn.width, settings.units)
        return self.lstm.width

    def forward(self, x: Tensor, g: Tensor, packing: Packing, trees: Trees) -> Tensor:
        return self.lstm.forward(torch.cat([x, self.gcn(g, trees)], dim=1), packing)


class BiLstmGcn(SentenceEncoder):
    """A GCN over the LSTM's states."""

    reads_trees = True

    def _build(self, x_width: int, g_width: int, settings: NetworkSettings) -> int:
        self.lstm = Lstm(x_width, settings.units)
        self.gcn = _gcn(self.lstm.width, settings)
        return self.gcn.width

    def forward(self, x: Tensor, g: Tensor, packing: Packing, trees: Trees) -> Tensor:
        return self.gcn.forward(self.lstm(x, packing), trees)


class DependencyGuidedLstm(SentenceEncoder):
    """Jie and Lu 2019: two LSTMs, each of which sees a token beside its head."""

    reads_trees = reads_graph_features = True

    def _build(self, x_width: int, g_width: int, settings: NetworkSettings) -> int:
        self.lower = Lstm(x_width + g_width, settings.units)
        self.interaction = nn.Linear(2 * self.lower.width, self.lower.width)
        self.dropout = Dropout(settings.output_dropout)
        self.upper = Lstm(self.lower.width, settings.units)
        return self.upper.width

    def forward(self, x: Tensor, g: Tensor, packing: Packing, trees: Trees) -> Tensor:
        h = self.lower(torch.cat([x, g.index_select(0, trees.heads)], dim=1), packing)
        joined = self.interaction(torch.cat([h, h.index_select(0, trees.heads)], dim=1)).relu_()
        return self.upper.forward(self.dropout(joined), packing)


def _gcn(input_width: int, settings: NetworkSettings) -> Gcn:
    width = input_width if settings.gcn_width == "input" else settings.gcn_width
    return Gcn(input_width, width, layers=settings.gcn_layers, dropout=settings.gcn_dropout)


SENTENCE_ENCODERS: dict[str, type[SentenceEncoder]] = {
    "bilstm-crf": BiLstm,
    "syn-lstm-crf": GcnSynLstm,
    "dglstm-crf": DependencyGuidedLstm,
    "gcn-bilstm-crf": GcnBiLstm,
    "bilstm-gcn-crf": BiLstmGcn,
    "crf": SentenceEncoder,
}
