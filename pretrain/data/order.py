"""Which rows make step n, and which of them each rank takes."""

from functools import lru_cache

import numpy as np

from entitype.common.arrays import Integers


class RowOrder:
    """Concatenates a seeded shuffle of the rows for each epoch. A step is a fixed slice."""

    def __init__(self, rows: int, *, batch: int, seed: int) -> None:
        self.rows, self.batch, self.seed = rows, batch, seed

    def step(self, step: int) -> tuple[Integers, Integers]:
        """Return the rows of a step, counted from 0, and the epoch that each belongs to."""
        epochs, places = np.divmod(np.arange(self.batch) + step * self.batch, self.rows)
        rows = [_shuffle(self.rows, self.seed, e)[places[epochs == e]] for e in np.unique(epochs)]
        return np.concatenate(rows), epochs

    def epochs_after(self, steps: int) -> float:
        return steps * self.batch / self.rows


class SentenceOrder:
    """Each epoch is cut into steps of about `tokens` tokens, which come in a seeded order.

    A step's sentences have nearly one length, so that padding them costs little.
    """

    def __init__(self, lengths: Integers, *, tokens: float, seed: int) -> None:
        self._lengths, self._seed = lengths, seed
        self._steps = max(1, round(lengths.sum() / tokens))
        self._epoch: tuple[int, Integers, Integers, Integers] | None = None

    def step(self, step: int) -> tuple[Integers, Integers]:
        epoch, place = divmod(step, self._steps)
        if self._epoch is None or self._epoch[0] != epoch:
            self._epoch = epoch, *self._cut(epoch)
        _, rows, edges, order = self._epoch
        own = rows[edges[order[place]] : edges[order[place] + 1]]
        return own, np.full(len(own), epoch)

    def epochs_after(self, steps: int) -> float:
        return steps / self._steps

    def _cut(self, epoch: int) -> tuple[Integers, Integers, Integers]:
        random = np.random.default_rng([self._seed, epoch])
        rows = random.permutation(len(self._lengths))
        rows = rows[np.argsort(self._lengths[rows], kind="stable")]
        ends = np.cumsum(self._lengths[rows])
        edges = np.searchsorted(ends, np.linspace(0, ends[-1], self._steps + 1), "right")
        return rows, edges, random.permutation(self._steps)


@lru_cache(maxsize=1)
def _shuffle(rows: int, seed: int, epoch: int) -> Integers:
    return np.random.default_rng([seed, epoch]).permutation(rows)


def balance_rows(lengths: Integers, parts: int) -> list[Integers]:
    """Deal rows into parts with about as many tokens each. With few rows, some parts are empty.

    Rows go out from the longest down, back and forth across the parts.
    """
    by_length = np.argsort(-lengths, kind="stable")
    lap, seat = np.divmod(np.arange(len(lengths)), parts)
    owners = np.where(lap % 2, parts - 1 - seat, seat)
    grouped = by_length[np.argsort(owners, kind="stable")]
    return np.split(grouped, np.cumsum(np.bincount(owners, minlength=parts))[:-1])
