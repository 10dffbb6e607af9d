"""Nominal mentions of the subject, such as `the band`, by the noun that defines it."""

import re
from collections.abc import Iterator

import numpy as np

from entitype.common.names.spelling import split_qualifier
from entitype.pipeline.mentions.batch import AnnotationBatch
from entitype.pipeline.mentions.context import Context
from entitype.pipeline.mentions.patterns import UPPER, any_of, with_capitals
from entitype.pipeline.mentions.scanner import Scanner
from entitype.pipeline.mentions.sources import MentionSource
from entitype.pipeline.mentions.type_sets import UNTYPED
from entitype.pipeline.mentions.word_lists import WordLists
from entitype.pipeline.types.families import PERSON, parent

_DEFINITION_REACH, _DETERMINER_REACH, _AFTER = 90, 8, 12


class NominalFinder:
    def __init__(self, word_lists: WordLists) -> None:
        self._word_lists = word_lists
        nouns = any_of(word_lists.noun_types)
        self._copula = Scanner.of_words(word_lists.copulas).pattern
        self._noun = Scanner.of_words(word_lists.noun_types).pattern
        breaks = any_of(word_lists.function_words - word_lists.articles)
        self._clause_end = re.compile(rf" {breaks} |[;，]")
        gap = r"(?: |(?<=['’]))" if word_lists.spaced else ""
        # `the city of Oslo` and `the album Rain` name something else.
        other = rf"(?! {any_of(word_lists.connectors)} |-| \"| {UPPER})"
        determiner = any_of(with_capitals(word_lists.determiners))
        self._phrase = Scanner(
            rf"{determiner}{gap}(?P<noun>{nouns}){other}",
            with_capitals(word_lists.determiners),
        ).pattern

    def mark(self, context: Context, batch: AnnotationBatch) -> None:
        known, types, found = batch.referents, context.types, list[int]()
        things = known.primary & (known.types != UNTYPED) & ~types.are(known.types, PERSON)
        for subject in np.flatnonzero(things).tolist():
            article, label = known.articles[subject], types.sets[known.types[subject]][0]
            origin, start = int(batch.origins[article]), int(batch.openings[article])
            defined = batch.sentence_end(start)
            nouns = self._nouns(known.titles[subject], label, batch.text, start, defined)
            for start, end in self._phrases(batch.texts[article], nouns, defined - origin):
                found += origin + start, origin + end, subject
        starts, ends, subjects = np.array(found, np.int64).reshape(-1, 3).T.copy()
        batch.mark(starts, ends, MentionSource.NOMINAL, subjects)

    def _phrases(self, text: str, nouns: set[str], start: int) -> Iterator[tuple[int, int]]:
        """Yield the span of each `the NOUN`, by searching for the nouns, which are rarer."""
        for noun in sorted(nouns):
            at = start
            while (at := text.find(noun, at + 1)) >= 0:
                end = at + len(noun)
                found = self._phrase.search(text, max(0, at - _DETERMINER_REACH), end + _AFTER)
                if found and found.span("noun") == (at, end):
                    yield found.span()

    def _nouns(self, title: str, label: str, text: str, start: int, end: int) -> set[str]:
        """The known nouns in the subject's title and in what its first sentence says it is."""
        name, qualifier = split_qualifier(title)
        head = self._clause_end.split(name)[0].rpartition(" ")[2]
        nouns = {head.lower(), qualifier.rpartition(" ")[2]} & self._word_lists.noun_types.keys()
        if copula := self._copula.search(text, start, end):
            end = min(end, copula.end() + _DEFINITION_REACH)
            if clause_end := self._clause_end.search(text, copula.end(), end):
                end = clause_end.start()
            nouns.update(self._noun.findall(text, copula.end(), end))
        # A city is also called a town, but a building is not both a church and a station.
        if parent(label):
            nouns |= self._word_lists.nouns.get(label, frozenset())
        return nouns
