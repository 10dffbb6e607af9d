"""Choosing the sentences that teach most, where a run cannot read them all.

A name is worth more the rarer its entity and its type are, and a sentence is worth its names over
its length. Sentences are drawn without replacement, by a power of their worth. A sentence's draw
depends on the seed and its id alone, and memory does not grow with the corpus.
"""

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from entitype.common.masking import uniform
from entitype.common.windows import Integers
from entitype.pretrain.data.sentences import Sentences
from entitype.pretrain.settings import SelectionSettings

# Entities are counted by their hashes. English Wikipedia mentions a tenth as many as this.
_ENTITY_SLOTS = 1 << 26
# Rarer types than this share of all names are worth no more, since their labels are often wrong.
_RAREST_TYPE = 3e-4
# Added to a sentence's length, so that headings and list items do not crowd out prose.
_EXTRA_WORDS = 8
_UNTYPED_WORTH = 0.01
# Ranks are whole numbers, so that a histogram of them finds the budget's edge.
RANKS, _RANKS_A_UNIT = 1 << 20, 1 << 12


class Selection:
    """Give it the `slots` of every sentence to `count`, and then ask for their `ranks`."""

    def __init__(self, settings: SelectionSettings, *, types: int, seed: int) -> None:
        self._settings, self._seed = settings, seed
        self._counts = np.zeros(_ENTITY_SLOTS + types, np.uint32)
        self._entities, self._types = np.split(self._counts, [_ENTITY_SLOTS])

    def count(self, slots: Integers, amounts: Integers) -> None:
        """No slot is given twice in one call."""
        self._counts[slots] += amounts.astype(np.uint32)

    def ranks(self, sentences: Sentences) -> Integers:
        """Higher is better. A sentence without a name has rank 0, and is never chosen."""
        settings, size = self._settings, len(sentences.words)
        entities, types = _names(sentences)
        shares = (self._types[types] / self._types.sum()).clip(min=_RAREST_TYPE)
        worths = self._entities[entities].clip(min=1) ** -settings.new_entities
        worths *= shares**-settings.rare_types
        worth = np.bincount(sentences.holding("mentions")[sentences.is_name], worths, size)
        worth = worth + _UNTYPED_WORTH * np.bincount(sentences.holding("untyped"), None, size)
        draws = uniform(np.full(size, self._seed), sentences.ids)
        with np.errstate(divide="ignore", invalid="ignore"):
            density = np.log(worth / (sentences.words + _EXTRA_WORDS))
            keys: NDArray[np.float64] = settings.power * density - np.log(-np.log(draws))
        ranks = (RANKS // 2 + _RANKS_A_UNIT * keys).clip(1, RANKS - 1)
        return np.where(worth > 0, ranks, 0).astype(np.int64)


def slots(sentences: Sentences) -> Integers:
    """Where each name's entity is counted, and its type."""
    entities, types = _names(sentences)
    return np.append(entities, _ENTITY_SLOTS + types)


def lowest_rank(costs: Integers, budget: float) -> int:
    """The rank from which sentences just fill the budget, by the costs of all at each rank."""
    return max(1, RANKS - 1 - int(np.searchsorted(costs[::-1].cumsum(), budget)))


def _names(sentences: Sentences) -> tuple[Integers, Integers]:
    """Each typed name's entity, as a slot, and its label."""
    names = sentences.mentions.filter(sentences.is_name)
    entities = names.field("entity").fill_null("").dictionary_encode()
    slots = [xxh3_64_intdigest(x.encode()) % _ENTITY_SLOTS for x in entities.dictionary.to_pylist()]
    return np.array(slots, np.int64)[entities.indices.to_numpy()], names.field("label").to_numpy()
