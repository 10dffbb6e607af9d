"""Look-ups in a finished catalog."""

from bisect import bisect_left
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from entitype.common.arrays import Integers, find, ranges
from entitype.pipeline.catalog.format import ARRAYS, CATALOG, SINCE_VERSION_2, key_of, map_array
from entitype.pipeline.columns.strings import Strings
from entitype.pipeline.records import CatalogEntity

_CACHED_ANSWERS = 1 << 14


class Aliases(NamedTuple):
    """Other names of some entities.

    `owners` index the entities that were asked for, and `counts` say how many links show each text.
    """

    owners: Integers
    texts: Strings
    counts: Integers


class Catalog:
    """Memory-mapped tables of entities. Every article, link target and typed title is one."""

    def __init__(self, folder: Path, manifest: dict[str, Any]) -> None:
        self.fingerprint: str = manifest["fingerprint"]
        self.type_sets = [tuple(types) for types in manifest["type_sets"]]
        self.labels = sorted({label for types in self.type_sets for label in types})
        lengths = manifest["lengths"]
        self._arrays = {name: map_array(folder, name, lengths[name]) for name in lengths}
        if manifest["format_version"] == 1:
            ends, texts = SINCE_VERSION_2
            self._arrays[ends] = np.zeros(lengths["keys"], ARRAYS[ends])
            self._arrays[texts] = np.zeros(0, ARRAYS[texts])
        # A memory view reads one number several times faster than an array does.
        self._views = {name: array.data for name, array in self._arrays.items()}
        self.resolve = lru_cache(_CACHED_ANSWERS)(self._resolve)
        self.entity = lru_cache(_CACHED_ANSWERS)(self._entity)

    @classmethod
    def open(cls, folder: Path) -> "Catalog":
        return cls(folder, CATALOG.read(folder))

    def __len__(self) -> int:
        return len(self._views["keys"])

    @cached_property
    def typed(self) -> NDArray[np.bool_]:
        """Whether each entity has a type, indexed by entity id."""
        return self._arrays["type_set"].astype(np.bool_)

    @property
    def all_in_links(self) -> NDArray[np.uint32]:
        """The number of links to each entity, indexed by entity id."""
        return self._arrays["in_links"]

    @property
    def type_set_of(self) -> NDArray[np.uint32]:
        """The index of each entity's types in `type_sets`, indexed by entity id."""
        return self._arrays["type_set"]

    @property
    def is_disambiguation(self) -> NDArray[np.bool_]:
        """Whether each entity is a disambiguation page, indexed by entity id."""
        return self._arrays["disambiguation"].view(np.bool_)

    def titles(self, entities: Integers) -> Strings:
        return self._texts("title", entities)

    def open_labels(self, entities: Integers) -> Strings:
        """Return each entity's open labels, joined by tabs, the most reliable first."""
        return self._texts("open_labels", entities)

    def has_open_labels(self, entities: Integers) -> NDArray[np.bool_]:
        return self._runs("open_labels_ends", entities)[1] > 0

    def keys_of(self, entities: Integers) -> NDArray[np.uint64]:
        """Return the keys of the entities' titles."""
        return self._arrays["keys"][entities]

    def aliases(self, entities: Integers, *, redirects: bool) -> Aliases:
        """Return each entity's commonest redirects, or its commonest anchors, in that order."""
        starts, sizes = self._runs("alias_ends", entities)
        owners, places = np.arange(len(entities)).repeat(sizes), ranges(starts, sizes)
        wanted = self._arrays["alias_is_redirect"][places] == redirects
        texts = self._texts("alias_text", places[wanted])
        return Aliases(
            owners[wanted], texts, self._arrays["alias_counts"][places[wanted]].astype(int)
        )

    def candidates(
        self, keys: NDArray[np.uint64], most: int
    ) -> tuple[Integers, Integers, Integers]:
        """Return the entities that titles or anchor texts can refer to.

        The arrays hold an index into `keys`, an entity, and the number of links with that text to
        it. A key gets at most `most` entities, commonest first. A title also matches without its
        "(qualifier)".
        """
        known = self._arrays["name_keys"]
        starts, is_known = find(known, keys)
        sizes, going = is_known.astype(np.int64), np.flatnonzero(is_known)
        for size in range(1, most):
            going = going[starts[going] + size < len(known)]
            going = going[known[starts[going] + size] == keys[going]]
            sizes[going] += 1
        places = ranges(starts, sizes)
        entities, links = (self._arrays[name][places] for name in ("name_entities", "name_counts"))
        return np.arange(len(keys)).repeat(sizes), entities.astype(int), links.astype(int)

    def out_links(self, entities: Integers) -> tuple[NDArray[np.int32], Integers, Integers]:
        """Return all links' targets, and the start and size of each entity's slice of them."""
        return self._arrays["link"], *self._runs("link_ends", entities)

    def sources_of(self, links: Integers) -> Integers:
        """Return the source article of each link, given its index among all links."""
        return np.searchsorted(self._arrays["link_ends"], links.astype(np.uint32), "right")

    def resolve_keys(self, keys: NDArray[np.uint64]) -> NDArray[np.int64]:
        """Return the entity id of each title's key, following redirects, or -1 if unknown."""
        places, is_entity = find(self._arrays["keys"], keys)
        entities = np.where(is_entity, places, -1)
        places, is_redirect = find(self._arrays["redirect_keys"], keys)
        entities[is_redirect] = self._arrays["redirect_entities"][places[is_redirect]]
        return entities

    def _resolve(self, title: str) -> CatalogEntity | None:
        """The entity of a normalised title, with redirects followed."""
        key = key_of(title)
        if (place := self._find("keys", key)) is not None:
            return self.entity(place)
        if (place := self._find("redirect_keys", key)) is not None:
            return self.entity(self._views["redirect_entities"][place])
        return None

    def _entity(self, entity_id: int) -> CatalogEntity:
        types = self.type_sets[self._views["type_set"][entity_id]]
        ends = self._views["title_ends"]
        title = self._views["title"][ends[entity_id - 1] if entity_id else 0 : ends[entity_id]]
        return CatalogEntity(int(entity_id), str(title, "utf-8"), types)

    def _find(self, name: str, key: int) -> int | None:
        keys = self._views[name]
        place = bisect_left(keys, key)
        return place if place < len(keys) and keys[place] == key else None

    def _runs(self, name: str, indices: Integers) -> tuple[Integers, Integers]:
        """Return the start and size of each item's slice, from the `_ends` array `name`."""
        ends = self._arrays[name]
        starts = np.where(indices > 0, ends[indices - 1], 0).astype(np.int64)
        return starts, ends[indices] - starts

    def _texts(self, name: str, indices: Integers) -> Strings:
        starts, sizes = self._runs(f"{name}_ends", indices)
        offsets = np.append(0, np.cumsum(sizes)).astype(np.int32)
        content = self._arrays[name][ranges(starts, sizes)]
        texts = pa.StringArray.from_buffers(len(sizes), *map(pa.py_buffer, (offsets, content)))
        return np.asarray(texts)
