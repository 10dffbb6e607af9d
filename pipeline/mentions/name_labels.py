"""Open labels for names that the catalog gives none: `Rain (film)`, `the poet Ada Berg`."""

import re
from functools import lru_cache

import numpy as np

from entitype.common.arrays import Integers
from entitype.common.names.spelling import BRACKETS, split_qualifier
from entitype.pipeline.columns.strings import Strings, strings
from entitype.pipeline.mentions.batch import AnnotationBatch
from entitype.pipeline.mentions.context import Context
from entitype.pipeline.mentions.letters import WordSet
from entitype.pipeline.mentions.patterns import any_of
from entitype.pipeline.open_labels.phrases import PhraseParser
from entitype.pipeline.types.families import (
    KNOWN_FAMILIES,
    NAMED_FAMILIES,
    ORGANIZATION,
    PERSON,
    family,
)
from entitype.pipeline.types.maps import is_within

_REACH = 40


class NameLabels:
    """Derives open labels, joined by tabs. A noun counts only if it suits the name's type."""

    def __init__(self, context: Context, phrases: PhraseParser) -> None:
        word_lists, self._phrases = context.word_lists, phrases
        self._word_lists = word_lists
        self._first_types = strings(types[0] if types else "" for types in context.types.sets)
        self._joints = word_lists.connectors | phrases.rules.prepositions
        self._cut_at_connector = re.compile(rf", | {any_of(self._joints)} ").split
        self._last, self._first = word_lists.last_word_types, word_lists.first_word_types
        things = (noun for noun in phrases.nouns if not _is_person(phrases.types.get(noun, "")))
        self._heads = frozenset(self._last).union(phrases.rules.name_heads, things)
        self._informative = self._heads.union(self._first)
        self._introductions = {
            words: label
            for words, label in (phrases.types | word_lists.introduced_types).items()
            if label and self._without_preposition(words) in phrases.types
        }
        self._introducing = WordSet(self._introductions, last=True)
        self._of_qualifier = lru_cache(1 << 14)(self._read_qualifier)
        self._of_head = lru_cache(1 << 14)(self._read_head)
        self._of_introduction = lru_cache(1 << 14)(self._read_introduction)

    def of_names(self, names: Strings, types: Integers) -> Strings:
        """Return each title's labels, from its qualifier or else its head word."""
        return strings(map(self._of_name, names.tolist(), self._first_types[types].tolist()))

    def of_introductions(
        self, batch: AnnotationBatch, starts: Integers, types: Integers
    ) -> Strings:
        """Return each mention's labels, from the noun before it."""
        labels = np.full(len(starts), "", object)
        may = batch.may_follow(starts, self._introducing) & ~batch.has_at(starts - 2, ".,;:\n")
        text = batch.text
        before = (
            text[max(0, start - _REACH) : start].rstrip('"“').rsplit(" ", 4)[1:]
            for start in starts[may].tolist()
        )
        own = self._first_types[types[may]].tolist()
        labels[may] = list(map(self._of_introduction, map(tuple, before), own))
        return labels

    def _of_name(self, title: str, type_: str) -> str:
        if title.endswith(BRACKETS):
            title, qualifier = split_qualifier(title)
            if labels := self._of_qualifier(qualifier, type_):
                return labels
        if " " not in title or self._informative.isdisjoint(title.replace(",", "").split(" ")):
            return ""
        words = self._cut_at_connector(title, 1)[0].split(" ")
        if words[-1] in self._heads and (labels := self._of_head(words[-1], words[-2:][0], type_)):
            return labels
        return self._of_head(words[0], "", type_) if words[0] in self._first else ""

    def _read_qualifier(self, qualifier: str, type_: str) -> str:
        label = self._phrases.of_name(qualifier)
        if not label:
            return ""
        said = self._phrases.types.get(label.head)
        return "" if said and type_ and _is_person(said) != _is_person(type_) else label.joined

    def _read_head(self, word: str, before: str, type_: str) -> str:
        noun = self._phrases.rules.name_heads.get(word, self._phrases.as_noun(word))
        if said := self._last.get(word) or self._first.get(word):
            fits = _suits(said, type_)
        else:
            is_work = family(type_) in NAMED_FAMILIES - {ORGANIZATION}
            fits = word.islower() or not is_work
        return self._phrases.of_head(noun, before.lower()).joined if noun and fits else ""

    def _read_introduction(self, before: tuple[str, ...], type_: str) -> str:
        *words, gap = before or ("?",)
        phrase = next(
            (one for one in (" ".join(words[-2:]), *words[-1:]) if one in self._introductions), ""
        )
        if gap or not phrase:
            return ""
        is_sure = phrase in self._word_lists.introduced_types
        if not (_suits(self._introductions[phrase], type_) if type_ else is_sure):
            return ""
        if (noun := self._without_preposition(phrase)) != phrase:
            return noun
        label = self._phrases.of_words(words)
        is_listed = label and phrase.endswith(label.head)
        return label.joined if label and is_listed else phrase

    def _without_preposition(self, phrase: str) -> str:
        """Shorten `City of` to `city`."""
        noun, _, last = phrase.rpartition(" ")
        return self._phrases.as_noun(noun) if noun and last in self._joints else phrase


def _is_person(type_: str) -> bool:
    return family(type_) == PERSON


def _suits(said: str, type_: str) -> bool:
    """Whether a noun of the type `said` can describe a name of the type `type_`."""
    if family(type_) not in KNOWN_FAMILIES:
        return False
    if _is_person(said) or is_within(said, type_) or is_within(type_, said):
        return family(said) == family(type_)
    return False
