"""Questions to a finished catalog."""

from bisect import bisect_left
from collections.abc import Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from entitype.common.arrays import find
from entitype.pipeline.catalog.tables import ARRAYS, CATALOG, key_of, map_array
from entitype.pipeline.records import Entity

_CACHED_ANSWERS = 1 << 16


class Alias(NamedTuple):
    """Another name of an entity. `count` is the number of links to it that show this text."""

    text: str
    source: Literal["redirect", "anchor"]
    count: int  # type: ignore[assignment]


class Catalog:
    """Memory-mapped tables of entities. Every article, link target and typed title is one."""

    def __init__(self, folder: Path, manifest: dict[str, Any]) -> None:
        self.fingerprint: str = manifest["fingerprint"]
        self.type_sets = [tuple(types) for types in manifest["type_sets"]]
        self.labels = sorted({label for types in self.type_sets for label in types})
        self._arrays = {name: map_array(folder, name, manifest["lengths"][name]) for name in ARRAYS}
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
        """By entity id, whether it has a type."""
        return self._arrays["type_set"].astype(np.bool_)

    @property
    def all_in_links(self) -> NDArray[np.uint32]:
        """By entity id, what `in_links` gives."""
        return self._arrays["in_links"]

    @property
    def type_set_of(self) -> NDArray[np.uint32]:
        """By entity id, the place of its types in `type_sets`."""
        return self._arrays["type_set"]

    def titles(self, start: int, end: int) -> pa.Array:
        """Those of a range of entity ids."""
        return pa.array([self._text("title", entity) for entity in range(start, end)], pa.string())

    def resolve_keys(self, keys: NDArray[np.uint64]) -> NDArray[np.int64]:
        """As `resolve`, from the titles' keys to ids. An unknown title gets -1."""
        places, is_entity = find(self._arrays["keys"], keys)
        entities = np.where(is_entity, places, -1)
        places, is_redirect = find(self._arrays["redirect_keys"], keys)
        entities[is_redirect] = self._arrays["redirect_entities"][places[is_redirect]]
        return entities

    def out_links(self, entity_id: int) -> NDArray[np.int32]:
        """The sorted ids of the entities that this one's article links to."""
        return self._arrays["link"][self._run("link_ends", entity_id)]

    def _resolve(self, title: str) -> Entity | None:
        """The entity of a normalised title, with redirects followed."""
        key = key_of(title)
        if (place := self._find("keys", key)) is not None:
            return self.entity(place)
        if (place := self._find("redirect_keys", key)) is not None:
            return self.entity(self._views["redirect_entities"][place])
        return None

    def _entity(self, entity_id: int) -> Entity:
        types = self.type_sets[self._views["type_set"][entity_id]]
        return Entity(int(entity_id), self._text("title", entity_id), types)

    def aliases(self, entity_id: int) -> Sequence[Alias]:
        """An entity's commonest names other than its exact title, commonest first."""
        run = self._run("alias_ends", entity_id)
        is_redirect, counts = self._views["alias_is_redirect"], self._views["alias_counts"]
        return tuple(
            Alias(
                self._text("alias_text", i), "redirect" if is_redirect[i] else "anchor", counts[i]
            )
            for i in range(run.start, run.stop)
        )

    def named(self, text: str) -> Sequence[tuple[int, int]]:
        """The entities that a title or anchor text stands for, as (id, links with that text).

        The commonest comes first. A title also counts without its "(qualifier)".
        """
        key, keys = key_of(text), self._views["name_keys"]
        start = end = bisect_left(keys, key)
        while end < len(keys) and keys[end] == key:
            end += 1
        entities, counts = self._views["name_entities"], self._views["name_counts"]
        return tuple(zip(entities[start:end], counts[start:end], strict=True))

    def _find(self, name: str, key: int) -> int | None:
        keys = self._views[name]
        place = bisect_left(keys, key)
        return place if place < len(keys) and keys[place] == key else None

    def _run(self, name: str, index: int) -> slice:
        ends = self._views[name]
        return slice(ends[index - 1] if index else 0, ends[index])

    def _text(self, name: str, index: int) -> str:
        return str(self._views[name][self._run(f"{name}_ends", index)], "utf-8")
