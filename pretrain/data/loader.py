"""One rank's batches for each step, made ahead of time."""

import math
import signal
from collections.abc import Generator

import numpy as np
import torch
from torch.utils.data import DataLoader, Dataset

from entitype.common.arrays import Integers
from entitype.common.tensors.backbone import Backbone
from entitype.pretrain.data.batchers import AnyBatch, RowBatcher
from entitype.pretrain.data.cache import CachedRows, cached_labels
from entitype.pretrain.data.draws import RowDraws
from entitype.pretrain.data.order import RowOrder, SentenceOrder, balance_rows
from entitype.pretrain.data.word_batches import WordBatcher
from entitype.pretrain.encoder.api import Encoder
from entitype.pretrain.encoder.transformer import Transformer
from entitype.pretrain.launchers import RankInfo
from entitype.pretrain.run.plan import TrainingPlan
from entitype.pretrain.run.signals import STOP_SIGNALS

# A CPU is fastest while a pass fits its cache. On a GPU the limit is memory.
_CPU_PASS_TOKENS, _GPU_PASS_TOKENS = 3072, 81_920
# For each token, a transformer's backward pass keeps about this many bytes for each layer and unit
# of width. A pass may fill the share below of a GPU, and the weights and Adam's state some more.
_BYTES_A_UNIT, _GPU_SHARE = 40, 0.4


def pass_tokens(device: torch.device, backbone: Backbone | None) -> int:
    """Return the largest number of tokens that one forward pass should have."""
    if device.type == "cpu":
        return _CPU_PASS_TOKENS
    if not backbone:
        return _GPU_PASS_TOKENS
    return tokens_that_fit(torch.cuda.get_device_properties(device).total_memory, backbone)


def tokens_that_fit(memory: int, backbone: Backbone) -> int:
    fitting = _GPU_SHARE * memory / (_BYTES_A_UNIT * backbone.depth * backbone.width)
    return min(_GPU_PASS_TOKENS, int(fitting))


def rank_rows(
    lengths: Integers, place: RankInfo, limit: int, passes: int | None = None
) -> list[Integers]:
    """Return this rank's share of some rows, split into passes. All ranks get as many passes."""
    passes = passes or max(1, math.ceil(lengths.sum() / (limit * place.world_size)))
    return balance_rows(lengths, passes * place.world_size)[place.rank :: place.world_size]


class StepBatches(Dataset[list[AnyBatch]]):
    """Item n holds this rank's passes of step n, and depends on no earlier step."""

    def __init__(
        self, plan: TrainingPlan, encoder: Encoder, place: RankInfo, device: torch.device
    ) -> None:
        settings, kind = plan.settings, encoder.architecture
        self.settings, self.place, self.device = settings, place, device
        self.rows = CachedRows(plan, "train")
        self.batcher = (
            WordBatcher(kind.pieces, kind.window, cached_labels(plan), settings.masking.case)
            if isinstance(kind, Transformer)
            else RowBatcher(plan)
        )
        backbone = kind.backbone if isinstance(kind, Transformer) else None
        self.limit = pass_tokens(device, backbone)
        lengths, seed = self.rows.lengths, settings.seed
        self.order = (
            SentenceOrder(lengths, tokens=plan.tokens_a_step, seed=seed)
            if settings.selection.epochs
            else RowOrder(len(lengths), batch=settings.batch.rows, seed=seed)
        )

    def __getitem__(self, step: int) -> list[AnyBatch]:
        rows, epochs = self.order.step(step)
        lengths, accumulation = self.rows.lengths[rows], self.settings.batch.accumulation
        parts = rank_rows(lengths, self.place, self.limit, accumulation)
        return self._batches(step, rows, epochs, parts)

    def stream(self, steps: range) -> Generator[list[AnyBatch], None, None]:
        """Yield each step's passes. For a GPU, a worker prepares them and they come pinned."""
        on_gpu = self.device.type == "cuda"
        workers = self.settings.loader_workers
        workers = int(on_gpu) if workers is None else workers
        yield from DataLoader(
            self,
            batch_size=None,
            sampler=steps,
            num_workers=workers,
            pin_memory=on_gpu,
            worker_init_fn=_ignore_stop_signals,
            multiprocessing_context="fork" if workers else None,
        )

    def idle(self) -> AnyBatch:
        """Return an empty batch, whose gradients are zero."""
        none = np.zeros(0, np.int64)
        return self._batches(0, none, none, [none])[0]

    def _batches(
        self, step: int, rows: Integers, epochs: Integers, parts: list[Integers]
    ) -> list[AnyBatch]:
        seed, batcher = self.settings.seed, self.batcher
        tables = [self.rows.take(rows[part]) for part in parts]
        passes = [
            (table, RowDraws(seed, table["id"].to_numpy(), epochs[part]))
            for table, part in zip(tables, parts, strict=True)
        ]
        if isinstance(batcher, RowBatcher):
            return [batcher(*one) for one in passes]
        # The candidates depend on the whole step, so that its loss is the same on any number of
        # ranks.
        candidates = batcher.table.candidates(self.rows.take(rows), [seed, step])
        return [batcher(*one, candidates) for one in passes]


def _ignore_stop_signals(_worker: int) -> None:
    """Slurm signals every process of a job, and a worker must outlive its rank's last save."""
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
