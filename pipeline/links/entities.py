"""What the link table stores about each entity: its title, types, labels and neighbours."""

from collections import Counter
from collections.abc import Iterable
from functools import reduce
from operator import or_

import numpy as np
import pyarrow as pa

from entitype.common.arrays import Integers, ranges, run_starts
from entitype.common.links.format import Family
from entitype.common.links.keys import label_keys
from entitype.common.links.table import Arrays
from entitype.pipeline.catalog import Catalog
from entitype.pipeline.catalog.facts import SEPARATOR
from entitype.pipeline.catalog.format import text_arrays
from entitype.pipeline.columns.strings import flattened
from entitype.pipeline.types.families import FAMILIES, KNOWN_FAMILIES, family

# Ids are ordered by a hash, so the lowest are an unbiased sample, and the same for all entities.
MOST_NEIGHBOURS = 64
_LINKS_AT_ONCE = 1 << 22


def by_entity(catalog: Catalog, start: int, end: int) -> Arrays:
    """Return the table's arrays for the entities from `start` to `end`, except Wikidata ids."""
    entities = np.arange(start, end)
    used, type_set = np.unique(catalog.type_set_of[entities], return_inverse=True)
    types = [catalog.type_sets[number] for number in used.tolist()]
    words = [list(dict.fromkeys(map(_word, own))) for own in types]
    owners, labels = flattened(
        [
            words[number] + joined.split(SEPARATOR) if joined else words[number]
            for number, joined in zip(type_set.tolist(), catalog.open_labels(entities), strict=True)
        ]
    )
    return {
        "in_links": catalog.all_in_links[entities],
        "families": np.array([reduce(or_, map(_family, own), 0) for own in types], "u1")[type_set],
        **text_arrays("title", pa.array(catalog.titles(entities), pa.large_string())),
        "labels": label_keys(labels),
        "labels_ends": np.bincount(owners, minlength=len(entities)).cumsum(),
        **_neighbours(catalog, start, end),
    }


def families_of_words(labels: Iterable[str]) -> dict[str, int]:
    """Map each type's last word to its families, such as `politician` to person."""
    found = Counter[str]()
    for label in (*FAMILIES, *labels):
        found[_word(label)] |= _family(label)
    return {word: bits for word, bits in sorted(found.items()) if bits}


def _word(label: str) -> str:
    return label.rstrip("/").rpartition("/")[2].replace("_", " ").lower()


def _family(label: str) -> int:
    name = family(label)
    other = Family.THING if name in KNOWN_FAMILIES else 0
    return int(Family.__members__.get(name.upper(), other))


def _neighbours(catalog: Catalog, start: int, end: int) -> Arrays:
    """Return a sample of the entities that each one links to or is linked from, and itself."""
    entities = np.arange(start, end)
    links, starts, sizes = catalog.out_links(entities)
    pairs = [entities.repeat(sizes) << 32 | links[ranges(starts, sizes)]]
    for first in range(0, len(links), _LINKS_AT_ONCE):
        targets = links[first : first + _LINKS_AT_ONCE]
        places = first + np.flatnonzero((targets >= start) & (targets < end))
        pairs.append(links[places].astype(np.int64) << 32 | catalog.sources_of(places))
    others = _distinct(pairs)
    others = others[others >> 32 != others & 0xFFFFFFFF]
    owners = others >> 32
    is_kept = np.arange(len(others)) - np.searchsorted(owners, owners) < MOST_NEIGHBOURS - 1
    kept = _distinct([others[is_kept], entities << 32 | entities])
    ends = np.bincount((kept >> 32) - start).cumsum()
    return {"neighbours": kept.astype(np.uint32), "neighbours_ends": ends}


def _distinct(parts: list[Integers]) -> Integers:
    ordered = np.sort(np.concatenate(parts))
    return ordered[run_starts(ordered)]
