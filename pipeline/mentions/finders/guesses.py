"""Guesses the type of an unknown name from its own words or from those before it.

Examples are `Orla River`, `Ada Berg`, `Dr. Kowal` and `the painter Ines Kowal`.
"""

import re
from functools import partial

import numpy as np

from entitype.common.arrays import Integers
from entitype.pipeline.columns.hashing import places_in
from entitype.pipeline.columns.strings import holds, numbers, strings
from entitype.pipeline.mentions.batch import AnnotationBatch, Spans
from entitype.pipeline.mentions.context import Context
from entitype.pipeline.mentions.letters import WordSet
from entitype.pipeline.mentions.referents import Referents
from entitype.pipeline.mentions.runs import CapitalisedRuns
from entitype.pipeline.mentions.sources import MentionSource
from entitype.pipeline.mentions.type_sets import UNTYPED
from entitype.pipeline.types.families import PERSON, PLACE, family
from entitype.pipeline.types.maps import PERSON_TYPE

_REACH = 32
_NUMBERED = ("/event", "/military", "/award", "/organization/sports_league")
_NUMBER = re.compile(r"(?<![\w,.])(?:\d{4}(?:[-–/]\d\d)?|\d{1,3}[a-zºª]{1,2}) \Z")


class TypeGuesser:
    def __init__(self, context: Context) -> None:
        self._word_lists, self._name_forms, self._types = (
            context.word_lists,
            context.name_forms,
            context.types,
        )
        self._introductions = WordSet(context.word_lists.introduced_types, last=True)

    def mark(self, context: Context, batch: AnnotationBatch, runs: CapitalisedRuns) -> None:
        """Label the runs that get a type. A name keeps its first guess for the whole article."""
        types, hashes = self._guess(batch, runs), batch.hashes(runs)
        typed = np.flatnonzero(types != UNTYPED)
        firsts = np.append(typed, len(runs))[places_in(hashes[typed], hashes)]
        later = firsts <= np.arange(len(runs))
        new, referents = np.unique(firsts[later], return_inverse=True)
        added = Referents.of(
            types[new], articles=runs.articles[new], names=runs.texts[new], tracked=True
        )
        batch.mark(
            runs.starts[later], runs.ends[later], MentionSource.GUESS, batch.add(added)[referents]
        )

    def from_introductions(self, batch: AnnotationBatch, names: Spans) -> Integers:
        """Return the type that the one or two words before each name imply."""
        types = np.full(len(names), UNTYPED)
        may = batch.may_follow(names.starts, self._introductions)
        may &= ~batch.has_at(names.starts - 2, ".,;:\n")
        introduced = partial(self._introduced, batch.text)
        types[may] = numbers(introduced, names.texts[may], names.starts[may])
        return types

    def _guess(self, batch: AnnotationBatch, runs: CapitalisedRuns) -> Integers:
        types, could_be_person = np.full(len(runs), UNTYPED), self._name_forms.could_be_person
        people = holds(lambda text: could_be_person(text.split()), runs.texts, among=runs.titled)
        people &= ~batch.occur_in_lower_case(runs.texts, runs.articles, people)
        types[people] = self._types.in_use(PERSON_TYPE)

        shaped = runs.has_space & ~runs.titled
        labels = strings(map(self._name_forms.of_name, runs.texts[shaped].tolist()))
        shaped[shaped] = has_label = labels.astype(bool)
        edges = runs.starts[shaped], runs.ends[shaped]
        types[shaped] = numbers(partial(self._if_whole, batch.text), labels[has_label], *edges)

        others = ~runs.titled & ~shaped
        introduced, ends = self.from_introductions(batch, runs[others]), runs.ends[others]
        # A work's title may go on in lower case, as in `the novel Gone with the Wind`.
        goes_on = batch.has_at(ends, " ") & ~batch.has_at(ends + 1, "(")
        whole = self._types.are(introduced, PERSON, PLACE) | ~goes_on
        types[others] = np.where(whole, introduced, UNTYPED)
        return types

    def _if_whole(self, text: str, label: str, start: int, end: int) -> int:
        is_part = label != PERSON_TYPE and self._may_be_part(text, label, start, end)
        return UNTYPED if is_part else self._types.in_use(label)

    def _may_be_part(self, text: str, label: str, start: int, end: int) -> bool:
        """Whether the span may be only part of a name.

        Examples are `1998 World Cup`, `Lyon and Orla Railway` and `Ministry of Trade and Industry`.
        """
        word_lists = self._word_lists
        if label.startswith(_NUMBERED) and _NUMBER.search(text, max(0, start - 9), start):
            return True
        *_, first, joint, _ = ["", "", *text[max(0, start - _REACH) : start].split(" ")]
        if joint in word_lists.conjunctions and first.istitle() and first.isalpha():
            return first not in word_lists.last_word_types and family(label) != PLACE
        _, joint, following, *_ = [*text[end : end + _REACH].split(" "), "", ""]
        goes_on = text[end] == " " and joint in word_lists.conjunctions and following[:1].isupper()
        return goes_on and not word_lists.connectors.isdisjoint(text[start:end].split())

    def _introduced(self, text: str, name: str, start: int) -> int:
        introduced = self._word_lists.introduced_types
        before = text[max(0, start - _REACH) : start].rstrip('"“').rsplit(" ", 3)
        if len(before) < 3 or before[-1]:
            return UNTYPED
        label = introduced.get(before[-2]) or introduced.get(f"{before[-3]} {before[-2]}")
        if label and family(label) == PERSON and not self._name_forms.could_be_person(name.split()):
            return UNTYPED
        return self._types.in_use(label)
