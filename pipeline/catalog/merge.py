"""Merging facts into a catalog, a range of keys at a time.

Memory holds the redirects, the entities' keys and one partition. The result depends on the
facts alone: not on how they were batched, nor on the number of partitions.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from entitype.common.arrays import find, run_starts
from entitype.common.partitions import Partitions
from entitype.pipeline.catalog.facts import (
    FACTS,
    MAX_NAME_LENGTH,
    THROUGH_REDIRECT,
    TYPE_SEPARATOR,
    Role,
)
from entitype.pipeline.catalog.redirects import Keys, Redirects
from entitype.pipeline.catalog.tables import TableWriter

MAX_ALIASES = 32
_MAX_PARTITIONS = 256  # each is an open file, three times over
_FACTS_PER_PARTITION = 200_000
_FACTS_PER_WRITE = 4000

_NAMES = pa.schema([("key", pa.uint64()), ("entity", pa.int64()), ("count", pa.int64())])
_LINKS = pa.schema([FACTS.field("key"), FACTS.field("targets")])


def partitions_for(facts: int) -> int:
    return min(1 + facts // _FACTS_PER_PARTITION, _MAX_PARTITIONS)


def merge_facts(
    read_facts: Callable[[list[str]], Iterable[pa.Table]],
    folder: Path,
    *,
    partitions: int = 1,
    scratch: Path | None = None,
) -> None:
    """Write a catalog into `folder`.

    `read_facts` is called twice, with the columns that are needed. They spill under `scratch`.
    """
    redirects = Redirects.gather(read_facts(Redirects.COLUMNS))
    tables = TableWriter(folder)
    type_sets = {"": 0}
    with (
        TemporaryDirectory(dir=scratch, prefix=".catalog-", suffix=".partial") as spill,
        closing(Partitions(Path(spill, "facts"), FACTS, partitions)) as facts,
        closing(Partitions(Path(spill, "names"), _NAMES, partitions)) as names,
        closing(Partitions(Path(spill, "links"), _LINKS, partitions)) as links,
    ):
        for rows in _joined(read_facts(FACTS.names), partitions * _FACTS_PER_WRITE):
            facts.add(_follow_redirects(rows, redirects))
            links.add(_having(rows, Role.ARTICLE).select(_LINKS.names))
        sizes = [_write_entities(rows, tables, type_sets, names) for rows in facts.drain()]
        for rows in names.drain():
            _write_names(rows, tables)
        keys = tables.read("keys")
        tables.append("redirect_keys", redirects.sources)
        tables.append("redirect_entities", find(keys, redirects.targets)[0])
        for rows, size in zip(links.drain(), sizes, strict=True):
            _write_links(rows, size, keys, redirects, tables)
    tables.finish(
        [joined.split(TYPE_SEPARATOR) if joined else [] for joined in type_sets],
        {
            "entities": len(keys),
            "typed_entities": int(np.count_nonzero(tables.read("type_set"))),
            "links": tables.lengths["link"],
            "repeated_articles": redirects.repeated_articles,
        },
    )


def _joined(batches: Iterable[pa.Table], rows: int) -> Iterator[pa.Table]:
    """Batches large enough that each partition's share is worth a write."""
    held, size = [FACTS.empty_table()], 0
    for batch in batches:
        held.append(batch)
        size += len(batch)
        if size >= rows:
            yield pa.concat_tables(held).combine_chunks()
            held, size = held[:1], 0
    yield pa.concat_tables(held).combine_chunks()


def _follow_redirects(rows: pa.Table, redirects: Redirects) -> pa.Table:
    """Move what is known of a redirect to its entity, of which its title becomes a name."""
    role, key, other, number = _columns(rows, "role", "key", "other", "number")
    followed, moved = redirects.follow(key)
    is_redirect = role == Role.REDIRECT
    # A redirect may name a part of its target (a song, to its band), so its types come last.
    number = number + THROUGH_REDIRECT * (moved & (role == Role.TYPES))
    other = np.where(is_redirect, key, other)
    no_targets = pa.nulls(len(rows), FACTS.field("targets").type)
    rows = pa.table([role, followed, rows["text"], other, number, no_targets], schema=FACTS)
    return rows.filter(np.where(moved, role != Role.TITLE, ~is_redirect & (role != Role.ARTICLE)))


