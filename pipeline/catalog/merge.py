"""Merges facts into a catalog, in ranges of keys that can be processed in parallel.

Facts go to the range of their entity, which `merge_entities` reads. The names that it finds go to
the range of their own key, which `merge_names` reads. `join_ranges` concatenates the arrays. The
result depends only on the facts: not on how they were batched, nor on the number of ranges.
"""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from entitype.common.arrays import Integers, find, run_starts
from entitype.pipeline.catalog.facts import (
    FACTS,
    MAX_NAME_LENGTH,
    MOST_OPEN_LABELS,
    SEPARATOR,
    THROUGH_REDIRECT,
    Role,
)
from entitype.pipeline.catalog.format import CatalogWriter, text_arrays
from entitype.pipeline.catalog.redirects import Keys, Redirects

MAX_ALIASES = 32
NAMES = pa.schema([("key", pa.uint64()), ("entity", pa.int64()), ("count", pa.int64())])
_LOW_HALF = 0xFFFFFFFF

Arrays = dict[str, NDArray[Any]]


class Entities(NamedTuple):
    """The entities of one range. Entity ids and type sets are numbered within the range."""

    arrays: Arrays
    type_sets: list[str]
    names: pa.Table
    links: Arrays


def follow_redirects(rows: pa.Table, redirects: Redirects) -> pa.Table:
    """Move each redirect's facts to its target entity, and make its title an alias of that."""
    role, key, other, number = _columns(rows, "role", "key", "other", "number")
    followed, moved = redirects.follow(key)
    is_redirect = role == Role.REDIRECT
    # A redirect may name a part of its target (a song, to its band), so its types come last.
    number = number + THROUGH_REDIRECT * (moved & np.isin(role, (Role.TYPES, Role.OPEN_LABELS)))
    other = np.where(is_redirect, key, other)
    lists = rows["targets"].combine_chunks()
    edges = np.append(0, lists.value_lengths().fill_null(0).to_numpy().cumsum())
    targets = pa.ListArray.from_arrays(edges, redirects.follow(lists.flatten().to_numpy())[0])
    rows = pa.table([role, followed, rows["text"], other, number, targets], schema=FACTS)
    return rows.filter(np.where(moved, role != Role.TITLE, ~is_redirect))


def merge_entities(rows: pa.Table) -> Entities:
    """Merge all the facts of one range, whose redirects have been followed, into entities."""
    role, key, other, number = _columns(rows, "role", "key", "other", "number")
    keys, entity = np.unique(key, return_inverse=True)
    texts, ids = rows["text"].combine_chunks(), np.arange(len(keys))

    titled, titles = np.flatnonzero(role == Role.TITLE), np.zeros_like(ids)
    titles[entity[titled]] = titled
    disambiguation = np.zeros(len(keys), bool)
    disambiguation[entity[role == Role.DISAMBIGUATION]] = True

    # Each entity's types come from its best-ranked source, and there from the first row.
    typed = _sorted(np.flatnonzero(role == Role.TYPES), entity, number)
    typed = typed[run_starts(entity[typed])]
    type_sets, type_set = texts.take(typed).dictionary_encode(), np.zeros_like(ids)
    type_set[entity[typed]] = 1 + type_sets.indices.to_numpy()

    named = np.flatnonzero((role == Role.REDIRECT) | (role == Role.ANCHOR))
    in_links = np.bincount(entity[named], number[named], len(keys))
    named = named[pc.utf8_length(texts).to_numpy()[named] <= MAX_NAME_LENGTH]
    named = _sorted(named[np.argsort(other[named])], entity)
    starts = run_starts(entity[named], other[named])
    count = np.add.reduceat(number[named], starts)
    is_redirect = np.logical_or.reduceat(role[named] == Role.REDIRECT, starts)
    named = named[starts]
    best = _commonest(np.flatnonzero(other[named] != key[named]), entity[named], count)
    owners = entity[named[best]]
    best = best[np.arange(len(best)) - np.searchsorted(owners, owners) < MAX_ALIASES]

    labelled = np.flatnonzero(role == Role.OPEN_LABELS)
    arrays = {
        "keys": keys,
        **text_arrays("title", texts.take(titles)),
        "disambiguation": disambiguation,
        "type_set": type_set,
        "in_links": in_links,
        **_open_labels(texts, _sorted(labelled, entity, number), entity, number, len(keys)),
        "alias_ends": np.bincount(entity[named[best]], minlength=len(keys)).cumsum(),
        **text_arrays("alias_text", texts.take(named[best])),
        "alias_counts": count[best],
        "alias_is_redirect": is_redirect[best],
    }
    qualified = titles[other[titles] != keys]
    names = [
        np.concatenate([other[named], keys, other[qualified]]),
        np.concatenate([entity[named], ids, entity[qualified]]),
        np.pad(count, (0, len(keys) + len(qualified))),
    ]
    lists = rows["targets"].combine_chunks()
    links = {
        "sources": entity.repeat(lists.value_lengths().to_numpy()).astype(np.int32),
        "targets": lists.flatten().to_numpy(),
    }
    return Entities(arrays, type_sets.dictionary.tolist(), pa.table(names, schema=NAMES), links)


