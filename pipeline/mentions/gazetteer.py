"""Finds the catalog's names in plain documents, which have no links.

Names are matched by their keys, in many articles at once, at 20 bytes of memory per name. Keys
ignore case and punctuation, so each match is then compared with the name as it was listed.
"""

from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from entitype.common.names.index import KeyGroups
from entitype.common.names.keys import NAMES_AT_ONCE, word_end
from entitype.common.names.matching import find_phrases
from entitype.common.names.spelling import signs_around, split_qualifier
from entitype.pipeline.catalog import Catalog
from entitype.pipeline.catalog.qualifiers import unqualified
from entitype.pipeline.columns.name_keys import name_words
from entitype.pipeline.columns.records import Articles
from entitype.pipeline.records import CatalogEntity


class GazetteerMatch(NamedTuple):
    """Offsets count the characters of the articles' text."""

    start: int
    end: int
    entity: CatalogEntity


class _Sense(NamedTuple):
    """The entity that some words name if this punctuation surrounds them: `.NET`, `C++`."""

    before: str
    after: str
    entity: CatalogEntity


class Gazetteer:
    def __init__(self, catalog: Catalog, *, any_case: bool) -> None:
        self._catalog, self._any_case = catalog, any_case
        parts, entities = [np.zeros(0, np.uint64)], [np.zeros(0, np.int32)]
        for first, last in pairwise([*range(0, len(catalog), NAMES_AT_ONCE), len(catalog)]):
            words = name_words(unqualified(catalog.titles(np.arange(first, last))).tolist())
            usable, keys = words.as_names()
            parts.append(keys)
            entities.append((first + usable).astype(np.int32))
        self._entities = KeyGroups(np.concatenate(parts), np.concatenate(entities))
        self._senses = lru_cache(1 << 17)(self._find_senses)

    def find(self, articles: Articles) -> list[GazetteerMatch]:
        """Return the matches from left to right, the longest first. They may overlap."""
        texts, origins, found = articles.paragraphs(), articles.paragraph_starts.tolist(), []
        for place, start, last_word, name in find_phrases(self._entities, name_words(texts)):
            text, origin = texts[place], origins[place]
            end = word_end(text, last_word)
            for before, after, entity in self._senses(name, text[start:end]):
                if text.endswith(before, 0, start) and text.startswith(after, end):
                    span = origin + start - len(before), origin + end + len(after)
                    found.append(GazetteerMatch(*span, entity))
                    break
        return found

    def _find_senses(self, name: int, spelled: str) -> list[_Sense]:
        """Return a name's senses, best first.

        Titles with a "(qualifier)" are used only if no other matches and they agree on their type.
        """
        bare, qualified = list[_Sense](), list[_Sense]()
        for number in self._entities.members(name):
            listed, qualifier = split_qualifier((entity := self._catalog.entity(number)).title)
            for signs in signs_around(listed, spelled, any_case=self._any_case):
                (qualified if qualifier else bare).append(_Sense(*signs, entity))
        if len({sense.entity.types[0] for sense in qualified}) == 1:
            bare = bare or qualified
        return sorted(
            bare, key=lambda one: (-len(one.before + one.after), spelled not in one.entity.title)
        )
