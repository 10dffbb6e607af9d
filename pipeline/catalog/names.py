"""Titles, redirects and anchors as cells of the name table, each with its entity's surest type."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from entitype.common.names.cells import UNTYPED, Use
from entitype.common.names.counting import listed_cells
from entitype.common.names.keys import NAMES_AT_ONCE
from entitype.pipeline.catalog.facts import Role
from entitype.pipeline.catalog.lookup import Catalog

_QUALIFIED = r"^(.+?) ?[(（][^()（）]*[)）]$"


class CatalogNames:
    def __init__(self, catalog: Catalog, labels: Sequence[str]) -> None:
        self._catalog, numbers = catalog, {label: number for number, label in enumerate(labels)}
        self._label_of = np.array(
            [numbers[one[0]] if one else UNTYPED for one in catalog.type_sets]
        )

    def titles(self, part: int, parts: int) -> Iterator[pa.Table]:
        """One of so many equal parts of the entities."""
        start, end = (len(self._catalog) * edge // parts for edge in (part, part + 1))
        for first, last in pairwise([*range(start, end, NAMES_AT_ONCE), end]):
            labels = self._label_of[self._catalog.type_set_of[first:last]]
            yield from _title_cells(self._catalog.titles(first, last), labels)

    def redirects_and_anchors(self, facts: pa.Table) -> Iterator[pa.Table]:
        """From the facts themselves, since the catalog keeps only an entity's commonest names."""
        roles = facts["role"].to_numpy()
        redirects, anchors = (facts.filter(roles == role) for role in (Role.REDIRECT, Role.ANCHOR))
        yield from _title_cells(redirects["text"], self._labels(redirects))
        texts, counts = anchors["text"].to_pylist(), anchors["number"].to_numpy()
        yield from listed_cells(texts, Use.ANCHOR, self._labels(anchors), counts)

    def _labels(self, facts: pa.Table) -> NDArray[np.int64]:
        entities = self._catalog.resolve_keys(facts["key"].to_numpy())
        return np.where(entities < 0, UNTYPED, self._label_of[self._catalog.type_set_of[entities]])


def _title_cells(titles: pa.Array, labels: NDArray[np.int64]) -> Iterator[pa.Table]:
    """`Paris, Texas (film)` counts as `Paris, Texas` and as `Paris`."""
    names = pc.replace_substring_regex(titles, _QUALIFIED, r"\1")
    yield from listed_cells(names.to_pylist(), Use.TITLE, labels)
    has_comma = pc.match_substring(names, ", ").to_numpy(zero_copy_only=False)
    heads = [name.partition(", ")[0] for name in names.filter(has_comma).to_pylist()]
    yield from listed_cells(heads, Use.TITLE, labels[has_comma])
