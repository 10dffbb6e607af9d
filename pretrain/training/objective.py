"""What the network is trained to do."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from entitype.common.masking import NO_LABEL
from entitype.pretrain.data.batches import Batch
from entitype.pretrain.model.network import TypePredictor


class Objective(nn.Module):
    """A type predictor's own weights, by their own names, and those that only training needs."""

    def __init__(self, model: TypePredictor, *, guesses_words: bool) -> None:
        super().__init__()
        self.network, self.type_head = model.network, model.type_head
        self.word_head = _WordHead(*model.network.pieces.weight.shape) if guesses_words else None

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """The summed loss, and the (wanted, types) scores."""
        states = self.network(batch.packed).attended
        scores = self.type_head(states)
        loss = summed_loss(scores, batch.labels)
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
