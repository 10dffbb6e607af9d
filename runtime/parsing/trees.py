"""Making trees: the best one under arc scores, or a random one."""

import random
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from entitype.formats.sentences import Sentence

Scores = NDArray[np.float64]


def random_trees(sentences: Iterable[Sentence], seed: int) -> list[Sentence]:
    """Give each sentence a random tree, and shuffle its relations.

    A sentence's tree depends on the seed and its words alone, never on its neighbours.
    """
    changed = []
    for sentence in sentences:
        rng, size = random.Random(f"{seed} {sentence.tokens}"), len(sentence.tokens)
        order, heads = rng.sample(range(size), size), [0] * size
        for place in range(1, size):
            heads[order[place]] = order[rng.randrange(place)] + 1
        relations = sentence.relations and rng.sample(sentence.relations, size)
        changed.append(replace(sentence, heads=heads, relations=relations))
    return changed


def best_tree(arcs: Scores) -> list[int]:
    """The heads of the best tree with one root. `arcs` is (word, head), and head 0 is the root."""
    scores = np.vstack([np.zeros(len(arcs) + 1), arcs])
    np.fill_diagonal(scores, -np.inf)
    heads = _chu_liu_edmonds(scores.copy())
    if heads[1:].count(0) > 1:
        # A penalty greater than any tree can gain rules out a second root.
        scores[:, 0] -= 1 + len(arcs) * np.ptp(arcs[np.isfinite(arcs)])
        heads = _chu_liu_edmonds(scores)
    return heads[1:]


def _chu_liu_edmonds(scores: Scores) -> list[int]:
    """Each node takes its best head. A cycle becomes one node, and is opened again afterwards."""
    heads: list[int] = scores.argmax(1).tolist()
    cycle = _find_cycle(heads)
    if not cycle:
        return heads

    rest = [node for node in range(len(heads)) if node not in cycle]
    entering = scores[np.ix_(cycle, rest)] - scores[cycle].max(1, keepdims=True)
    leaving = scores[np.ix_(rest, cycle)]
    smaller = np.full((len(rest) + 1,) * 2, -np.inf)
    smaller[:-1, :-1] = scores[np.ix_(rest, rest)]
    smaller[:-1, -1], smaller[-1, :-1] = leaving.max(1), entering.max(0)

    *outer, entry = _chu_liu_edmonds(smaller)
    for place, head in enumerate(outer):
        heads[rest[place]] = rest[head] if head < len(rest) else cycle[leaving[place].argmax()]
    heads[cycle[entering[:, entry].argmax()]] = rest[entry]
    return heads


def _find_cycle(heads: list[int]) -> list[int]:
    reaches_root = {0}
    for node in range(1, len(heads)):
        walk: list[int] = []
        while node not in reaches_root:
            if node in walk:
                return walk[walk.index(node) :]
            walk.append(node)
            node = heads[node]
        reaches_root.update(walk)
    return []
