"""What the network is trained to do."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from entitype.common.labels import kinds_of
from entitype.common.masking import NO_LABEL
from entitype.pretrain.data.batches import MaskedBatch
from entitype.pretrain.data.word_batches import SpanTargets, WordBatch
from entitype.pretrain.encoder.api import Encoder
from entitype.pretrain.model.network import TypePredictor
from entitype.pretrain.model.spans import NEUTRAL, SCALE, run_means
from entitype.pretrain.model.transformer import NamePredictor
from entitype.pretrain.settings import PretrainSettings

_NORMALISING_WEIGHT = 0.05


class Objective(nn.Module):
    """A predictor's weights, under the same names, plus those that only training needs.

    A call gives a batch's summed loss, and the (wanted, types) scores.
    """

    kinds: Tensor

    def __init__(self, head: nn.Linear, settings: PretrainSettings, labels: Sequence[str]) -> None:
        super().__init__()
        self.type_head, self.weights = head, settings.loss
        self.register_buffer("kinds", torch.from_numpy(kinds_of(labels)), persistent=False)

    @staticmethod
    def of(encoder: Encoder, settings: PretrainSettings) -> "Objective":
        if isinstance(encoder.model, NamePredictor):
            return SpanObjective(encoder.model, settings, encoder.labels)
        return TypingObjective(encoder.model, settings, encoder.labels)

    def _typed(self, states: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
        scores = self.type_head(states)
        loss = summed_loss(scores, labels)
        if self.weights.top_level:
            loss = loss + self.weights.top_level * top_level_loss(scores, labels, self.kinds)
        return loss, scores


class SpanObjective(Objective):
    """A transformer's objective: each word's place in a span, and each span's labels.

    The type head, which `entitype type` uses, learns from the network without changing it.
    """

    def __init__(
        self, model: NamePredictor, settings: PretrainSettings, labels: Sequence[str]
    ) -> None:
        super().__init__(model.type_head, settings, labels)
        assert model.span_head
        self.network, self.place_head = model.network, model.place_head
        self.span_head = model.span_head

    def forward(self, batch: WordBatch) -> tuple[Tensor, Tensor]:
        pieces = self.network(batch.rows)[:, -1]
        firsts = pieces.index_select(0, batch.firsts)
        types, scores = self._typed(firsts.detach(), batch.labels)
        places = summed_loss(self.place_head(firsts), batch.places)
        labels = label_loss(self.span_head(pieces, batch.firsts), batch.spans)
        return self.weights.boundaries * places + labels + types, scores


class TypingObjective(Objective):
    """Predicts the type of each piece of a mention, masked or not, and any other masked pieces."""

    def __init__(
        self, model: TypePredictor, settings: PretrainSettings, labels: Sequence[str]
    ) -> None:
        super().__init__(model.type_head, settings, labels)
        self.network = model.network
        table = model.network.pieces.weight
        self.word_head = _WordHead(*table.shape) if settings.masking.words else None

    def forward(self, batch: MaskedBatch) -> tuple[Tensor, Tensor]:
        states = self.network(batch.packed).attended
        loss, scores = self._typed(states, batch.labels)
        if self.word_head:
            # ZeRO 3 gathers a weight only for a call of the module that owns it.
            pieces = self.network.pieces
            table = pieces(torch.arange(pieces.num_embeddings, device=states.device))
            guesses = self.word_head(states.index_select(0, batch.hidden), table)
            loss = loss + summed_loss(guesses, batch.words)
        return loss, scores


class _WordHead(nn.Module):
    """BERT's masked-word head: a hidden layer, then an output tied to the input embeddings."""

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


def label_loss(words: Tensor, targets: SpanTargets) -> Tensor:
    """Cross-entropy over the candidate labels, where a span's own labels share the target equally.

    A span is scored only against labels from the sources that it has. A span labelled only "person"
    may well be an actor, so "actor" is no negative for it. The softmax is also self-normalised
    (Devlin et al. 2014), so that a cosine means the same without the other labels.
    """
    spans = run_means(words, targets.words, targets.starts)
    scores = SCALE * (spans @ targets.label_vectors.T).float() + targets.label_priors
    is_left_out = (targets.sources[:, None] & targets.label_sources) == 0
    owners, labels = targets.pairs
    totals = scores.masked_fill(is_left_out, -torch.inf).logsumexp(1)
    own = scores[owners, labels] - totals[owners]
    shares = torch.zeros_like(spans[:, 0]).index_add_(0, owners, torch.ones_like(own))
    drift = (totals - SCALE * NEUTRAL).square().sum()
    return _NORMALISING_WEIGHT * drift - (own / shares[owners]).sum()


def top_level_loss(scores: Tensor, labels: Tensor, kinds: Tensor) -> Tensor:
    """Like `summed_loss`, but every type with the label's top level counts as right."""
    is_wrong = kinds[labels.clamp(min=0), None] != kinds
    right = scores.float().log_softmax(1).masked_fill(is_wrong, -torch.inf).logsumexp(1)
    return -(right * (labels != NO_LABEL)).sum()
