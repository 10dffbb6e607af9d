"""The catalog look-ups that the finders need, for many names at once."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import xxhash
from numpy.typing import NDArray

from entitype.common.arrays import Integers, run_starts
from entitype.pipeline.catalog import Catalog
from entitype.pipeline.columns.strings import Columns, Flags, Strings, holds

_MAX_CANDIDATES = 8


@dataclass(frozen=True)
class EntityCandidates(Columns):
    """The candidate entities of some texts, commonest first for each text.

    `owners` index the texts. Of the `all_links` in the dump with that text, `links` lead to the
    entity.
    """

    owners: Integers
    entities: Integers
    links: Integers
    all_links: Integers
    is_title: Flags

    def firsts(self) -> Integers:
        return run_starts(self.owners)


class CatalogLookup:
    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog

    def resolve(self, titles: Iterable[bytes]) -> Integers:
        """Return the entity id of each normalised title, following redirects, or -1."""
        return self.catalog.resolve_keys(_keys(titles))

    def types(self, entities: Integers) -> Integers:
        return self.catalog.type_set_of[entities].astype(np.int64)

    def candidates(self, texts: Strings) -> EntityCandidates:
        keys = _keys(map(str.encode, texts.tolist()))
        owners, entities, links = self.catalog.candidates(keys, _MAX_CANDIDATES)
        all_links = np.bincount(owners, links).astype(np.int64)[owners]
        is_title = self.catalog.keys_of(entities) == keys[owners]
        return EntityCandidates(owners, entities, links, all_links, is_title)

    def mostly_lower_case(self, entities: Integers, among: Flags) -> Flags:
        """Whether most links to each entity have a lower-case text."""
        distinct, places = np.unique(entities[among], return_inverse=True)
        names = self.catalog.aliases(distinct, redirects=False)
        votes = np.where(holds(str.islower, names.texts), names.counts, -names.counts)
        found = among.copy()
        found[among] = np.bincount(names.owners, votes, len(distinct))[places] > 0
        return found


def _keys(texts: Iterable[bytes]) -> NDArray[np.uint64]:
    return np.fromiter(map(xxhash.xxh3_64_intdigest, texts), np.uint64)
