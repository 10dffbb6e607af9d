"""Entities two links away: those that the article's own links link to."""

import numpy as np
from numpy.typing import NDArray

from entitype.common.arrays import Integers, ranges
from entitype.pipeline.catalog.qualifiers import unqualified
from entitype.pipeline.columns.hashing import GROUP_STEP, HashTable, Slots, grouped, slot_of
from entitype.pipeline.columns.strings import Flags
from entitype.pipeline.kernels import kernel
from entitype.pipeline.mentions.batch import AnnotationBatch
from entitype.pipeline.mentions.catalog_lookup import EntityCandidates
from entitype.pipeline.mentions.context import Context
from entitype.pipeline.mentions.finders.titles import mark_known
from entitype.pipeline.mentions.names import EntityNames
from entitype.pipeline.mentions.referents import NO_ENTITY, Referents
from entitype.pipeline.mentions.runs import CapitalisedRuns
from entitype.pipeline.mentions.sources import MentionSource
from entitype.pipeline.mentions.type_sets import UNTYPED
from entitype.pipeline.types.families import COMMON_FAMILIES

_MOST_FOLLOWED = 5000
_MOST_SEARCHED = 1000
_LEAST_SHARE = 0.3


def mark_neighbours(context: Context, batch: AnnotationBatch, runs: CapitalisedRuns) -> None:
    """Label the runs that name a neighbour.

    An article has thousands of neighbours and few unlabelled names, so this starts from the names.
    """

    def are_neighbours(candidates: EntityCandidates) -> Flags:
        asked = HashTable(4 * len(candidates))
        numbers, _ = asked.add(grouped(candidates.entities, runs.articles[candidates.owners]))
        articles, entities = _followed(batch)
        reached = np.zeros(asked.size + 1, bool)
        _reach(asked.slots, articles, *context.catalog_lookup.catalog.out_links(entities), reached)
        return reached[numbers + 1] & (candidates.links >= _LEAST_SHARE * candidates.all_links)

    mark_known(context, batch, runs, MentionSource.NEIGHBOUR, are_neighbours)


def add_neighbours(context: Context, batch: AnnotationBatch, names: EntityNames) -> None:
    """Propose the neighbours' titles as names, in scripts that have no capitalised runs."""
    if not batch.caseless.any():
        return
    catalog_lookup, (articles, followed) = context.catalog_lookup, _followed(batch)
    owners, found = [], []
    for article in np.flatnonzero(batch.caseless):
        links, starts, sizes = catalog_lookup.catalog.out_links(followed[articles == article])
        reached, paths = np.unique(links[ranges(starts, sizes)], return_counts=True)
        ids = reached[np.argsort(-paths, kind="stable")[:_MOST_SEARCHED]].astype(np.int64)
        types = catalog_lookup.types(ids)
        ids = ids[(types != UNTYPED) & ~context.types.are(types, *COMMON_FAMILIES)]
        held = batch.may_contain(
            unqualified(catalog_lookup.catalog.titles(ids)), np.full(len(ids), article)
        )
        found.append(ids[held])
        owners.append(np.full(held.sum(), article))
    entities, articles = np.concatenate(found), np.concatenate(owners)
    titles, types = catalog_lookup.catalog.titles(entities), catalog_lookup.types(entities)
    new = Referents.of(
        types, articles=articles, names=unqualified(titles), titles=titles, entities=entities
    )
    names.add(new.names, batch.add(new), MentionSource.NEIGHBOUR, only_if_new=True)


def _followed(batch: AnnotationBatch) -> tuple[Integers, Integers]:
    """Return the pairs of an article and a mentioned entity whose links are to be followed."""
    known = batch.referents
    rows = np.flatnonzero(known.tracked & (known.entities != NO_ENTITY) & ~known.primary)
    rows = rows[np.argsort(known.articles[rows], kind="stable")]
    articles = known.articles[rows]
    kept = np.arange(len(rows)) - np.searchsorted(articles, articles) < _MOST_FOLLOWED
    return articles[kept], known.entities[rows[kept]]


@kernel
def _reach(
    slots: Slots,
    articles: Integers,
    links: NDArray[np.int32],
    starts: Integers,
    sizes: Integers,
    reached: Flags,
) -> None:
    """Flag the (entity, article) pairs of the hash table `slots` that the `links` lead to.

    Each article has its slice of `links`. `reached` is indexed by a pair's number plus one.
    """
    for run in range(len(starts)):
        for at in range(starts[run], starts[run] + sizes[run]):
            reached[slots[slot_of(slots, links[at] + articles[run] * GROUP_STEP), 1]] = True
