"""Labelled words as the tensors of one forward pass of a transformer."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np
import pyarrow as pa
import torch
from torch import Tensor

from entitype.common.arrays import Integers, ranges
from entitype.common.arrow_lists import edges_of
from entitype.common.masking import NO_LABEL
from entitype.common.windows import Window
from entitype.pretrain.data.case import CHANGES, case_changes
from entitype.pretrain.data.draws import RowDraws
from entitype.pretrain.data.label_table import LabelCandidates, LabelTable
from entitype.pretrain.model.packing import Move
from entitype.pretrain.model.transformer import CasedPieces, PaddedRows


@dataclass(frozen=True)
class SpanTargets:
    """Span i is a run of `words` from `starts[i]`. Each of its labels is a column of `pairs`."""

    words: Tensor
    starts: Tensor
    pairs: Tensor
    """(2, pairs) The index of a span, and the index of one of its labels among the candidates."""
    sources: Tensor
    """(spans,) The sources of each span's labels, as bit flags like `label_sources`."""
    label_vectors: Tensor
    label_priors: Tensor
    label_sources: Tensor

    @classmethod
    def of(
        cls, spans: list[dict[str, Any]], words: Integers, table: LabelTable, among: LabelCandidates
    ) -> "SpanTargets":
        own = [table.labels_of(span) for span in spans]
        places = np.searchsorted(among.numbers, [number for labels in own for number in labels])
        owners = np.arange(len(own)).repeat(list(map(len, own)))
        sizes = np.array([span["end"] - span["start"] for span in spans], np.int64)
        sources = list(map(table.sources_of, spans))
        arrays = words, np.cumsum(sizes) - sizes, np.stack([owners, places])
        return cls(*map(torch.from_numpy, (*arrays, np.array(sources, np.uint8), *among[1:])))

    def moved(self, move: Move) -> "SpanTargets":
        return SpanTargets(*(move(getattr(self, field.name)) for field in fields(self)))


@dataclass(frozen=True)
class WordBatch:
    """`rows` wants every piece. `firsts`, `places` and `labels` have an entry for each word.

    `labels` are the words' types, and `labelled` counts the words.
    """

    rows: PaddedRows
    firsts: Tensor
    places: Tensor
    labels: Tensor
    spans: SpanTargets
    tokens: int
    labelled: int

    def to(self, device: torch.device) -> "WordBatch":
        return self._moved(lambda tensor: tensor.to(device, non_blocking=True))

    def pin_memory(self) -> "WordBatch":
        return self._moved(Tensor.pin_memory)

    def _moved(self, move: Move) -> "WordBatch":
        by_word = move(self.firsts), move(self.places), move(self.labels)
        spans = self.spans.moved(move)
        return WordBatch(self.rows.moved(move), *by_word, spans, self.tokens, self.labelled)


@dataclass(frozen=True)
class WordBatcher:
    """Cuts labelled words into a backbone's pieces. The share `case` of sentences change case.

    A sentence of more than `room` pieces is cut into several rows.
    """

    pieces: CasedPieces
    room: int
    table: LabelTable
    case: float = 0.0

    def __call__(self, sentences: pa.Table, draws: RowDraws, among: LabelCandidates) -> WordBatch:
        numbers = np.arange(len(sentences))
        changes = case_changes(self.case, draws, numbers, 0 * numbers).tolist()
        windows, sizes = list[Window](), list[int]()
        for words, change in zip(sentences["words"].to_pylist(), changes, strict=True):
            changed = map(CHANGES[change], words) if change < len(CHANGES) else words
            cut = list(map(self.pieces.cut, changed))
            sizes += map(len, cut)
            ids = np.concatenate(cut)
            for part in np.split(ids, range(self.room, len(ids), self.room)):
                windows.append(Window(part, np.arange(len(part))))

        by_sentence = sentences["spans"].combine_chunks()
        spans = by_sentence.flatten().to_pylist()
        origins = edges_of(sentences["words"].combine_chunks())[:-1]
        starts, ends, types = (
            by_sentence.flatten().field(name).to_numpy() for name in ("start", "end", "type")
        )
        words = ranges(starts + origins.repeat(np.diff(edges_of(by_sentence))), ends - starts)
        places = sentences["places"].combine_chunks().flatten().to_numpy()
        labelled = len(places)
        if not windows:
            # Every rank must make every pass and give every weight a gradient, if only of zeros.
            windows, sizes, places = [Window(*np.zeros((2, 1), np.int64))], [1], [NO_LABEL]
        labels = np.full(len(places), NO_LABEL)
        labels[words] = types.repeat(ends - starts)
        rows = PaddedRows.of(windows, self.pieces.backbone)
        by_word = np.cumsum(sizes) - sizes, places, labels
        firsts, places, types = (torch.tensor(one, dtype=torch.int64) for one in by_word)
        targets = SpanTargets.of(spans, words, self.table, among)
        tokens = int(rows.real.sum()) if labelled else 0
        return WordBatch(rows, firsts, places, types, targets, tokens, labelled)
