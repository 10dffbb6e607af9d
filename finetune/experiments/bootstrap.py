"""The paired bootstrap over sentences (Koehn 2004), on F1 averaged over seeds."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from entitype.formats.sentences import Sentence, Span

RESAMPLES = 10_000
_CELLS_A_PASS = 1_000_000

Counts = NDArray[np.float64]
"""(sentences, 2) The numerator and the denominator of F1: 2 * correct, and gold + predicted."""


class Difference(NamedTuple):
    """The 95% interval of a difference in F1, the resamples won, and the two-sided p-value."""

    low: float
    high: float
    wins: int
    p: float


def count(gold: Sequence[Sentence], predicted: Sequence[Sequence[Span]]) -> Counts:
    rows = [
        (2 * len(set(sentence.entities) & set(spans)), len(sentence.entities) + len(spans))
        for sentence, spans in zip(gold, predicted, strict=True)
    ]
    return np.array(rows, dtype=np.float64).reshape(-1, 2)


def resample(runs: Sequence[Counts]) -> NDArray[np.float64]:
    """Return F1 as (resamples, runs). All runs get the same resamples, which pairs them."""
    counts = np.stack(runs, axis=2)
    size = len(counts)
    rng = np.random.default_rng(0)
    step = max(1, _CELLS_A_PASS // size)
    scores = []
    for done in range(0, RESAMPLES, step):
        rows = min(step, RESAMPLES - done)
        draws = rng.integers(size, size=(rows, size)) + size * np.arange(rows)[:, None]
        times = np.bincount(draws.ravel(), minlength=rows * size).reshape(rows, size)
        right, whole = np.split(times.astype(np.float64) @ counts.reshape(size, -1), 2, axis=1)
        scores.append(100 * right / np.maximum(whole, 1))
    return np.concatenate(scores)


def difference(system: NDArray[np.float64], baseline: NDArray[np.float64]) -> Difference:
    """Compare two systems, given their seeds' columns of `resample`. A tie counts against both."""
    gains = (system.mean(axis=1) - baseline.mean(axis=1)).round(9)
    low, high = np.percentile(gains, [2.5, 97.5])
    wins, losses = int((gains > 0).sum()), int((gains < 0).sum())
    p = 2 * (len(gains) - max(wins, losses) + 1) / (len(gains) + 1)
    return Difference(float(low), float(high), wins, min(1.0, p))
