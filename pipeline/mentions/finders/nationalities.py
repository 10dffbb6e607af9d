"""Nationality words. `French` is a people or a language, and is not labelled as a place."""

import re

import numpy as np

from entitype.common.arrays import Integers
from entitype.pipeline.columns.hashing import is_in, span_hashes, string_hashes
from entitype.pipeline.columns.strings import Strings, holds, slices, strings
from entitype.pipeline.mentions.context import Context
from entitype.pipeline.mentions.referents import Referents
from entitype.pipeline.mentions.runs import Runs
from entitype.pipeline.mentions.scanner import Scanner, edges_of_matches
from entitype.pipeline.mentions.sheet import Sheet, Spans
from entitype.pipeline.mentions.sources import Source
from entitype.pipeline.mentions.type_sets import UNTYPED
from entitype.pipeline.types.families import PLACE

_PEOPLE, _LANGUAGE = "/people/ethnicity", "/language"
_REACH = 16
_WORD = "\0"


class Nationalities:
    def __init__(self, context: Context) -> None:
        word_lists, self._types = context.word_lists, context.types
        self._countries = word_lists.countries
        self._hashes = string_hashes(list(self._countries))
        self._people, self._language = map(context.types.in_use, (_PEOPLE, _LANGUAGE))
        self._as_language = re.compile(word_lists.as_language.replace("<word>", _WORD)).search
        uncapitalised = [word for word in self._countries if not word[0].isupper()]
        self._uncapitalised = Scanner.of_words(uncapitalised) if uncapitalised else None

    def mark(self, context: Context, sheet: Sheet, runs: Runs) -> None:
        listed = is_in(self._hashes, span_hashes(sheet.codes, runs.starts, runs.ends))
        runs = runs[listed & ~runs.titled]
        words = Spans(runs.starts, runs.ends, runs.articles, runs.texts)
        if self._uncapitalised:
            words += sheet.spans(*edges_of_matches(self._uncapitalised.everywhere(sheet)))
        titles = strings(map(self._countries.__getitem__, words.texts.tolist()))
        entities = context.knowledge.resolve(map(str.encode, titles.tolist()))
        types = np.full(len(words), UNTYPED)
        types[entities >= 0] = context.knowledge.types(entities[entities >= 0])
        places = self._types.are(types, PLACE, "")
        types[places] = self._as_peoples(sheet, words[places], types[places])

        kept = ~holds(lambda word: word[0].islower(), words.texts, among=types == UNTYPED)
        words = words[kept]
        referents = _add(sheet, words, types[kept], titles[kept], titles[kept])
        sheet.mark(words.starts, words.ends, Source.NATIONALITY, referents)

    def of_links(self, sheet: Sheet, words: Spans, meant: Integers, types: Integers) -> Integers:
        """What nationality words stand for, given the countries or other targets behind them."""
        places, referents = self._types.are(types, PLACE, ""), meant.copy()
        words, known = words[places], sheet.referents[meant[places]]
        types = self._as_peoples(sheet, words, types[places])
        referents[places] = _add(sheet, words, types, known.names, known.titles)
        return referents

    def _as_peoples(self, sheet: Sheet, words: Spans, types: Integers) -> Integers:
        """A language's type or a people's, as far as the corpus has them, in place of `types`."""
        types = np.full(len(words), self._people or types)
        if self._language:
            firsts = np.maximum(words.starts - _REACH, sheet.origins[words.articles])
            lasts = np.minimum(words.ends + _REACH, sheet.limits[words.articles])
            before = slices(sheet.text, firsts, words.starts)
            around = before + strings([_WORD]) + slices(sheet.text, words.ends, lasts)
            types[holds(self._as_language, around)] = self._language
        return types


def _add(sheet: Sheet, words: Spans, types: Integers, names: Strings, titles: Strings) -> Integers:
    return sheet.add(Referents.of(types, articles=words.articles, names=names, titles=titles))