def _open_labels(
    texts: pa.Array, rows: Integers, entity: Integers, rank: Integers, size: int
) -> Arrays:
    """Join each entity's open labels from all its sources, in order of rank.

    The labels of a redirect are used only if the entity has no others.
    """
    starts = run_starts(entity[rows])
    joined = texts.take(rows[starts]).to_pylist()
    later = np.delete(np.arange(len(rows)), starts)
    later = later[rank[rows[later]] < THROUGH_REDIRECT]
    owners = np.searchsorted(starts, later) - 1
    for owner, more in zip(owners.tolist(), texts.take(rows[later]).to_pylist(), strict=True):
        labels = dict.fromkeys([*joined[owner].split(SEPARATOR), *more.split(SEPARATOR)])
        joined[owner] = SEPARATOR.join(list(labels)[:MOST_OPEN_LABELS])
    places = np.zeros(size, np.int64)
    places[entity[rows[starts]]] = 1 + np.arange(len(starts))
    return text_arrays("open_labels", pa.array(["", *joined], pa.large_string()).take(places))


def merge_names(parts: Sequence[pa.Table], sizes: Sequence[int]) -> Arrays:
    """Build the index from names to entities, for one range of name keys.

    `parts` has a table of names from each range of entities, and `sizes` its count of entities.
    """
    key, entity, count = _columns(pa.concat_tables(parts), *NAMES.names)
    entity = entity + np.repeat(np.cumsum(sizes) - sizes, list(map(len, parts)))
    keys, name = np.unique(key, return_inverse=True)
    order = np.argsort(name << 32 | entity)
    starts = run_starts(name[order], entity[order])
    count, pairs = np.add.reduceat(count[order], starts), order[starts]
    best = _commonest(np.arange(len(pairs)), name[pairs], count)
    return {
        "name_keys": keys[name[pairs[best]]],
        "name_entities": entity[pairs[best]],
        "name_counts": count[best],
    }


def number_links(links: Mapping[str, NDArray[Any]], size: int, keys: Keys) -> Arrays:
    """Turn the link targets of a range of `size` entities into ids, by the sorted `keys`."""
    pairs = np.sort(links["sources"].astype(np.int64) << 32 | find(keys, links["targets"])[0])
    pairs = pairs[run_starts(pairs)]
    ends = np.bincount(pairs >> 32, minlength=size).cumsum()
    return {"link": pairs & _LOW_HALF, "link_ends": ends}


def join_ranges(
    parts: Iterable[tuple[Arrays, Sequence[str]]], redirects: Redirects, folder: Path
) -> None:
    """Write a catalog into `folder`. Each part is one range's arrays and type sets."""
    tables, type_sets = CatalogWriter(folder), {"": 0}
    for arrays, own_sets in parts:
        numbers = [type_sets.setdefault(text, len(type_sets)) for text in ("", *own_sets)]
        tables.append(arrays | {"type_set": np.array(numbers)[arrays["type_set"]]})
    keys = tables.read("keys")
    entities = find(keys, redirects.targets)[0]
    tables.append({"redirect_keys": redirects.sources, "redirect_entities": entities})
    labels_ends = tables.read("open_labels_ends")
    tables.finish(
        [joined.split(SEPARATOR) if joined else [] for joined in type_sets],
        {
            "entities": len(keys),
            "typed_entities": int(np.count_nonzero(tables.read("type_set"))),
            "labelled_entities": int(np.count_nonzero(np.diff(labels_ends, prepend=0))),
            "links": tables.lengths["link"],
            "repeated_articles": redirects.repeated_articles,
        },
    )


def _commonest(places: Integers, groups: Integers, counts: Integers) -> Integers:
    return _sorted(places, groups, counts.max(initial=0) - counts)


def _sorted(places: Integers, *columns: Integers) -> Integers:
    """Sort indices stably by columns of 31-bit numbers. This is far faster than `lexsort`."""
    for column in reversed(columns):
        places = places[np.sort(column[places] << 32 | np.arange(len(places))) & _LOW_HALF]
    return places


def _columns(rows: pa.Table, *names: str) -> list[NDArray[Any]]:
    return [rows[name].to_numpy() for name in names]
