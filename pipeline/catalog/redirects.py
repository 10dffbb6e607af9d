"""The final target of each redirect, as pairs of keys, which fit in memory for any wiki."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from entitype.common.arrays import find, run_starts
from entitype.pipeline.catalog.facts import Role

Keys = NDArray[np.uint64]

_DOUBLINGS = 5  # follows chains of up to 32 redirects


@dataclass(frozen=True)
class Redirects:
    """`sources` are sorted. A redirect that loops, or that is also an article, is left out."""

    COLUMNS: ClassVar = ["role", "key", "other"]

    sources: Keys
    targets: Keys
    repeated_articles: int

    @classmethod
    def gather(cls, facts: Iterable[pa.Table]) -> "Redirects":
        found: list[list[Keys]] = [[np.empty(0, np.uint64)] for _ in range(3)]
        for rows in facts:
            role, key, other = (rows[name].to_numpy() for name in cls.COLUMNS)
            found[0].append(key[role == Role.REDIRECT])
            found[1].append(other[role == Role.REDIRECT])
            found[2].append(key[role == Role.ARTICLE])
        sources, targets, articles = map(np.concatenate, found)
        articles.sort()

        order = np.lexsort((targets, sources))
        order = order[run_starts(sources[order])]
        order = order[~find(articles, sources[order])[1]]
        sources, targets = sources[order], targets[order]
        chained = np.flatnonzero(find(sources, targets)[1])
        for _ in range(_DOUBLINGS):
            targets[chained] = targets[find(sources, targets[chained])[0]]
            chained = chained[find(sources, targets[chained])[1]]
        repeated = len(articles) - len(run_starts(articles))
        return cls(np.delete(sources, chained), np.delete(targets, chained), repeated)

    def follow(self, keys: Keys) -> tuple[Keys, NDArray[np.bool_]]:
        """Each key's final key, and whether a redirect led there."""
        places, moved = find(self.sources, keys)
        followed = keys.copy()
        followed[moved] = self.targets[places[moved]]
        return followed, moved
