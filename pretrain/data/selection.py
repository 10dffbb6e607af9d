"""Selecting the most informative sentences, for a run that cannot read them all.

A span is worth more the rarer its entity and its labels are. A sentence's worth is the sum of its
spans' divided by its length. Sentences are sampled without replacement, in proportion to a power of
their worth. A sentence's random number depends on the seed and its id alone, and memory does not
grow with the corpus.
"""

import numpy as np
from numpy.typing import NDArray

from entitype.common.arrays import Integers
from entitype.common.masking import uniform
from entitype.pretrain.data.sentences import SLOTS, Sentences
from entitype.pretrain.settings import SelectionSettings

# Added to a sentence's length, so that headings and list items do not crowd out prose.
_EXTRA_WORDS = 8
_UNTYPED_WORTH = 0.01
# Ranks are integers, so that a histogram of them shows where the budget runs out.
RANKS, _RANKS_A_UNIT = 1 << 20, 1 << 12


class Selection:
    """Ranks sentences. First pass the `slots` of all of them to `count`, and then call `ranks`."""

    def __init__(self, settings: SelectionSettings, *, seed: int) -> None:
        self._settings, self._seed = settings, seed
        self._counts = np.zeros(2 * SLOTS, np.uint32)
        self._entities, self._labels = np.split(self._counts, [SLOTS])
        self._all_labels = 0

    def count(self, slots: Integers, amounts: Integers) -> None:
        """Add to the counts. `slots` must not repeat within one call."""
        self._counts[slots] += amounts.astype(np.uint32)
        self._all_labels += int(amounts[slots >= SLOTS].sum())

    def ranks(self, sentences: Sentences) -> Integers:
        """Higher is better. A sentence without a name has rank 0, and is never chosen."""
        settings, size, spans = self._settings, len(sentences.words), sentences.selection_spans()
        shares = (self._labels[spans.labels] / self._all_labels).clip(min=sentences.rarest_share)
        worths = self._entities[spans.entities].clip(min=1) ** -settings.new_entities
        rarities = np.bincount(spans.owners, shares**-settings.rare_types)
        worths *= spans.weights * rarities / np.bincount(spans.owners)
        worth = np.bincount(spans.sentences, worths, size)
        worth = worth + _UNTYPED_WORTH * np.bincount(
            sentences.sentences_with("untyped"), None, size
        )
        draws = uniform(np.full(size, self._seed), sentences.ids)
        with np.errstate(divide="ignore", invalid="ignore"):
            density = np.log(worth / (sentences.words + _EXTRA_WORDS))
            keys: NDArray[np.float64] = settings.power * density - np.log(-np.log(draws))
        ranks = (RANKS // 2 + _RANKS_A_UNIT * keys).clip(1, RANKS - 1)
        return np.where(worth > 0, ranks, 0).astype(np.int64)


def slots(sentences: Sentences) -> Integers:
    """Return the slots in which the spans' entities and labels are counted."""
    spans = sentences.selection_spans()
    return np.append(spans.entities, SLOTS + spans.labels)


def lowest_rank(costs: Integers, budget: float) -> int:
    """Return the lowest rank that the budget reaches, given the total cost at each rank."""
    return max(1, RANKS - 1 - int(np.searchsorted(costs[::-1].cumsum(), budget)))
