"""Every tuple of types that a referent can have, by number. Number 0 is the empty one."""

from functools import cache

import numpy as np

from entitype.common.arrays import Integers
from entitype.pipeline.catalog import Catalog
from entitype.pipeline.columns.strings import Flags, lengths
from entitype.pipeline.types.families import corpus_labels, family, parent

UNTYPED = 0
NO_LABEL = -1


class TypeSets:
    """Numbers the sets of types: first the catalog's, and then a set for each single label."""

    def __init__(self, catalog: Catalog) -> None:
        self.labels, self._in_use = corpus_labels(catalog.labels), frozenset(catalog.labels)
        self.label_numbers = {label: number for number, label in enumerate(self.labels)}
        self.sets = [*catalog.type_sets, *((label,) for label in self.labels)]
        self.sizes = lengths(self.sets)
        self.first_labels: Integers = np.array(
            [self.label_numbers[types[0]] if types else NO_LABEL for types in self.sets]
        )
        self._of_families = cache(self._find_families)

    def alone(self, label: str) -> int:
        return len(self.sets) - len(self.labels) + self.label_numbers[label]

    def in_use(self, label: str | None) -> int:
        """Return the set of `label` or of its nearest ancestor in the catalog, or else UNTYPED.

        This keeps the rules from adding FIGER types to a corpus with a user's own labels.
        """
        while label and label not in self._in_use:
            label = parent(label)
        return self.alone(label) if label else UNTYPED

    def are(self, sets: Integers, *families: str) -> Flags:
        """Whether each set's first type is in one of these families. `""` matches the empty set."""
        return self._of_families(frozenset(families)).take(self.first_labels[sets])

    def _find_families(self, families: frozenset[str]) -> Flags:
        return np.array([name in families for name in (*map(family, self.labels), "")])
