"""All three models on a GPU: their results against the CPU's, and then their speed.

The rows and sentences are made up, with the lengths of real ones, so it needs no data, and neither
Beam, DeepSpeed nor datasets. Times are by the clock, and include moving each batch to the device.
"""

import argparse
import copy
import sys
import time
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

from benchmarks.harness import against, report
from entitype.common.masking import NO_LABEL, MaskedRows
from entitype.finetune import settings as tagger_settings
from entitype.finetune.features.vocabulary import Vocabulary
from entitype.finetune.models.network import TaggerNetwork
from entitype.finetune.training.epochs import Trainer
from entitype.formats.sentences import Sentence, Span
from entitype.pretrain import settings as pretrain_settings
from entitype.pretrain.data.batches import MaskedBatch
from entitype.pretrain.model.network import TypePredictor
from entitype.pretrain.training.objective import summed_loss

TARGET_ON_AN_H100 = 5.0  # million tokens a second
TOLERANCE, BF16_TOLERANCE = 1e-3, 5e-2
PIECES, TYPES, LABELLED_SHARE = 30_000, 113, 0.13
_DISTINCT_BATCHES = 4


def type_predictor(device: torch.device, options: argparse.Namespace) -> dict:
    settings = pretrain_settings.load(options.config, options.set)
    window, on_gpu = settings.model.window, device.type == "cuda"
    bf16 = on_gpu and torch.cuda.is_bf16_supported(including_emulation=False)
    reference = TypePredictor(settings.model, vocabulary=PIECES, types=TYPES).eval()
    model = copy.deepcopy(reference).to(device)
    if options.compile:
        model.network.convolutions.compile(dynamic=False)

    def loss(batch: MaskedBatch, *, bf16: bool) -> Tensor:
        batch = batch.to(device)
        with torch.autocast(device.type, torch.bfloat16, enabled=bf16):
            return summed_loss(model(batch.packed), batch.labels) / batch.labelled

    rng = np.random.default_rng(0)
    few = MaskedBatch.of(made_up_rows(4, window, rng), window=window, pad=True)
    expected = results(reference, summed_loss(reference(few.packed), few.labels) / few.labelled)
    figures = {"fp32_difference": check(expected, results(model, loss(few, bf16=False)), TOLERANCE)}
    if bf16:
        found = results(model, loss(few, bf16=True))
        figures["bf16_difference"] = check(expected, found, BF16_TOLERANCE)

    rows = [made_up_rows(settings.batch.rows, window, rng) for _ in range(_DISTINCT_BATCHES)]
    batches = [MaskedBatch.of(some, window=window, pad=options.compile) for some in rows]
    batches = [batch.pin_memory() if on_gpu else batch for batch in batches]
    adam = torch.optim.AdamW(model.train().parameters(), 1e-4, fused=True)

    def train() -> int:
        for batch in batches:
            loss(batch, bf16=bf16).backward()
            adam.step()
            adam.zero_grad()
        return sum(batch.tokens for batch in batches)

    speed = figures["training_tokens_per_second"] = per_second(train, device, options.seconds)
    if on_gpu:
        figures["millions, against the aim for an H100"] = against(speed / 1e6, TARGET_ON_AN_H100)
    return figures


def tagger(model: str, device: torch.device, options: argparse.Namespace) -> dict:
    settings = tagger_settings.load("paper", flags={"model": model})
    sentences = made_up_sentences(options.sentences, np.random.default_rng(0))
    reference = TaggerNetwork(settings, settings.feature_specs, Vocabulary.learn(sentences)).eval()
    network = copy.deepcopy(reference).to(device)

    def outcome(network: TaggerNetwork) -> tuple[list[Tensor], list]:
        few = network.examples(sentences[:20], name="made up", reused=False)
        spans = network.spans(few)
        return results(network, network.loss(few.batch(few.chosen))), spans

    (expected, expected_spans), (found, spans) = outcome(reference), outcome(network)
    # An untrained tagger has near ties, which rounding may break either way.
    agreed = np.mean([one == other for one, other in zip(spans, expected_spans, strict=True)])
    if agreed < 0.9:
        sys.exit(f"{model} tags only {agreed:.0%} of the sentences as the CPU does.")
    examples = network.examples(sentences, name="made up", reused=False)
    trainer = Trainer(network, settings)

    def train() -> int:
        trainer.train_epoch(examples, 1)
        return examples.tokens

    def tag() -> int:
        examples = network.examples(sentences, name="made up", reused=False)
        network.crf.decoder().assess(network.tag_scores(examples), examples.lengths)
        return examples.tokens

    return {
        "fp32_difference": check(expected, found, TOLERANCE),
        "sentences_tagged_alike": f"{agreed:.0%}",
        "training_tokens_per_second": per_second(train, device, options.seconds),
        "tagging_tokens_per_second": per_second(tag, device, options.seconds),
    }


