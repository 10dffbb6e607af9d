"""Lists the linker's candidates from titles, redirects and anchors, and sums them by name."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike

from entitype.common.arrays import Integers, run_starts
from entitype.common.links.format import NameKind
from entitype.common.links.keys import link_keys, spellings_of
from entitype.common.links.table import Arrays, priors
from entitype.pipeline.catalog import Catalog
from entitype.pipeline.catalog.facts import Role
from entitype.pipeline.catalog.qualifiers import before_commas, unqualified
from entitype.pipeline.columns.strings import Strings

_TYPES = {"key": "u8", "entity": "i4", "spelling": "u2", "kind": "u1", "count": "u4"}
CANDIDATES = pa.schema((name, pa.from_numpy_dtype(np.dtype(one))) for name, one in _TYPES.items())


def of_titles(titles: Strings, entities: Integers) -> Iterator[pa.Table]:
    """Yield titles as candidates. `Paris, Texas (film)` also gives `Paris, Texas` and `Paris`."""
    yield _rows(titles, entities, NameKind.TITLE)
    for shorten in (unqualified, before_commas):
        differs = (shorter := shorten(titles)) != titles
        yield _rows(shorter[differs], entities[differs], NameKind.SHORT_TITLE)
        titles = shorter


def of_facts(facts: pa.Table, catalog: Catalog) -> Iterator[pa.Table]:
    """Yield redirects and anchors as candidates. The catalog lacks the texts of the rarer ones."""
    facts = facts.filter(np.isin(facts["role"].to_numpy(), (Role.REDIRECT, Role.ANCHOR)))
    role, key, text, count = (facts[name].to_numpy() for name in ("role", "key", "text", "number"))
    entities = catalog.resolve_keys(key)
    redirects, anchors = ((role == one) & (entities >= 0) for one in (Role.REDIRECT, Role.ANCHOR))
    yield from of_titles(text[redirects], entities[redirects])
    yield _rows(text[anchors], entities[anchors], NameKind.ANCHOR, count[anchors])


def by_name(rows: pa.Table, catalog: Catalog) -> Arrays:
    """Sum one range's rows into the table's arrays of names, without disambiguation pages."""
    rows = rows.filter(~catalog.is_disambiguation[rows["entity"].to_numpy()])
    key, entity, spelling, kind, count = (column.to_numpy() for column in rows.columns)
    keys, name = np.unique(key, return_inverse=True)
    pairs, pair = np.unique(name << 32 | entity, return_inverse=True)
    order = np.argsort(pair << 16 | spelling)
    starts = run_starts(pair[order], spelling[order])
    kind, count = np.maximum.reduceat(kind[order], starts), np.add.reduceat(count[order], starts)
    name, entity, spelling, pair = (one[order[starts]] for one in (name, entity, spelling, pair))

    weights = np.bincount(pair, priors(kind, count, catalog.all_in_links[entity]), len(pairs))
    best = np.lexsort((-weights[pair], name))
    return {
        "keys": keys,
        "candidates_ends": np.bincount(name).cumsum(),
        "candidates": entity[best],
        "spellings": spelling[best],
        "kinds": kind[best],
        "counts": count[best],
    }


def _rows(names: Strings, entities: Integers, kind: NameKind, counts: ArrayLike = 0) -> pa.Table:
    texts = names.tolist()
    columns = link_keys(texts), entities, spellings_of(texts), kind, counts
    typed = zip(columns, _TYPES.values(), strict=True)
    return pa.table([np.broadcast_to(c, len(texts)).astype(t) for c, t in typed], schema=CANDIDATES)
