"""A pretrained transformer with its heads, set to look for some labels."""

from collections.abc import Sequence
from itertools import chain

import torch
from torch import Tensor, nn

from entitype.common.windows import cut_document
from entitype.pretrain.model.spans import SCALE, SpanHead
from entitype.pretrain.model.transformer import TransformerNetwork

Pieces = Sequence[int]


class SpanScorer(nn.Module):
    """Every part can be fine-tuned, including the labels' vectors."""

    scale = SCALE

    def __init__(
        self,
        network: TransformerNetwork,
        place_head: nn.Linear,
        span_head: SpanHead,
        labels: Tensor,
    ) -> None:
        super().__init__()
        self.network, self.place_head, self.span_head = network, place_head, span_head
        self.labels = nn.utils.skip_init(nn.Linear, *labels.T.shape, bias=False)
        self.labels.weight = nn.Parameter(labels)

    def forward(self, sentences: Sequence[Sequence[Pieces]]) -> tuple[Tensor, Tensor]:
        """Return the (words, places) logits of places in a span, and (words, labels) cosines."""
        pieces = ([(piece,) for piece in chain(*words)] for words in sentences)
        windows = (window for own in pieces for window in cut_document(own, self.network.room))
        states = torch.cat([layers[:, -1] for layers in self.network.read(windows)])
        sizes = torch.tensor([len(word) for word in chain(*sentences)], device=states.device)
        firsts = sizes.cumsum(0) - sizes
        cosines = self.labels(self.span_head(states, firsts))
        return self.place_head(states.index_select(0, firsts)), cosines
