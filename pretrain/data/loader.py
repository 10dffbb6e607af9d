"""One rank's batches for each step, made ahead of time."""

import math
import signal
from collections.abc import Callable, Generator

import numpy as np
import pyarrow as pa
import torch
from torch.utils.data import DataLoader, Dataset

from entitype.common.windows import Integers
from entitype.pretrain.data.batchers import AnyBatch, RowBatcher, WordBatcher
from entitype.pretrain.data.cache import CachedRows
from entitype.pretrain.data.draws import RowDraws
from entitype.pretrain.data.order import RowOrder, SentenceOrder, deal
from entitype.pretrain.encoder.api import Encoder
from entitype.pretrain.encoder.transformer import TransformerEncoder
from entitype.pretrain.run.launchers import Place
from entitype.pretrain.run.plan import TrainingPlan
from entitype.pretrain.run.signals import STOP_SIGNALS

# A CPU is fastest while a pass fits its cache. On a GPU the limit is memory.
_CPU_PASS_TOKENS, _GPU_PASS_TOKENS = 3072, 81_920


def share_out(
    lengths: Integers, place: Place, device: torch.device, passes: int | None = None
) -> list[Integers]:
    """This rank's part of some rows, a list for each pass. All ranks get as many passes."""
    limit = _CPU_PASS_TOKENS if device.type == "cpu" else _GPU_PASS_TOKENS
    passes = passes or max(1, math.ceil(lengths.sum() / (limit * place.world_size)))
    return deal(lengths, passes * place.world_size)[place.rank :: place.world_size]


class StepBatches(Dataset[list[AnyBatch]]):
    """Item n holds this rank's passes of step n, and depends on no earlier step."""

    def __init__(
        self, plan: TrainingPlan, encoder: Encoder, place: Place, device: torch.device
    ) -> None:
        settings = plan.settings
        self.settings, self.place, self.device = settings, place, device
        self.rows = CachedRows(plan, "train")
        self._batcher: Callable[[pa.Table, RowDraws], AnyBatch] = (
            WordBatcher(encoder, case=settings.masking.case)
            if isinstance(encoder, TransformerEncoder)
            else RowBatcher(plan)
        )
        lengths, seed = self.rows.lengths, settings.seed
        self.order = (
            SentenceOrder(lengths, tokens=plan.tokens_a_step, seed=seed)
            if settings.selection.epochs
            else RowOrder(len(lengths), batch=settings.batch.rows, seed=seed)
        )

    def __getitem__(self, step: int) -> list[AnyBatch]:
        rows, epochs = self.order.step(step)
        settings = self.settings
        lengths = self.rows.lengths[rows]
        return [
            self._batch(rows[part], epochs[part])
            for part in share_out(lengths, self.place, self.device, settings.batch.accumulation)
        ]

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
        """A pass that teaches nothing."""
        return self._batch(*np.zeros((2, 0), np.int64))

    def _batch(self, rows: Integers, epochs: Integers) -> AnyBatch:
        table = self.rows.take(rows)
        return self._batcher(table, RowDraws(self.settings.seed, table["id"].to_numpy(), epochs))


def _ignore_stop_signals(_worker: int) -> None:
    """Slurm signals every process of a job, and a worker must outlive its rank's last save."""
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
