"""Timing a run's steps before its corpus exists: the real network and engine, on made-up rows."""

import sys
import time
from collections.abc import Callable
from contextlib import redirect_stdout
from itertools import chain
from statistics import median
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import torch

from entitype.common.masking import NO_LABEL, MaskedRows
from entitype.common.model_files import ModelFiles
from entitype.common.tensors.devices import device_name
from entitype.pretrain.data.batchers import AnyBatch
from entitype.pretrain.data.batches import MaskedBatch
from entitype.pretrain.data.draws import RowDraws
from entitype.pretrain.data.label_table import SAMPLED_LABELS, TOP_LEVEL, LabelTable
from entitype.pretrain.data.labelled_words import LABELLED_WORDS
from entitype.pretrain.data.loader import pass_tokens, rank_rows
from entitype.pretrain.data.type_labels import type_labels
from entitype.pretrain.data.word_batches import WordBatcher
from entitype.pretrain.data.word_masking import mask_words
from entitype.pretrain.encoder.transformer import Transformer
from entitype.pretrain.launchers import RankInfo
from entitype.pretrain.model.network import TypePredictor
from entitype.pretrain.model.places import OUTSIDE
from entitype.pretrain.settings import PretrainSettings
from entitype.pretrain.training.objective import Objective, SpanObjective, TypingObjective
from entitype.pretrain.training.ranks import join_ranks
from entitype.pretrain.training.start import private_compile_caches

_LABELS = [f"/kind{number % 8}/type{number}" for number in range(120)]
_SECONDS = 2.0
# A pass that adds this long to a step, and doubles it, is large enough to scale from.
_LONG_PASS_SECONDS = 1.0

_Rows = Callable[[int], AnyBatch]


class RowShape(NamedTuple):
    """What a step's time depends on: a row's length, its labelled share, and the vocabulary."""

    tokens: int
    labelled: float
    vocabulary: int


class StepTiming(NamedTuple):
    """`step_seconds` is for all the `devices` together, but leaves out their communication."""

    devices: str
    on_gpu: bool
    step_seconds: float
    timed_steps: int
    timed_tokens: int
    weights: int
    trained_weights: int


def time_steps(settings: PretrainSettings, shape: RowShape, gpus: int | None) -> StepTiming:
    """Time one GPU's share of a step, by default among all local GPUs. A CPU takes all of it."""
    settings = settings.model_copy(update={"compile": False})  # which takes minutes
    with (
        private_compile_caches(),
        redirect_stdout(sys.stderr),
        join_ranks(RankInfo(), settings.timeout_minutes) as alone,
    ):
        from entitype.pretrain.training.engine import Engine

        device, on_gpu = alone.device, alone.device.type == "cuda"
        model, rows = (_transformer if settings.backbone else _convolutions)(settings, shape)
        sizes = [(weight.numel(), weight.requires_grad) for weight in model.parameters()]
        engine = Engine(model, settings, alone, steps=1)

        def seconds(batch: AnyBatch) -> float:
            started = time.perf_counter()
            engine.train_step(0, [batch], batch.labelled).item()
            return time.perf_counter() - started

        ranks = (gpus or torch.cuda.device_count()) if on_gpu else 1
        lengths = np.full(settings.batch.rows, shape.tokens)
        accumulation = settings.batch.accumulation if on_gpu else None
        limit = pass_tokens(device, getattr(model.network, "backbone", None))
        passes = rank_rows(lengths, RankInfo(world_size=ranks), limit, accumulation)
        idle = min(seconds(rows(0)) for _ in range(3))
        count, whole, enough = 1, len(passes[0]), idle + max(idle, _LONG_PASS_SECONDS)
        while seconds(batch := rows(count)) < enough and count < whole:
            count = min(2 * count, whole)
        times = [seconds(batch), seconds(batch)]
        while sum(times) < _SECONDS:
            times.append(seconds(batch))

    # A step costs the optimiser's work once, and the rest for each row.
    fixed = min(idle, median(times))
    step = fixed + (median(times) - fixed) * sum(map(len, passes)) / count
    name = (
        f"{ranks} × {device_name(device)}" if on_gpu else f"{torch.get_num_threads()} CPU thread(s)"
    )
    weights = sum(size for size, _ in sizes), sum(size for size, trained in sizes if trained)
    return StepTiming(name, on_gpu, step, len(times), batch.tokens, *weights)


def _transformer(settings: PretrainSettings, shape: RowShape) -> tuple[Objective, _Rows]:
    source = ModelFiles.find(str(settings.backbone))
    kind = Transformer(source, settings.transformer, _LABELS)
    backbone = kind.backbone
    room = shape.tokens - len(backbone.frame.opening) - len(backbone.frame.closing)
    words = room // len(kind.pieces.cut("a"))
    spans = [{"start": at, "end": at + 1, "type": 0, "labels": []} for at in range(0, words, 5)]
    row = {"id": 0, "words": ["a"] * words, "places": [OUTSIDE] * words, "spans": spans}
    labels = [*chain(*type_labels(_LABELS[0])), *map(str, range(SAMPLED_LABELS))]
    columns = {"labels": labels, "counts": [1] * len(labels), "sources": [TOP_LEVEL] * len(labels)}
    table = LabelTable.of(_LABELS, columns, np.zeros((len(labels), kind.width), np.float32))
    batcher = WordBatcher(kind.pieces, kind.window, table)

    def rows(count: int) -> AnyBatch:
        sentences = pa.Table.from_pylist([row] * count, LABELLED_WORDS)
        return batcher(sentences, _draws(count), table.candidates(sentences, [0]))

    return SpanObjective(kind.model, settings, _LABELS), rows


def _convolutions(settings: PretrainSettings, shape: RowShape) -> tuple[Objective, _Rows]:
    model = TypePredictor(settings.model, vocabulary=shape.vocabulary, types=len(_LABELS))
    random = np.random.default_rng(0)

    def rows(count: int) -> AnyBatch:
        ids = random.integers(shape.vocabulary, size=count * shape.tokens)
        labels = np.where(random.random(len(ids)) < shape.labelled, 0, NO_LABEL)
        plain = MaskedRows(ids, labels, np.full(count, shape.tokens))
        masked, words = mask_words(plain, settings.masking.words, _draws(count), mask_id=0)
        return MaskedBatch.of(masked, words, window=settings.model.window)

    return TypingObjective(model, settings, _LABELS), rows


def _draws(count: int) -> RowDraws:
    return RowDraws(0, np.arange(count), np.zeros(count, np.int64))
