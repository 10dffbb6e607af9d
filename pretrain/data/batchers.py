"""Turning cached rows into the batch of one forward pass, for the convolutional network."""

import numpy as np
import pyarrow as pa

from entitype.common.arrays import Integers
from entitype.common.masking import MaskedRows, mask_rows
from entitype.pretrain.data.batches import NO_ROWS, MaskedBatch
from entitype.pretrain.data.case import CaseAugmenter
from entitype.pretrain.data.draws import RowDraws
from entitype.pretrain.data.name_swapping import NameSwapper
from entitype.pretrain.data.word_batches import WordBatch
from entitype.pretrain.data.word_masking import mask_words
from entitype.pretrain.run.plan import TrainingPlan

AnyBatch = MaskedBatch | WordBatch


class RowBatcher:
    """Applies name swapping, masking and case changes to rows of the corpus's word pieces."""

    def __init__(self, plan: TrainingPlan) -> None:
        self.settings, self.mask_id = plan.settings, plan.pieces.mask_id
        self.names = NameSwapper(plan.corpus) if self.settings.masking.swap else None
        self.cases = CaseAugmenter(plan.pieces) if self.settings.masking.case else None

    def __call__(self, table: pa.Table, draws: RowDraws) -> MaskedBatch:
        settings, masked, words = self.settings, NO_ROWS, None
        if len(table):
            masked = self._masked(table, draws.epochs)
            if self.cases:
                masked = self.cases.vary(masked, settings.masking.case, draws)
            if rate := settings.masking.words:
                masked, words = mask_words(masked, rate, draws, self.mask_id)
        return MaskedBatch.of(masked, words, window=settings.model.window, pad=settings.compile)

    def _masked(self, table: pa.Table, epochs: Integers) -> MaskedRows:
        masking = self.settings.masking
        if masking.fresh:
            seed = self.settings.seed
            if self.names:
                table = self.names.swap(table, rate=masking.swap, seed=seed, epochs=epochs)
            return mask_rows(table, rates=masking, mask_id=self.mask_id, seed=seed, epoch=epochs)
        ids, labels = (table[name].chunk(0) for name in ("input_ids", "labels"))
        parts = ids.flatten(), labels.flatten(), ids.value_lengths()
        return MaskedRows(*(part.to_numpy().astype(np.int64) for part in parts))
