"""Decides which lower-case phrases are terms, such as `ephedrine` or `dynamic programming`.

The catalog gives candidates. Once their document frequency is known, those stay that are rare or
often linked, which `water` and `city` are not.
"""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from entitype.common.arrays import Integers, run_starts
from entitype.pipeline.catalog import Catalog
from entitype.pipeline.catalog.format import keys_of
from entitype.pipeline.catalog.qualifiers import unqualified
from entitype.pipeline.columns.strings import (
    Columns,
    Flags,
    Strings,
    containing,
    holds,
    strings,
)
from entitype.pipeline.mentions.catalog_lookup import CatalogLookup
from entitype.pipeline.mentions.term_index import can_be_term
from entitype.pipeline.mentions.type_sets import UNTYPED, TypeSets
from entitype.pipeline.open_labels.parsers import phrase_parser
from entitype.pipeline.types.families import COMMON_FAMILIES, NAMED_FAMILIES
from entitype.pipeline.types.head_nouns import plural

_JOB_TITLE = "title"
_LOWER_CASE_SHARE = 1 / 3  # of the links to an entity, for it to be a common noun
_FEWEST_PIPED_LINKS = 2
_LEAST_SHARE = 0.6  # of the links with a text, for that to mean one entity
_LINKED_SHARE = 0.15  # links per article that has a term, for it to count as often linked
_RARE_SHARE, _RARE_ARTICLES = 1 / 2000, 3


@dataclass(frozen=True)
class TermCandidates(Columns):
    """`links` is the number of links that show the text, or its plural."""

    texts: Strings
    entities: Integers
    links: Integers


class TermFinder:
    def __init__(self, catalog: Catalog, language: str) -> None:
        self._catalog, self._types = catalog, TypeSets(catalog)
        self._phrases = phrase_parser(language)

    def plurals(self, texts: Strings) -> Strings:
        return strings(plural(text, self._phrases.plurals) for text in texts.tolist())

    def candidates(self, entities: Integers) -> TermCandidates:
        """Return the titles and anchors of those entities that are common nouns."""
        catalog = self._catalog
        if self._phrases.capitalises_nouns:  # what is in lower case there is a verb or adjective
            entities = entities[:0]
        titles = catalog.titles(entities)
        is_phrase = holds(_is_phrase, titles)
        known = catalog.typed[entities] | catalog.has_open_labels(entities)
        known |= holds(self._phrases.of_term, titles, among=is_phrase & ~known)
        known &= ~self._types.are(catalog.type_set_of[entities].astype(np.int64), _JOB_TITLE)
        entities, titles, is_phrase = entities[known], titles[known], is_phrase[known]

        found = self._anchors(entities, titles) + self._titles(entities, titles, is_phrase)
        return self._usable(found)

    def listed(self, texts: Strings, keys: NDArray[np.uint64]) -> TermCandidates:
        """Return the candidates that a type table has in lower case, given their titles' keys."""
        entities = self._catalog.resolve_keys(keys)
        return self._usable(TermCandidates(texts, entities, np.zeros_like(entities))[entities >= 0])

    def _usable(self, found: TermCandidates) -> TermCandidates:
        """Drop the words for types, and the texts that mostly link to another entity."""
        found = found[holds(can_be_term, found.texts)]
        found = found[~holds(self._phrases.names_a_type, found.texts)]
        candidates = CatalogLookup(self._catalog).candidates(found.texts)
        candidates = candidates[candidates.entities == found.entities[candidates.owners]]
        unclear = np.zeros(len(found), bool)
        unclear[candidates.owners] = candidates.links < _LEAST_SHARE * candidates.all_links
        return found[~unclear]

    def _anchors(self, entities: Integers, titles: Strings) -> TermCandidates:
        """Return the lower-case anchors that are a title or a redirect, or a repeated phrase.

        Single words behind a pipe are mostly not names of the target: `[[Election|elected]]`.
        """
        catalog = self._catalog
        anchors = catalog.aliases(entities, redirects=False)
        lower = holds(str.islower, anchors.texts)
        owners, texts, counts = anchors.owners[lower], anchors.texts[lower], anchors.counts[lower]
        shares = np.bincount(owners, counts)[owners] / catalog.all_in_links[entities[owners]]
        common = shares >= _LOWER_CASE_SHARE
        owners, texts, counts = owners[common], texts[common], counts[common]

        names = strings(map(str.lower, unqualified(titles[owners]).tolist()))
        is_title = (texts == names) | (texts == self.plurals(names))
        capitalised = pa.array([text[0].upper() + text[1:] for text in texts], pa.string())
        fits = is_title | (catalog.resolve_keys(keys_of(capitalised)) == entities[owners])
        fits |= containing(texts, " ") & (counts >= _FEWEST_PIPED_LINKS)
        return TermCandidates(np.where(is_title, names, texts), entities[owners], counts)[fits]

    def _titles(self, entities: Integers, titles: Strings, is_phrase: Flags) -> TermCandidates:
        """Return titles in lower case. A single word needs a common noun's type, or none at all."""
        types = self._catalog.type_set_of[entities].astype(np.int64)
        may_be_common = (types == UNTYPED) | self._types.are(types, *COMMON_FAMILIES)
        fits = holds(_is_word, titles, among=may_be_common)
        fits |= is_phrase & ~self._types.are(types, *NAMED_FAMILIES)
        texts = strings(map(str.lower, titles[fits].tolist()))
        return TermCandidates(texts, entities[fits], np.zeros(len(texts), np.int64))


def distinct(keys: Integers, entities: Integers, links: Integers) -> tuple[Integers, Integers]:
    """Return each key's most linked candidate, and the total links of its candidates."""
    order = np.lexsort((entities, -links, keys))
    starts = run_starts(keys[order])
    return order[starts], np.add.reduceat(links[order], starts)


def are_terms(links: Integers, frequencies: Integers, articles: int) -> Flags:
    """Whether each candidate is a term, given how many of the `articles` have it in lower case."""
    is_rare = frequencies <= max(_RARE_ARTICLES, _RARE_SHARE * articles)
    return (frequencies > 0) & (is_rare | (links >= _LINKED_SHARE * frequencies))


def _is_phrase(title: str) -> bool:
    return title[1:].islower() and " " in title and not title.endswith(")")


def _is_word(title: str) -> bool:
    return title[1:].islower() and " " not in title
