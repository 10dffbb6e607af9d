"""Decoding a token classifier's independent labels into the most probable legal sequence."""

from collections.abc import Sequence

import numpy as np

from entitype.formats.results import ScoredSentence, ScoredSpan
from entitype.formats.tags import OUTSIDE, Tag, find_spans
from entitype.runtime.decoding.lattice import Doubles

# The weight of an illegal transition, such as O I-PER. It is not 0, so that an entity
# of which the classifier is certain is kept even if its first label is not the scheme's.
ILLEGAL = 0.005


class LabelChain:
    """A sequence's weight is the product of its labels' probabilities and transition weights.

    The labels show whether the scheme is IO, IOB or BIOES. They cannot tell IOB1 from IOB2, so
    `inside_opens` says whether I may start an entity of a type that also has B.
    """

    def __init__(self, labels: Sequence[Tag], *, inside_opens: bool) -> None:
        # The last label stands for the edges of a sentence.
        self.labels = [*labels, OUTSIDE]
        marks, self.kinds = (np.array(column) for column in zip(*self.labels, strict=True))
        has = {mark: np.isin(self.kinds, self.kinds[marks == mark]) for mark in "BES"}
        same = (self.kinds[:, None] == self.kinds) & (self.kinds != "")
        joins = same & ~np.isin(marks, ["E", "S"])[:, None] & ~np.isin(marks, ["B", "S"])
        cannot_open = np.isin(marks, ["I", "E"]) & has["B"] & (not inside_opens)
        cannot_close = ((marks == "I") & has["E"]) | ((marks == "B") & has["S"])
        # (from, to) The transitions within an entity, and all others.
        self.joins = joins.astype(np.float64)
        self.breaks = ~joins * ILLEGAL ** np.add.outer(cannot_close * 1, cannot_open * 1)
        self.moves = self.joins + self.breaks

    def assess(self, probabilities: Doubles) -> ScoredSentence:
        """The entities of one sentence, from its (words, labels) probabilities."""
        weights, forward, backward = self._sums(probabilities)
        path = [self.labels[number] for number in self._best_path(weights)[1:-1]]
        spans = []
        for start, end, kind in find_spans(path):
            own = weights[start + 1 : end + 1] * (self.kinds == kind)
            reached = forward[start] @ self.breaks * own[0]
            for row in own[1:]:
                reached = reached @ self.joins * row
            probability = reached @ self.breaks @ (weights[end + 1] * backward[end + 1])
            spans.append(ScoredSpan(start, end, kind, min(1.0, float(probability))))
        outside = (forward * backward)[1:-1, self.kinds == ""].sum(1)
        of_outside = outside[[not label.type for label in path]].tolist()
        return ScoredSentence(spans, min([1.0, *of_outside, *(span.score for span in spans)]))

    def tag_probabilities(self, probabilities: Doubles) -> Doubles:
        """(words, labels) -> (words, tags), for the BIOES tags of the types in sorted order."""
        weights, forward, backward = self._sums(probabilities)
        before, own, after = forward[:-2], weights[1:-1], (weights * backward)[2:]
        opens, goes_on = (before @ moves * own for moves in (self.breaks, self.joins))
        closes, stays = (after @ moves.T for moves in (self.breaks, self.joins))
        roles = np.stack([opens * stays, goes_on * stays, goes_on * closes, opens * closes], 2)
        of_kinds = (self.kinds == np.unique(self.kinds)[:, None]) @ roles
        # The empty kind sorts first, and each of its words stands alone.
        tags: Doubles = of_kinds.reshape(len(own), 4 * of_kinds.shape[1])[:, 3:]
        return tags

    def _sums(self, probabilities: Doubles) -> tuple[Doubles, Doubles, Doubles]:
        """Each word's label weights and the forward and backward sums, with a row for each edge.

        They are scaled so that the weights of all complete sequences add up to 1.
        """
        weights = np.pad(probabilities, ((1, 1), (0, 1)))
        weights[[0, -1], -1] = 1
        forward, backward = weights.copy(), np.ones_like(weights)
        for at in range(1, len(weights)):
            before = forward[at - 1] @ self.moves
            weights[at] /= before @ weights[at]
            forward[at] = before * weights[at]
        for at in range(len(weights) - 1, 0, -1):
            backward[at - 1] = self.moves @ (weights[at] * backward[at])
        return weights, forward, backward

    def _best_path(self, weights: Doubles) -> list[int]:
        best = weights.copy()
        for at in range(1, len(best)):
            best[at] *= (best[at - 1, :, None] * self.moves).max(0)
            best[at] /= best[at].max()
        path = [len(self.labels) - 1]
        for row in best[-2::-1]:
            path.append(int((row * self.moves[:, path[-1]]).argmax()))
        return path[::-1]
