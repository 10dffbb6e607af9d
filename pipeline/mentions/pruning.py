"""Choosing, of an entity's several types, the one that fits a mention's context.

Type tables are noisy: one lists Paris as a city, a cemetery and a company. So the first type
holds unless there is evidence for another: the name's own head word, a noun just before the
mention ("the actor X"), cue words near it ("X starred"), and the paragraph's other entities.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from entitype.common.arrays import Integers, run_starts
from entitype.pipeline.columns.strings import Strings, lengths, numbers, strings
from entitype.pipeline.mentions.batch import AnnotationBatch, Marks
from entitype.pipeline.mentions.context import Context
from entitype.pipeline.mentions.evidence import CUE_WEIGHT, Evidence
from entitype.pipeline.mentions.letters import WordSet
from entitype.pipeline.mentions.type_sets import NO_LABEL
from entitype.pipeline.types.families import PLACE, family, parent

_BESIDE, _DEFINITION = 24, 400


class Choice(NamedTuple):
    """An entity's `usual` type, and the `rivals` that a context may prefer.

    Only the rivals in `kin` can win by cue words and nearby entities. The others need a noun right
    before the mention.
    """

    usual: str
    rivals: tuple[str, ...]
    kin: tuple[str, ...]


class Pruner:
    def __init__(self, context: Context) -> None:
        self._context, word_lists = context, context.word_lists
        self._connectors, self._noun_types = word_lists.connectors, word_lists.noun_types
        self._before_names = WordSet(self._connectors.union(self._noun_types), last=True)
        self._evidence = Evidence(context)
        self._numbers = numbers = context.types.label_numbers
        self._parents = np.array([numbers.get(parent(label), NO_LABEL) for label in numbers])
        self._choice = cache(self._choose_among)

    def labels(self, batch: AnnotationBatch, marks: Marks) -> Integers:
        """Return the label number of each mention's type."""
        known, types = batch.referents, self._context.types
        usual = types.first_labels[known.types]
        several = np.unique(marks.referents[types.sizes[known.types[marks.referents]] > 1])
        listed = self._choices(batch, several)
        usual[several] = [self._numbers[choice.usual] for choice in listed]
        choices, rivals, kin = np.empty(len(known), object), *np.zeros((2, len(known)), bool)
        choices[several] = strings(listed)
        rivals[several] = [bool(choice.rivals) for choice in listed]
        kin[several] = [bool(choice.kin) for choice in listed]

        labels, named = usual[marks.referents], np.full(len(marks), NO_LABEL)
        unsure = rivals[marks.referents]
        unsure[unsure] = batch.may_follow(marks.starts[unsure], self._before_names)
        named[unsure] = self._by_noun(batch, marks.starts[unsure], choices[marks.referents[unsure]])

        unsure = kin[marks.referents] & (named == NO_LABEL)
        options = [choice.kin for choice in choices[marks.referents[unsure]]]
        labels[unsure] = self._by_evidence(batch, marks, labels, np.flatnonzero(unsure), options)
        return np.where(named == NO_LABEL, labels, named)

    def _choices(self, batch: AnnotationBatch, referents: Integers) -> list[Choice]:
        known = batch.referents[referents]
        by_name = map(self._context.name_forms.of_name, known.names.tolist())
        choices = list(map(self._choice, by_name, known.types.tolist()))
        # An article opens by saying what its subject mainly is.
        for subject in np.flatnonzero(known.primary).tolist():
            if (choice := choices[subject]).rivals:
                start = int(batch.openings[known.articles[subject]])
                opening = batch.text[start : min(batch.sentence_end(start), start + _DEFINITION)]
                said = map(self._noun_types.get, self._evidence.words.findall(opening))
                options = (choice.usual, *choice.rivals)
                if usual := next((one for one in said if one in options and parent(one)), None):
                    choices[subject] = _choice(usual, options)
        return choices

    def _by_noun(self, batch: AnnotationBatch, starts: Integers, choices: Strings) -> Integers:
        text, words = batch.text, self._evidence.words.findall

        def label_of(first: int, start: int, choice: Choice) -> int:
            before = words(text, first, start)
            if before and text.endswith((before[-1], f"{before[-1]} "), 0, start):
                is_joined = before[-1] in self._connectors and len(before) > 1
                label = self._noun_types.get(before[-2] if is_joined else before[-1])
                if label == choice.usual or label in choice.rivals:
                    return self._numbers[label]
            return NO_LABEL

        firsts = np.maximum(starts - _BESIDE, batch.origins[batch.articles_of(starts)])
        return numbers(label_of, firsts, starts, choices)

    def _by_evidence(
        self,
        batch: AnnotationBatch,
        marks: Marks,
        labels: Integers,
        unsure: Integers,
        options: list[tuple[str, ...]],
    ) -> Integers:
        score = self._evidence.scorer(batch, marks, labels, unsure)
        owners = np.arange(len(unsure)).repeat(lengths(options))
        kin = np.array([self._numbers[label] for some in options for label in some], np.int64)
        weights, usual = score(owners, kin), labels[unsure]
        best = np.lexsort((-weights, owners))[run_starts(owners)]
        # A subtype needs any evidence to replace its parent, and more to replace a sibling.
        against = score(np.arange(len(unsure)), usual) + CUE_WEIGHT
        needed = np.where(self._parents[kin[best]] == usual, 1, against)
        return np.where(weights[best] >= needed, kin[best], usual)

    def _choose_among(self, by_name: str | None, type_set: int) -> Choice:
        types = self._context.types.sets[type_set]
        if by_name and by_name in types and parent(by_name):
            return Choice(by_name, (), ())
        usual = types[0]
        subtypes = [label for label in types if parent(label) == usual]
        # Tables list a parent's subtypes in no order, so among several the context must decide.
        return _choice(subtypes[0] if len(subtypes) == 1 else usual, types)


def _choice(usual: str, types: tuple[str, ...]) -> Choice:
    rivals = tuple(label for label in types if label not in (usual, parent(usual)))
    # Places are exempt: a country that is named beside a cemetery does not become one.
    kin = (label for label in rivals if parent(label) and family(label) == family(usual) != PLACE)
    return Choice(usual, rivals, tuple(kin))
