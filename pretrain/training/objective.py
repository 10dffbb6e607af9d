"""What the network is trained to do."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from entitype.common.masking import NO_LABEL
from entitype.pretrain.data.batches import Batch
from entitype.pretrain.data.kinds import kinds_of
from entitype.pretrain.model.network import TypePredictor
from entitype.pretrain.settings import PretrainSettings


class Objective(nn.Module):
    """A type predictor's own weights, by their own names, and those that only training needs."""

    kinds: Tensor

    def __init__(
        self, model: TypePredictor, settings: PretrainSettings, labels: Sequence[str]
    ) -> None:
        super().__init__()
        self.network, self.type_head = model.network, model.type_head
        table = model.network.pieces.weight
        self.word_head = _WordHead(*table.shape) if settings.masking.words else None
        self.top_level = settings.loss.top_level
        self.register_buffer("kinds", torch.from_numpy(kinds_of(labels)), persistent=False)

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """The summed loss, and the (wanted, types) scores."""
        states = self.network(batch.packed).attended
        scores = self.type_head(states)
        loss = summed_loss(scores, batch.labels)
        if self.top_level:
            loss = loss + self.top_level * top_level_loss(scores, batch.labels, self.kinds)
        if self.word_head:
            # ZeRO 3 gathers a weight only for a call of the module that owns it.
            pieces = self.network.pieces
            table = pieces(torch.arange(pieces.num_embeddings, device=states.device))
            guesses = self.word_head(states.index_select(0, batch.hidden), table)
            loss = loss + summed_loss(guesses, batch.words)
        return loss, scores


class _WordHead(nn.Module):
    """BERT's: a hidden layer, and then the input's own table of pieces."""

    def __init__(self, vocabulary: int, width: int) -> None:
        super().__init__()
        self.layer = nn.Sequential(nn.Linear(width, width), nn.GELU(), nn.LayerNorm(width))
        self.bias = nn.Parameter(torch.zeros(vocabulary))

    def forward(self, states: Tensor, table: Tensor) -> Tensor:
        """(hidden, width) -> (hidden, vocabulary)"""
        return F.linear(self.layer(states), table, self.bias)


def summed_loss(scores: Tensor, labels: Tensor) -> Tensor:
    """Cross-entropy of (tokens, classes) against (tokens,), over the tokens that have a label.

    It is a sum so that passes and ranks add up exactly; the step divides by the global count.
    """
    return F.cross_entropy(scores.float(), labels, ignore_index=NO_LABEL, reduction="sum")


def top_level_loss(scores: Tensor, labels: Tensor, kinds: Tensor) -> Tensor:
    """As `summed_loss`, where every class of the label's kind counts as right."""
    is_wrong = kinds[labels.clamp(min=0), None] != kinds
    right = scores.float().log_softmax(1).masked_fill(is_wrong, -torch.inf).logsumexp(1)
    return -(right * (labels != NO_LABEL)).sum()