def results(model: nn.Module, loss: Tensor) -> list[Tensor]:
    """The loss, and all its gradients end to end."""
    gradients = torch.autograd.grad(loss, list(model.parameters()))
    return [loss.detach().cpu(), torch.cat([g.to_dense().flatten().cpu() for g in gradients])]


def check(expected: list[Tensor], found: list[Tensor], tolerance: float) -> float:
    """The larger relative difference, which must be within the tolerance."""
    differences = [(a - b).norm() / a.norm() for a, b in zip(expected, found, strict=True)]
    difference = float(torch.stack(differences).max())
    if not difference <= tolerance:
        sys.exit(f"The results differ from the CPU's by {difference:.2g}, over {tolerance:g}.")
    return difference


def per_second(work: Callable[[], int], device: torch.device, seconds: float) -> float:
    """`work` returns its tokens. Its first run, which compiles and allocates, is not timed."""
    wait = torch.get_device_module(device).synchronize
    work()
    wait(device)
    started, tokens = time.perf_counter(), work()
    while time.perf_counter() - started < seconds:
        tokens += work()
    wait(device)
    return tokens / (time.perf_counter() - started)


def made_up_rows(count: int, window: int, rng: np.random.Generator) -> MaskedRows:
    lengths = rng.integers(window // 4, window + 1, count)
    ids, labels = (rng.integers(size, size=lengths.sum()) for size in (PIECES, TYPES))
    labels[rng.random(len(labels)) > LABELLED_SHARE] = NO_LABEL
    return MaskedRows(input_ids=ids, labels=labels, lengths=lengths)


def made_up_sentences(count: int, rng: np.random.Generator) -> list[Sentence]:
    """About 30 words each, from a Zipf distribution, with an entity in every ten."""
    sentences = []
    for size in (1 + rng.gamma(3, 10, count)).astype(int).tolist():
        words = (rng.zipf(1.2, size) % 50_000).tolist()
        tokens = [np.base_repr(word**2, 36).lower() for word in words]
        entities = [Span(at, at + 2, str(words[at] % 4)) for at in range(0, size - 1, 10)]
        heads = [int(rng.integers(max(1, at - 4), at + 1)) if at else 0 for at in range(size)]
        pos, relations = ([str(word % kinds) for word in words] for kinds in (17, 37))
        sentences.append(Sentence(tokens, entities, pos=pos, heads=heads, relations=relations))
    return sentences


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", type=torch.device, default="cuda", help="cpu tries it out")
    parser.add_argument("--config", default="paper", help="the type predictor's preset")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    parser.add_argument(
        "--compile", action=argparse.BooleanOptionalAction, help="default: on a GPU"
    )
    parser.add_argument("--sentences", type=int, default=2000, help="in a tagger's epoch")
    parser.add_argument("--seconds", type=float, default=3, help="the least time for each figure")
    options = parser.parse_args()
    device, on_gpu = options.device, options.device.type == "cuda"
    if on_gpu and not torch.cuda.is_available():
        return report("The three models on a GPU", {"not measured": "there is no GPU"})
    options.compile = on_gpu if options.compile is None else options.compile

    torch.manual_seed(0)
    figures = {"type predictor": type_predictor(device, options)}
    figures |= {model: tagger(model, device, options) for model in ("bilstm-crf", "syn-lstm-crf")}
    if on_gpu:
        figures["peak_gpu_memory_mb"] = torch.cuda.max_memory_allocated(device) >> 20
    name = torch.cuda.get_device_name(device) if on_gpu else device
    return report(f"The three models on {name}", figures)


if __name__ == "__main__":
    main()