def _write_entities(
    rows: pa.Table, tables: TableWriter, type_sets: dict[str, int], names: Partitions
) -> int:
    """Write all that goes by entity except its links, and return the number of entities."""
    first_id = tables.lengths["keys"]
    titles = _having(rows, Role.TITLE)
    keys, firsts = np.unique(titles["key"].to_numpy(), return_index=True)
    titles = titles.take(firsts)
    tables.append("keys", keys)
    tables.append_texts("title", titles["text"])

    disambiguation = np.isin(keys, _having(rows, Role.DISAMBIGUATION)["key"].to_numpy())
    tables.append("disambiguation", disambiguation)
    tables.append("type_set", _choose_types(_having(rows, Role.TYPES), keys, type_sets))

    entity, name, count = _write_aliases(_having(rows, Role.REDIRECT, Role.ANCHOR), keys, tables)
    names.add(pa.table([name, first_id + entity, count], schema=_NAMES))
    ids, short = first_id + np.arange(len(keys)), titles["other"].to_numpy()
    for name, entity in (keys, ids), (short[short != keys], ids[short != keys]):
        names.add(pa.table([name, entity, np.zeros_like(entity)], schema=_NAMES))
    return len(keys)


def _choose_types(rows: pa.Table, keys: Keys, type_sets: dict[str, int]) -> NDArray[np.uint32]:
    """Each entity's types come from its best-ranked source, and there from the first row."""
    key, rank = _columns(rows, "key", "number")
    order = np.lexsort((rank, key))
    winners = order[run_starts(key[order])]
    encoded = rows["text"].take(winners).combine_chunks().dictionary_encode()
    numbers = [type_sets.setdefault(text, len(type_sets)) for text in encoded.dictionary.tolist()]
    chosen = np.zeros(len(keys), np.uint32)
    chosen[np.searchsorted(keys, key[winners])] = np.array(numbers)[encoded.indices.to_numpy()]
    return chosen


def _write_aliases(rows: pa.Table, keys: Keys, tables: TableWriter) -> tuple[NDArray[Any], ...]:
    """Write each entity's commonest names, and return them all as (entity, name's key, count)."""
    role, key, name, count = _columns(rows, "role", "key", "other", "number")
    entity = find(keys, key)[0]
    tables.append("in_links", np.bincount(entity, count, len(keys)))

    order = np.lexsort((name, entity))
    order = order[pc.utf8_length(rows["text"]).to_numpy()[order] <= MAX_NAME_LENGTH]
    starts = run_starts(entity[order], name[order])
    count = np.add.reduceat(count[order], starts)
    is_redirect = np.logical_or.reduceat(role[order] == Role.REDIRECT, starts)
    row = order[starts]
    entity, name = entity[row], name[row]

    best = np.lexsort((-count, entity))
    best = best[name[best] != keys[entity[best]]]
    owners = entity[best]
    best = best[np.arange(len(best)) - np.searchsorted(owners, owners) < MAX_ALIASES]
    tables.append_runs("alias", np.bincount(entity[best], minlength=len(keys)))
    tables.append_texts("alias_text", rows["text"].take(row[best]))
    tables.append("alias_counts", count[best])
    tables.append("alias_is_redirect", is_redirect[best])
    return entity, name, count


def _write_names(rows: pa.Table, tables: TableWriter) -> None:
    key, entity, count = _columns(rows, "key", "entity", "count")
    order = np.lexsort((entity, key))
    starts = run_starts(key[order], entity[order])
    count = np.add.reduceat(count[order], starts)
    key, entity = key[order[starts]], entity[order[starts]]
    order = np.lexsort((-count, key))
    tables.append("name_keys", key[order])
    tables.append("name_entities", entity[order])
    tables.append("name_counts", count[order])


def _write_links(
    rows: pa.Table, entities: int, keys: Keys, redirects: Redirects, tables: TableWriter
) -> None:
    lists = rows["targets"].combine_chunks()
    sources = find(keys, rows["key"].to_numpy())[0] - tables.lengths["link_ends"]
    targets = find(keys, redirects.follow(lists.flatten().to_numpy())[0])[0]
    pairs = np.sort(np.repeat(sources, lists.value_lengths().to_numpy()) << 32 | targets)
    pairs = pairs[run_starts(pairs)]
    tables.append("link", pairs & 0xFFFFFFFF)
    tables.append_runs("link", np.bincount(pairs >> 32, minlength=entities))


def _having(rows: pa.Table, *roles: Role) -> pa.Table:
    return rows.filter(np.isin(rows["role"].to_numpy(), roles))


def _columns(rows: pa.Table, *names: str) -> list[NDArray[Any]]:
    return [rows[name].to_numpy() for name in names]
