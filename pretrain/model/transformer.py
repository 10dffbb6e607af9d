"""A Hugging Face encoder as the network, under heads for the edges and the labels of spans."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import Any

import torch
from torch import Tensor, nn

from entitype.common.pieces import CASES, with_case
from entitype.common.tensors.backbone import Backbone, encoder_part
from entitype.common.windows import PaddedWindows, SpecialTokens, Window, read_windows
from entitype.pretrain.model.packing import Move
from entitype.pretrain.model.places import PLACES
from entitype.pretrain.model.settings import TransformerSettings
from entitype.pretrain.model.spans import SpanHead

_TOP_LAYERS = 4
_WINDOWS_SORTED = 1024


class CasedPieces:
    """A backbone's pieces. Each id also holds its word's case, which an uncased model loses."""

    def __init__(self, backbone: Backbone) -> None:
        self.backbone = backbone
        self.cut = lru_cache(maxsize=1 << 18)(self._cut)

    def _cut(self, word: str) -> tuple[int, ...]:
        return with_case(word, self.backbone.cut([word])[0])


def cased_special_tokens(backbone: Backbone) -> SpecialTokens:
    opening, closing, padding = backbone.frame
    return SpecialTokens(opening * CASES, closing * CASES, padding * CASES)


@dataclass(frozen=True)
class PaddedRows:
    """`PaddedWindows`, as tensors."""

    ids: Tensor
    real: Tensor
    wanted: Tensor

    @classmethod
    def of(cls, windows: Sequence[Window], backbone: Backbone) -> "PaddedRows":
        return cls(
            *map(torch.from_numpy, PaddedWindows.of(windows, cased_special_tokens(backbone)))
        )

    def moved(self, move: Move) -> "PaddedRows":
        return PaddedRows(move(self.ids), move(self.real), move(self.wanted))


class TransformerNetwork(nn.Module):
    """Adds a case embedding to each piece. Lower case's is zero, as for the bare backbone."""

    def __init__(self, backbone: Backbone, settings: TransformerSettings) -> None:
        super().__init__()
        self.backbone, self.whole = backbone, backbone.load()
        for name in ("pooler", "decoder"):  # kept only so that the saved model is whole
            if unused := getattr(self.whole, name, None):
                unused.requires_grad_(False)
        self.frame = cased_special_tokens(backbone)
        self.room = backbone.room(self.whole, settings.window)
        self.layers = min(_TOP_LAYERS, backbone.depth)
        for dropout in (one for one in self.whole.modules() if isinstance(one, nn.Dropout)):
            dropout.p = settings.dropout
        table = self.whole.get_input_embeddings()
        # A few million tokens would move the common pieces away from the rare ones.
        table.requires_grad_(settings.tune_pieces)
        self.cases = nn.Embedding(CASES, table.embedding_dim, padding_idx=0)
        nn.init.zeros_(self.cases.weight)

    def forward(self, rows: PaddedRows) -> Tensor:
        """Return the (wanted, layers, width) states of the top layers."""
        top = self.outputs(rows.ids, rows.real, output_hidden_states=True).hidden_states
        top = top[-self.layers :]
        return torch.stack([layer.flatten(0, 1).index_select(0, rows.wanted) for layer in top], 1)

    def outputs(self, ids: Tensor, real: Tensor, **wanted: bool) -> Any:
        model = encoder_part(self.whole)
        embedded = model.get_input_embeddings()(ids // CASES) + self.cases(ids % CASES)
        return model(inputs_embeds=embedded, attention_mask=real.long(), **wanted)

    def read(self, windows: Iterable[Window]) -> Iterator[Tensor]:
        """(wanted, layers, width) for some windows at a time."""
        device, windows = self.cases.weight.device, iter(windows)

        def network(padded: PaddedWindows) -> Tensor:
            return self.forward(PaddedRows(*(torch.as_tensor(one).to(device) for one in padded)))

        while some := list(islice(windows, _WINDOWS_SORTED)):
            yield torch.cat(read_windows(some, self.frame, network, device.type))

    def padded(self, ids: Tensor, real: Tensor) -> Tensor:
        """Return (rows, longest, layers, width). `ids` and `real` are (rows, longest)."""
        outputs = self.outputs(ids, real, output_hidden_states=True)
        return torch.stack(outputs.hidden_states[-self.layers :], 2)


class NamePredictor(nn.Module):
    """Heads for a word's place in a span, for its type, and for scoring it against any label.

    Encoders of format version 2 have no span head.
    """

    def __init__(
        self, backbone: Backbone, settings: TransformerSettings, *, types: int, span_head: bool
    ) -> None:
        super().__init__()
        self.network = TransformerNetwork(backbone, settings)
        self.place_head = nn.Linear(backbone.width, PLACES)
        self.type_head = nn.Linear(backbone.width, types)
        self.span_head = SpanHead(backbone.width) if span_head else None
