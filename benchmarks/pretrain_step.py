"""A pretraining step on one core, as a share of the fp32 matmul rate, beside a plain peer.

Ours is the real step: loading, masking, DeepSpeed and Adam included. The peer is what one would
first write in torch: Conv1d and TransformerEncoderLayer on the same rows, padded. Each runs in a
process of its own, which also times the matrix product. All times are CPU time.
"""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from torch import nn
from torch.nn.utils.rnn import pad_sequence

from benchmarks.harness import (
    SAMPLE,
    SCRATCH,
    TYPES,
    against,
    cpu_seconds,
    existing,
    matmul_rate,
    report,
    run,
    side,
)
from entitype.common.masking import NO_LABEL
from entitype.pretrain import settings as pretrain_settings
from entitype.pretrain.data.batches import MaskedBatch
from entitype.pretrain.data.cache import prepare_cache
from entitype.pretrain.data.loader import StepBatches
from entitype.pretrain.launchers import RankInfo
from entitype.pretrain.run.plan import TrainingPlan
from entitype.pretrain.run.signals import StopRequest
from entitype.pretrain.training.cpu import tune_cpu
from entitype.pretrain.training.exporting import encoder_at
from entitype.pretrain.training.objective import Objective
from entitype.pretrain.training.ranks import join_ranks

TARGET_SHARE, TARGET_FEED = 0.75, 5
CPU, GPU = torch.device("cpu"), torch.device("cuda")


class PlainModel(nn.Module):
    def __init__(self, plan: TrainingPlan) -> None:
        super().__init__()
        self.shape = shape = plan.settings.model
        width = shape.width
        self.pieces = nn.Embedding(plan.pieces.size, width)
        self.positions = nn.Embedding(shape.window, width)
        self.norm = nn.LayerNorm(width)
        self.convolutions = nn.ModuleList(
            nn.Conv1d(width, 2 * width, 3, dilation=2**layer, padding="same")
            for layer in range(shape.layers)
        )
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(shape.layers))
        self.attention = nn.TransformerEncoderLayer(
            width,
            shape.heads,
            shape.feed_forward,
            shape.dropout.attention,
            "gelu",
            batch_first=True,
        )
        self.attention.self_attn.dropout = 0.0  # ours has none on the attention weights either
        self.head = nn.Linear(width, len(plan.corpus.labels))

    def forward(self, ids: torch.Tensor, real: torch.Tensor) -> torch.Tensor:
        states = self.norm(self.pieces(ids) + self.positions.weight[: ids.shape[1]])
        states = F.dropout(states, self.shape.dropout.input)
        for layer, convolution in enumerate(self.convolutions):
            output = F.glu(convolution((states * real[..., None]).mT).mT)
            output = F.dropout(output, self.shape.dropout.convolution)
            states = (
                self.norms[layer](states + output) if self.shape.has_residual(layer) else output
            )
        return self.head(self.attention(states, src_key_padding_mask=~real))


def batches_for(plan: TrainingPlan, device: torch.device) -> StepBatches:
    return StepBatches(plan, encoder_at(plan, None), RankInfo(), device)


def arithmetic(plan: TrainingPlan, batch: MaskedBatch, *, every_token: bool) -> float:
    """Operations in the matrix products of real tokens, forward and back.

    Ours runs the queries, the feed-forward layer and the type head on labelled tokens only, and is
    credited with no more than that.
    """
    shape, width = plan.settings.model, plan.settings.model.width
    lengths = np.array(batch.packed.rows.lengths)
    queries = lengths if every_token else np.array(batch.packed.wanted_rows.lengths)
    a_token = (6 * shape.layers + 2) * width * width
    a_query = width * (2 * width + 2 * shape.feed_forward + len(plan.corpus.labels))
    return 6.0 * (a_token * batch.tokens + a_query * queries.sum() + 2 * width * queries @ lengths)


def measure(plan: TrainingPlan, take_step: Callable[[int], float], *, every_token: bool) -> dict:
    """`take_step` returns how many tokens it computed, padding included."""
    source, steps = batches_for(plan, CPU), range(1, plan.steps + 1)
    take_step(0)
    computed, seconds, rates = [], 0.0, [matmul_rate()]
    for step in steps:
        seconds += cpu_seconds(lambda step=step: computed.append(take_step(step)))
        rates.append(matmul_rate())
    batches = [batch for step in steps for batch in source[step]]
    tokens, rate = sum(batch.tokens for batch in batches), float(np.median(rates))
    work = sum(arithmetic(plan, batch, every_token=every_token) for batch in batches)
    return {
        "tokens_per_second": round(tokens / seconds),
        "share_of_matmul_rate": round(work / seconds / rate, 3),
        "matmul_gflops": round(rate / 1e9, 1),
        "padding_share": round(1 - tokens / sum(computed), 3),
    }


