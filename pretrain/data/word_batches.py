"""Labelled words as the tensors of one forward pass of a transformer."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import torch
from torch import Tensor

from entitype.common.masking import NO_LABEL
from entitype.common.windows import Window
from entitype.pretrain.data.case import CHANGES, case_changes
from entitype.pretrain.data.draws import RowDraws
from entitype.pretrain.model.packing import Move
from entitype.pretrain.model.transformer import CasedPieces, PaddedRows


@dataclass(frozen=True)
class WordBatch:
    """`places` and `labels` have an entry for each word. `labelled` counts the words."""

    rows: PaddedRows
    places: Tensor
    labels: Tensor
    tokens: int
    labelled: int

    @classmethod
    def of(
        cls, sentences: pa.Table, pieces: CasedPieces, *, room: int, case: float, draws: RowDraws
    ) -> "WordBatch":
        """A sentence of more than `room` pieces is cut into several rows."""
        numbers = np.arange(len(sentences))
        changes = case_changes(case, draws, numbers, 0 * numbers).tolist()
        windows = []
        for words, change in zip(sentences["words"].to_pylist(), changes, strict=True):
            cut = [pieces.cut(CHANGES[change](w) if change < len(CHANGES) else w) for w in words]
            ids, firsts = np.concatenate(cut), np.cumsum([0, *map(len, cut[:-1])])
            for start in range(0, firsts[-1] + 1, room):
                own = firsts[firsts // room == start // room]
                windows.append(Window(ids[start : start + room], own - start))
        answers = [sentences[name].combine_chunks().flatten() for name in ("places", "types")]
        places, labels = (torch.tensor(one.to_numpy(), dtype=torch.int64) for one in answers)
        if windows:
            rows = PaddedRows.of(windows, pieces.backbone)
            return cls(rows, places, labels, int(rows.real.sum()), len(labels))
        # Every rank must make every pass and give every weight a gradient, if only of zeros.
        idle = PaddedRows.of([Window(*np.zeros((2, 1), np.int64))], pieces.backbone)
        return cls(idle, torch.tensor([NO_LABEL]), torch.tensor([NO_LABEL]), 0, 0)

    def to(self, device: torch.device) -> "WordBatch":
        return self._moved(lambda tensor: tensor.to(device, non_blocking=True))

    def pin_memory(self) -> "WordBatch":
        return self._moved(Tensor.pin_memory)

    def _moved(self, move: Move) -> "WordBatch":
        tensors = self.rows.moved(move), move(self.places), move(self.labels)
        return WordBatch(*tensors, self.tokens, self.labelled)
