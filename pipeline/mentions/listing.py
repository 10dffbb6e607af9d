"""Where plain documents spell the catalog's names. They have no links that would say so.

Names are found by their keys, many articles at once, at 20 bytes of memory a name. Keys ignore
case and punctuation, so each find is then compared with the name as it was listed.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import regex

from entitype.common.arrays import run_starts
from entitype.common.names.index import KeyIndex
from entitype.common.names.keys import (
    LONGEST_NAME,
    NAMES_AT_ONCE,
    name_keys,
    phrases,
    room_before,
    word_end,
)
from entitype.pipeline.catalog import Catalog
from entitype.pipeline.catalog.qualifiers import split_qualifier, unqualified
from entitype.pipeline.columns.name_keys import name_words
from entitype.pipeline.columns.records import Articles
from entitype.pipeline.mentions.names import looks_like_name
from entitype.pipeline.records import Entity

_LONGEST_ACRONYM = 4
_EDGES = regex.compile(r"([^\p{L}\p{N}]*)(.*?)([^\p{L}\p{N}\p{M}]*)", regex.DOTALL)
_SIGNS = regex.compile(r"[^\p{L}\p{N}\p{M}\p{Pd} '’]")


class Listed(NamedTuple):
    """Offsets count the characters of the articles' text."""

    start: int
    end: int
    entity: Entity


class _Reading(NamedTuple):
    """What some words mean if these signs stand around them, as in `.NET` and `C++`."""

    before: str
    after: str
    entity: Entity


class Listing:
    def __init__(self, catalog: Catalog, *, any_case: bool) -> None:
        self._catalog, self._any_case = catalog, any_case
        parts, entities = [np.zeros(0, np.uint64)], [np.zeros(0, np.int32)]
        for first, last in pairwise([*range(0, len(catalog), NAMES_AT_ONCE), len(catalog)]):
            words = name_words(unqualified(catalog.titles(np.arange(first, last))).tolist())
            sizes = np.diff(edges := words.before(words.origins))
            usable = np.flatnonzero((sizes > 0) & (sizes <= LONGEST_NAME))
            parts.append(name_keys(words.keys, edges[usable], sizes[usable]))
            entities.append((first + usable).astype(np.int32))
        keys = np.concatenate(parts)
        order = np.argsort(keys, kind="stable")
        starts = run_starts(keys := keys[order])
        self._index, self._entities = KeyIndex(keys[starts]), np.concatenate(entities)[order]
        self._edges = np.append(starts, len(keys)).astype(np.int32)
        self._readings = lru_cache(1 << 17)(self._read)

    def find(self, articles: Articles) -> list[Listed]:
        """From left to right, the longest first. They may overlap."""
        texts, origins, found = articles.paragraphs(), articles.paragraph_starts.tolist(), []
        for place, start, last_word, name in self._spelled(texts):
            text, origin = texts[place], origins[place]
            end = word_end(text, last_word)
            for before, after, entity in self._readings(name, text[start:end]):
                if text.endswith(before, 0, start) and text.startswith(after, end):
                    span = origin + start - len(before), origin + end + len(after)
                    found.append(Listed(*span, entity))
                    break
        return found

    def _spelled(self, texts: Sequence[str]) -> Iterator[tuple[int, int, int, int]]:
        """Each match's text, where its first and last words start, and its name's number."""
        words = name_words(texts)
        firsts, names = self._index.find(words.keys)
        found = [(firsts, firsts, names)]
        room = room_before(words.before(words.origins), len(words.keys))
        for size, firsts, keys in phrases(words.keys, room):
            known, names = self._index.find(keys)
            found.append((firsts[known], firsts[known] + size - 1, names))
        firsts, lasts, names = map(np.concatenate, zip(*found, strict=True))
        order = np.lexsort((-lasts, firsts))
        starts, last_words = words.starts[firsts[order]], words.starts[lasts[order]]
        places = np.searchsorted(words.origins, starts, "right") - 1
        origins = words.origins[places]
        columns = places, starts - origins, last_words - origins, names[order]
        return zip(*(column.tolist() for column in columns), strict=True)

    def _read(self, name: int, spelled: str) -> list[_Reading]:
        """Best first. Titles with a "(qualifier)" serve only if they agree on their type."""
        bare, qualified = list[_Reading](), list[_Reading]()
        for number in self._entities[self._edges[name] : self._edges[name + 1]].tolist():
            listed, qualifier = split_qualifier((entity := self._catalog.entity(number)).title)
            parts = _EDGES.fullmatch(listed)
            if parts and self._fits(parts[2], spelled):
                readings = qualified if qualifier else bare
                readings.append(_Reading(parts[1], parts[3], entity))
                if parts[3] == ".":
                    readings.append(_Reading(parts[1], "", entity))
        if len({reading.entity.types[0] for reading in qualified}) == 1:
            bare = bare or qualified
        return sorted(
            bare, key=lambda one: (-len(one.before + one.after), spelled not in one.entity.title)
        )

    def _fits(self, listed: str, spelled: str) -> bool:
        """`Oslo. City` is not `Oslo City`, `us` is not `US`, and `The city` is not `The City`."""
        if not set(_SIGNS.findall(spelled)) <= set(_SIGNS.findall(listed)):
            return False
        if listed.isupper() and len(listed) <= _LONGEST_ACRONYM:
            return spelled.isupper()
        if self._any_case or is_common_noun(listed):
            return True
        last_listed, last_spelled = (text.rpartition(" ")[2] for text in (listed, spelled))
        return looks_like_name(spelled) and (last_listed.islower() or not last_spelled.islower())


def is_common_noun(listed: str) -> bool:
    """As `aspirin`, `vitamin D` and `5-fluorouracil` are listed."""
    return not looks_like_name(listed)