def ours(plan: TrainingPlan) -> dict:
    with join_ranks(RankInfo(), timeout_minutes=1) as ranks:
        from entitype.pretrain.training.engine import Engine

        model = Objective.of(encoder_at(plan, None), plan.settings)
        engine = Engine(model, plan.settings, ranks, steps=plan.steps + 1)
        source = batches_for(plan, CPU)

        def take_step(step: int) -> int:
            batches = source[step]
            engine.train_step(step, batches, sum(batch.labelled for batch in batches))
            return sum(len(batch.packed.ids) for batch in batches)

        return measure(plan, take_step, every_token=False)


def peer(plan: TrainingPlan) -> dict:
    """It gets our cache-sized passes and our allocator settings, both of which help it."""
    tune_cpu()
    model, source = PlainModel(plan), batches_for(plan, CPU)
    adam = torch.optim.Adam(model.parameters(), 1e-4, fused=True)

    def take_step(step: int) -> int:
        computed = 0
        for batch in source[step]:
            packed = batch.packed
            labels = torch.full_like(packed.ids, NO_LABEL).index_put((packed.wanted,), batch.labels)
            ids, labels = (
                pad_sequence(part.split(packed.rows.lengths), True, NO_LABEL)
                for part in (packed.ids, labels)
            )
            F.cross_entropy(model(ids.clamp(min=0), ids >= 0).mT, labels).backward()
            computed += ids.numel()
        adam.step()
        adam.zero_grad()
        return computed

    return measure(plan, take_step, every_token=True)


def loader(plan: TrainingPlan, steps: int = 200) -> dict:
    """One process making a GPU's batches, with fresh masks and padded for the compiler."""
    source, batches = batches_for(plan, GPU), []
    seconds = cpu_seconds(
        lambda: batches.extend(batch for n in range(steps) for batch in source[n])
    )
    tokens, sizes = sum(b.tokens for b in batches), [len(b.packed.ids) for b in batches]
    return {
        "tokens_per_second": round(tokens / seconds),
        "padding_share": round(1 - tokens / sum(sizes), 3),
        "shapes": len(set(sizes)),
    }


def on_side(name: str, corpus: str, config: str, overrides: list[str]) -> dict:
    chosen = pretrain_settings.load(config, [*overrides, f"data_cache={SCRATCH / 'data-cache'}"])
    plan = TrainingPlan.make(chosen, Path(corpus), SCRATCH / "unused")
    prepare_cache(plan, StopRequest())
    return {"ours": ours, "peer": peer, "loader": loader}[name](plan)


def sample_corpus() -> Path:
    folder = SCRATCH / "sample-corpus"
    inputs = existing(SAMPLE), "--types", existing(TYPES), "--tokenizer", "train"
    run([Path(sys.executable).with_name("entitype"), "corpus", "build", *inputs, "--out", folder])
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", help="a corpus folder; by default the sample dump is built")
    parser.add_argument("--config", default="paper")
    parser.add_argument("--steps", type=int, default=3)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    options = parser.parse_args()
    corpus = existing(options.corpus) if options.corpus else sample_corpus()

    def figures(name: str, *changes: str) -> dict:
        overrides = [*options.set, f"steps={options.steps}", *changes]
        return side("pretrain_step.on_side", name, corpus, options.config, overrides)

    mine, theirs = figures("ours"), figures("peer")
    feed = figures("loader", "masking.fresh=true", "compile=true")
    report(
        f"A pretraining step of `{options.config}`",
        {
            "entitype": mine,
            "plain torch": theirs,
            "loader for a GPU": feed,
            "times_as_fast": mine["tokens_per_second"] / theirs["tokens_per_second"],
            "share_of_matmul_rate": against(mine["share_of_matmul_rate"], TARGET_SHARE),
            "loader_million_tokens_a_second": against(feed["tokens_per_second"] / 1e6, TARGET_FEED),
        },
    )


if __name__ == "__main__":
    main()
