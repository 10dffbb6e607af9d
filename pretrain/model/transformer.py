"""A Hugging Face encoder as the network, under heads for the edges and the labels of spans."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from entitype.common.tensors.backbone import Backbone, reading_half
from entitype.common.windows import Window
from entitype.pretrain.model.packing import Move
from entitype.pretrain.model.places import PLACES
from entitype.pretrain.model.settings import TransformerSettings
from entitype.pretrain.model.spans import SpanHead

_CASES = 7  # lower case; then title case, capitals and mixed, for a first piece and a later one
_TOP_LAYERS = 4
# A CPU is fastest while a pass fits its cache, and a GPU when a pass fills it.
_PIECES_A_PASS = {"cpu": 768, "cuda": 32768}
_WINDOWS_SORTED = 1024


class CasedPieces:
    """A backbone's pieces. Each id also holds its word's case, which an uncased model loses."""

    def __init__(self, backbone: Backbone) -> None:
        self.backbone = backbone
        self.cut = lru_cache(maxsize=1 << 18)(self._cut)

    def _cut(self, word: str) -> tuple[int, ...]:
        first, *later = self.backbone.cut([word])[0]
        case = 0 if word == word.lower() else 2 if word.isupper() else 1 if word.istitle() else 3
        return first * _CASES + case, *(piece * _CASES + (case and case + 3) for piece in later)


@dataclass(frozen=True)
class PaddedRows:
    """`ids` and `real` are (rows, longest), and `wanted` counts places through all of that."""

    ids: Tensor
    real: Tensor
    wanted: Tensor

    @classmethod
    def of(cls, windows: Sequence[Window], backbone: Backbone) -> "PaddedRows":
        opening, closing = backbone.opening * _CASES, backbone.closing * _CASES
        rows = [np.concatenate([opening, window.ids, closing]) for window in windows]
        lengths = np.array([len(row) for row in rows])
        longest = int(lengths.max())
        real = np.arange(longest) < lengths[:, None]
        ids = np.full(real.shape, backbone.padding_id * _CASES)
        ids[real] = np.concatenate(rows)
        wanted = [one.wanted + len(opening) + n * longest for n, one in enumerate(windows)]
        return cls(*map(torch.from_numpy, (ids, real, np.concatenate(wanted))))

    def moved(self, move: Move) -> "PaddedRows":
        return PaddedRows(move(self.ids), move(self.real), move(self.wanted))


class TransformerNetwork(nn.Module):
    """Lower case adds nothing to a piece, so the model by itself reads text as if it were that."""

    def __init__(self, backbone: Backbone, settings: TransformerSettings) -> None:
        super().__init__()
        self.backbone, self.whole = backbone, backbone.load()
        for name in ("pooler", "decoder"):  # kept only so that the saved model is whole
            if unused := getattr(self.whole, name, None):
                unused.requires_grad_(False)
        self.room = backbone.room(self.whole, settings.window)
        self.layers = min(_TOP_LAYERS, backbone.depth)
        for dropout in (one for one in self.whole.modules() if isinstance(one, nn.Dropout)):
            dropout.p = settings.dropout
        table = self.whole.get_input_embeddings()
        # A few million tokens would move the common pieces away from the rare ones.
        table.requires_grad_(settings.tune_pieces)
        self.cases = nn.Embedding(_CASES, table.embedding_dim, padding_idx=0)
        nn.init.zeros_(self.cases.weight)

    def forward(self, rows: PaddedRows) -> Tensor:
        """-> (wanted, layers, width), for the top layers"""
        top = self.outputs(rows, output_hidden_states=True).hidden_states[-self.layers :]
        return torch.stack([layer.flatten(0, 1).index_select(0, rows.wanted) for layer in top], 1)

    def outputs(self, rows: PaddedRows, **wanted: bool) -> Any:
        model = reading_half(self.whole)
        embedded = model.get_input_embeddings()(rows.ids // _CASES) + self.cases(rows.ids % _CASES)
        return model(inputs_embeds=embedded, attention_mask=rows.real.long(), **wanted)

    def read(self, windows: Iterable[Window]) -> Iterator[Tensor]:
        """(wanted, layers, width) for some windows at a time. A pass has windows of like length."""
        device, windows = self.cases.weight.device, iter(windows)
        size = _PIECES_A_PASS.get(device.type, _PIECES_A_PASS["cpu"])
        while some := list(islice(windows, _WINDOWS_SORTED)):
            waiting = sorted(range(len(some)), key=lambda n: len(some[n].ids))
            read: dict[int, Tensor] = {}
            while waiting:
                count = max(1, size // (len(some[waiting[-1]].ids) + 2))
                waiting, numbers = waiting[:-count], waiting[-count:]
                rows = PaddedRows.of([some[n] for n in numbers], self.backbone)
                states = self(rows.moved(lambda tensor: tensor.to(device)))
                sizes = [len(some[n].wanted) for n in numbers]
                read.update(zip(numbers, states.split(sizes), strict=True))
            yield torch.cat([read[n] for n in range(len(some))])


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
