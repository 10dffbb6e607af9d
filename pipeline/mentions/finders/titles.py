"""Names that mean one entity throughout the dump, though the article has no link near it."""

from collections.abc import Callable

import numpy as np

from entitype.common.arrays import Integers
from entitype.pipeline.catalog.qualifiers import unqualified
from entitype.pipeline.columns.hashing import Hashes, grouped, is_in, string_hashes
from entitype.pipeline.columns.strings import Flags, Strings, holds
from entitype.pipeline.mentions.batch import AnnotationBatch
from entitype.pipeline.mentions.catalog_lookup import EntityCandidates
from entitype.pipeline.mentions.context import Context
from entitype.pipeline.mentions.runs import CapitalisedRuns
from entitype.pipeline.mentions.sources import MentionSource
from entitype.pipeline.mentions.type_sets import UNTYPED
from entitype.pipeline.types.families import COMMON_FAMILIES, PERSON, PLACE

_LEAST_SHARE = 0.7
_FEWEST_LINKS = 3


def mark_titles(context: Context, batch: AnnotationBatch, runs: CapitalisedRuns) -> None:
    def are_sure(candidates: EntityCandidates) -> Flags:
        links, types = candidates.links, context.catalog_lookup.types(candidates.entities)
        # Every common word is also some album's title, so one word needs more evidence.
        as_title = (links > 0) | runs.has_space[candidates.owners] | context.types.are(types, PLACE)
        sure: Flags = np.where(candidates.is_title, as_title, links >= _FEWEST_LINKS)
        sure &= (types != UNTYPED) & (links >= _LEAST_SHARE * candidates.all_links)
        return sure

    mark_known(context, batch, runs, MentionSource.TITLE, are_sure)


def mark_known(
    context: Context,
    batch: AnnotationBatch,
    runs: CapitalisedRuns,
    source: MentionSource,
    fit: Callable[[EntityCandidates], Flags],
) -> None:
    """Label each run with its first candidate entity that `fit` accepts.

    Single words that may mean something else in this article, such as surnames, are skipped.
    """
    catalog_lookup, given_names = context.catalog_lookup, context.word_lists.given_names
    candidates = catalog_lookup.candidates(runs.texts)
    words = np.zeros(len(runs), bool)
    words[candidates.owners] = True
    words &= ~runs.has_space & ~runs.titled & (runs.ends - runs.starts > 1)
    words &= ~holds(given_names.__contains__, runs.texts, among=words)
    words &= ~batch.occur_in_lower_case(runs.texts, runs.articles, words)

    candidates = candidates[(words | runs.has_space)[candidates.owners]]
    candidates = candidates[fit(candidates)]
    candidates = candidates[candidates.firsts()]
    found, entities = runs[candidates.owners], candidates.entities
    types = catalog_lookup.types(entities)
    kept = (types != UNTYPED) & ~context.types.are(types, *COMMON_FAMILIES)
    kept &= ~found.titled | context.types.are(types, PERSON)
    kept &= ~catalog_lookup.mostly_lower_case(entities, kept & ~found.has_space)
    found, entities = found[kept], entities[kept]

    # Surnames are taken only from entities found before the article's first single-word run.
    first_words = batch.limits.copy()
    np.minimum.at(first_words, runs.articles[words], runs.starts[words])
    early = found.starts < first_words[found.articles]
    met = unqualified(catalog_lookup.catalog.titles(entities[early]))
    others = runs[runs.has_space & batch.may_start_with(runs.starts, context.given_names)]
    known = batch.referents
    tracked = np.flatnonzero(known.tracked)
    surnames = _surnames(
        context,
        np.concatenate([others.texts, known.names[tracked], met]),
        np.concatenate([others.articles, known.articles[tracked], found.articles[early]]),
    )
    kept = found.has_space | ~is_in(surnames, batch.hashes(found))
    found, entities = found[kept], entities[kept]

    referents = context.referents(batch, found.articles, entities)
    known = batch.referents[referents]
    kept = ~context.are_nationalities(found.texts, known.names, known.types)
    batch.mark(found.starts[kept], found.ends[kept], source, referents[kept])


def _surnames(context: Context, names: Strings, articles: Integers) -> Hashes:
    """Return a hash of (last word, article) for each name that is a person's."""
    given_names, could_be_person = (
        context.word_lists.given_names,
        context.name_forms.could_be_person,
    )
    given = [at for at, name in enumerate(names.tolist()) if name.partition(" ")[0] in given_names]
    parted = {at: names[at].split(" ") for at in given}
    people = [at for at, words in parted.items() if len(words) > 1 and could_be_person(words)]
    return grouped(string_hashes([parted[at][-1] for at in people]), articles[people])
