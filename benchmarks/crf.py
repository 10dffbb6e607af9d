"""The CRF's loss and gradient on batches of 100 sentences, beside pytorch-crf.

Both get the same scores and paths, for sentences as long as a treebank's. Each starts from its
own layout, packed or padded, and their losses and gradients must agree.
"""

import argparse
import os
import sys
from collections.abc import Callable
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.harness import DATA, against, cpu_seconds, existing, report, side

TARGETS = {17: 8, 73: 25}
SENTENCES = 100
TOLERANCE = 1e-3  # pytorch-crf adds up a sentence's scores in fp32
_REPEATS = 3

Solution = tuple[float, list[list[float]]]
"""The seconds taken, and the loss and each gradient."""


def solve_all(name: str, problem_files: list[str]) -> dict:
    solve = {"ours": ours, "peer": peer}[name]
    times, results = zip(*map(solve, problem_files), strict=True)
    return {"seconds": float(np.mean(times)), "results": list(chain(*results))}


def ours(problem_file: str) -> Solution:
    import torch

    from entitype.finetune.layers.crf import Crf
    from entitype.finetune.layers.packing import Packing
    from entitype.runtime.decoding.bioes import Bioes

    problem = dict(np.load(problem_file))
    lengths, types = problem["lengths"], len(problem["start"]) // 4
    crf = Crf(Bioes([str(number) for number in range(types)]), constrained=False)
    packing = Packing.of(lengths)
    rows = packing.rows(np.cumsum(lengths) - lengths)
    emissions = torch.tensor(problem["emissions"][rows], requires_grad=True)
    path = torch.tensor(problem["path"][rows])
    return _measure(
        problem,
        [emissions, crf.start, crf.moves, crf.end],
        lambda: crf.loss(emissions, path, packing),
        np.argsort(rows),
    )


def peer(problem_file: str) -> Solution:
    import torch
    from torch.nn.utils.rnn import pad_sequence
    from torchcrf import CRF

    problem = dict(np.load(problem_file))
    lengths = problem["lengths"]
    crf = CRF(len(problem["start"]))
    emissions, path = (
        pad_sequence(torch.tensor(problem[name]).split(lengths.tolist()))
        for name in ("emissions", "path")
    )
    real = np.arange(len(path))[:, None] < lengths
    sentences, steps = real.T.nonzero()
    mask = torch.tensor(real)
    return _measure(
        problem,
        [emissions.requires_grad_(), crf.start_transitions, crf.transitions, crf.end_transitions],
        lambda: -crf(emissions, path, mask),
        (steps, sentences),
    )


def _measure(problem: dict, inputs: list, loss: Callable, token_order: object) -> Solution:
    """`inputs` are the emissions and the weights; `token_order` undoes the side's layout."""
    import torch

    for weight, name in zip(inputs[1:], ("start", "moves", "end"), strict=True):
        weight.data.copy_(torch.tensor(problem[name]))
    d_emissions, *d_weights = torch.autograd.grad(value := loss(), inputs)
    results = [value, d_emissions[token_order], *d_weights]
    times = [cpu_seconds(lambda: torch.autograd.grad(loss(), inputs)) for _ in range(_REPEATS)]
    return min(times), [result.flatten().tolist() for result in results]


def write_problem(path: Path, lengths: np.ndarray, tags: int) -> None:
    rng, tokens = np.random.default_rng(lengths), lengths.sum()
    shapes = {"emissions": (tokens, tags), "start": tags, "moves": (tags, tags), "end": tags}
    scores = {name: rng.standard_normal(shape, np.float32) for name, shape in shapes.items()}
    np.savez(path, lengths=lengths, path=rng.integers(tags, size=tokens), **scores)


def compare(batches: np.ndarray, tags: int) -> dict:
    # What entitype's trainer asks of glibc (common/memory.py), here given to both sides.
    os.environ.update(MALLOC_TRIM_THRESHOLD_=str(1 << 30), MALLOC_MMAP_THRESHOLD_=str(1 << 30))
    with TemporaryDirectory() as folder:
        files = [Path(folder) / f"{number}.npz" for number in range(len(batches))]
        for file, lengths in zip(files, batches, strict=True):
            write_problem(file, lengths, tags)
        mine = side("crf.solve_all", "ours", files)
        theirs = side("crf.solve_all", "peer", files, peer=True)

    pairs = zip(mine["results"], theirs["results"], strict=True)
    difference = max(np.abs(np.subtract(a, b)).max() / np.abs(b).max() for a, b in pairs)
    if not difference <= TOLERANCE:
        sys.exit(f"At {tags} tags the two CRFs differ by {difference:.2g} of the largest value.")
    return {
        name: {"milliseconds": 1000 * one["seconds"], "peak_memory_mb": one["peak_memory_mb"]}
        for name, one in (("entitype", mine), ("pytorch-crf", theirs))
    } | {
        "largest_relative_difference": float(difference),
        "times_as_fast": against(theirs["seconds"] / mine["seconds"], TARGETS[tags]),
    }


def main() -> None:
    from entitype.formats.labelled import read_sentences

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", default=DATA / "ner/es_ancora/train.conllu.gz")
    parser.add_argument("--batches", type=int, default=6)
    options = parser.parse_args()
    lengths = [len(sentence.tokens) for sentence in read_sentences(existing(options.corpus))]
    batches = np.random.default_rng(0).choice(lengths, (options.batches, SENTENCES))
    figures = {
        "tokens_a_batch": batches.sum(1).mean(),
        "mean_longest_sentence": batches.max(1).mean(),
    }
    figures |= {f"{tags} tags": compare(batches, tags) for tags in TARGETS}
    report(f"CRF loss and gradient, {SENTENCES} sentences", figures)


if __name__ == "__main__":
    main()
