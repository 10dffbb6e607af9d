"""Counts titles, redirects and anchors for the name table, by their entity's first type."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from entitype.common.names.counting import listed_cells
from entitype.common.names.keys import NAMES_AT_ONCE
from entitype.common.names.uses import UNTYPED, Use
from entitype.pipeline.catalog.facts import Role
from entitype.pipeline.catalog.lookup import Catalog
from entitype.pipeline.catalog.qualifiers import before_commas, unqualified
from entitype.pipeline.columns.name_keys import name_words
from entitype.pipeline.columns.strings import Strings


class CatalogNames:
    def __init__(self, catalog: Catalog, labels: Sequence[str]) -> None:
        self._catalog, numbers = catalog, {label: number for number, label in enumerate(labels)}
        self._label_of = np.array(
            [numbers[one[0]] if one else UNTYPED for one in catalog.type_sets]
        )

    def titles(self, part: int, parts: int) -> Iterator[pa.Table]:
        """Yield the counts for the titles in one of `parts` equal shares of the entities."""
        start, end = (len(self._catalog) * edge // parts for edge in (part, part + 1))
        for first, last in pairwise([*range(start, end, NAMES_AT_ONCE), end]):
            labels = self._label_of[self._catalog.type_set_of[first:last]]
            yield from _title_cells(self._catalog.titles(np.arange(first, last)), labels)

    def redirects_and_anchors(self, facts: pa.Table) -> Iterator[pa.Table]:
        """Yield counts from the facts, since the catalog keeps only an entity's commonest names."""
        roles = facts["role"].to_numpy()
        redirects, anchors = (facts.filter(roles == role) for role in (Role.REDIRECT, Role.ANCHOR))
        yield from _title_cells(redirects["text"].to_numpy(), self._labels(redirects))
        texts, counts = anchors["text"].to_pylist(), anchors["number"].to_numpy()
        yield from listed_cells(texts, Use.ANCHOR, self._labels(anchors), counts, name_words)

    def _labels(self, facts: pa.Table) -> NDArray[np.int64]:
        entities = self._catalog.resolve_keys(facts["key"].to_numpy())
        return np.where(entities < 0, UNTYPED, self._label_of[self._catalog.type_set_of[entities]])


def _title_cells(titles: Strings, labels: NDArray[np.int64]) -> Iterator[pa.Table]:
    """`Paris, Texas (film)` counts as `Paris, Texas` and as `Paris`."""
    heads = before_commas(names := unqualified(titles))
    has_comma = heads != names
    texts, labels = np.append(names, heads[has_comma]), np.append(labels, labels[has_comma])
    return listed_cells(texts.tolist(), Use.TITLE, labels, split=name_words)
