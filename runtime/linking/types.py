"""How well a candidate suits the type that a tagger gave its mention."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from entitype.common.arrays import Integers
from entitype.common.links.format import Family
from entitype.common.links.keys import label_keys
from entitype.common.links.table import LinkTable
from entitype.formats.type_names import describe

# Factors of a candidate's weight. A city's name may stand for its team, but no person is a place.
SAME_LABEL, SAME_FAMILY, OTHER_FAMILY = 8.0, 2.0, 0.5


class TypeMeaning(NamedTuple):
    """A type's `Family` as bits, and the keys of the labels that mean it."""

    families: int
    labels: NDArray[np.uint32]


class TypeFit:
    def __init__(self, table: LinkTable) -> None:
        self._table, self.meaning = table, lru_cache(1024)(self._meaning)

    def _meaning(self, name: str) -> TypeMeaning:
        """Interpret a type: `GPE` is a country, state or city, and `film_actor` also an actor."""
        families, labels = 0, []
        for words in filter(None, re.split(", | or ", describe(name))):
            known, head = self._table.families, words.rpartition(" ")[2]
            families |= known.get(words) or known.get(head, 0)
            labels += [words, head]
        return TypeMeaning(families, label_keys(labels))

    def factors(
        self, types: Sequence[str], kinds: Integers, entities: Integers
    ) -> NDArray[np.float64]:
        """The factor for each of `entities`, whose mention has the type `types[kinds[i]]`."""
        meanings = list(map(self.meaning, types))
        wanted = np.array([one.families for one in meanings], np.uint8)[kinds]
        own = self._table.arrays["families"][entities]
        factors = np.where(wanted & own, SAME_FAMILY, OTHER_FAMILY)
        factors[(wanted & own == 0) & ((wanted == Family.PERSON) | (own == Family.PERSON))] = 0
        factors[(wanted == 0) | (own == 0)] = 1

        labels, sizes = self._table.runs("labels", entities)
        owners = np.arange(len(entities)).repeat(sizes)
        meant = [
            kind << 32 | key for kind, one in enumerate(meanings) for key in one.labels.tolist()
        ]
        factors[owners[np.isin(kinds[owners] << 32 | labels, meant)]] = SAME_LABEL
        return factors
