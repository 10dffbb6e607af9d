"""Nationality words. `French` is a people or a language, and is not labelled as a place."""

import re

import numpy as np

from entitype.common.arrays import Integers
from entitype.pipeline.columns.hashing import is_in, span_hashes, string_hashes
from entitype.pipeline.columns.strings import Strings, holds, slices, strings
from entitype.pipeline.mentions.batch import AnnotationBatch, Spans
from entitype.pipeline.mentions.context import Context
from entitype.pipeline.mentions.referents import Referents
from entitype.pipeline.mentions.runs import CapitalisedRuns
from entitype.pipeline.mentions.scanner import Scanner, edges_of_matches
from entitype.pipeline.mentions.sources import MentionSource
from entitype.pipeline.mentions.type_sets import UNTYPED
from entitype.pipeline.types.families import PLACE

_PEOPLE, _LANGUAGE = "/people/ethnicity", "/language"
_REACH = 16
_WORD = "\0"


class NationalityFinder:
    def __init__(self, context: Context) -> None:
        word_lists, self._types = context.word_lists, context.types
        self._countries = word_lists.countries
        self._hashes = string_hashes(list(self._countries))
        self._people, self._language = map(context.types.in_use, (_PEOPLE, _LANGUAGE))
        self._as_language = re.compile(word_lists.as_language.replace("<word>", _WORD)).search
        uncapitalised = [word for word in self._countries if not word[0].isupper()]
        self._uncapitalised = Scanner.of_words(uncapitalised) if uncapitalised else None

    def mark(self, context: Context, batch: AnnotationBatch, runs: CapitalisedRuns) -> None:
        listed = is_in(self._hashes, span_hashes(batch.codes, runs.starts, runs.ends))
        runs = runs[listed & ~runs.titled]
        words = Spans(runs.starts, runs.ends, runs.articles, runs.texts)
        if self._uncapitalised:
            words += batch.spans(*edges_of_matches(self._uncapitalised.everywhere(batch)))
        titles = strings(map(self._countries.__getitem__, words.texts.tolist()))
        entities = context.catalog_lookup.resolve(map(str.encode, titles.tolist()))
        types = np.full(len(words), UNTYPED)
        types[entities >= 0] = context.catalog_lookup.types(entities[entities >= 0])
        places = self._types.are(types, PLACE, "")
        types[places] = self._as_peoples(batch, words[places], types[places])

        kept = ~holds(lambda word: word[0].islower(), words.texts, among=types == UNTYPED)
        words = words[kept]
        referents = _add(batch, words, types[kept], titles[kept], titles[kept])
        batch.mark(words.starts, words.ends, MentionSource.NATIONALITY, referents)

    def of_links(
        self, batch: AnnotationBatch, words: Spans, meant: Integers, types: Integers
    ) -> Integers:
        """Return referents for nationality words that are links to the referents `meant`."""
        places, referents = self._types.are(types, PLACE, ""), meant.copy()
        words, known = words[places], batch.referents[meant[places]]
        types = self._as_peoples(batch, words, types[places])
        referents[places] = _add(batch, words, types, known.names, known.titles)
        return referents

    def _as_peoples(self, batch: AnnotationBatch, words: Spans, types: Integers) -> Integers:
        """Replace `types` by the type for a language or an ethnicity, if the corpus has it."""
        types = np.full(len(words), self._people or types)
        if self._language:
            firsts = np.maximum(words.starts - _REACH, batch.origins[words.articles])
            lasts = np.minimum(words.ends + _REACH, batch.limits[words.articles])
            before = slices(batch.text, firsts, words.starts)
            around = before + strings([_WORD]) + slices(batch.text, words.ends, lasts)
            types[holds(self._as_language, around)] = self._language
        return types


def _add(
    batch: AnnotationBatch, words: Spans, types: Integers, names: Strings, titles: Strings
) -> Integers:
    return batch.add(Referents.of(types, articles=words.articles, names=names, titles=titles))
