"""Scores a mention's possible types by nearby cue words and the paragraph's other entities."""

import re
from collections.abc import Callable

import numpy as np

from entitype.common.arrays import Integers
from entitype.pipeline.columns.characters import Joined, stretches
from entitype.pipeline.columns.hashing import (
    Hashes,
    HashTable,
    grouped,
    numbered,
    span_hashes,
    string_hashes,
)
from entitype.pipeline.columns.strings import slices
from entitype.pipeline.mentions.batch import AnnotationBatch, Marks
from entitype.pipeline.mentions.context import Context
from entitype.pipeline.mentions.letters import CLASSES, WORD
from entitype.pipeline.mentions.patterns import any_of
from entitype.pipeline.mentions.scanner import edges_of_matches
from entitype.pipeline.mentions.type_sets import NO_LABEL
from entitype.pipeline.types.families import CO_OCCURRING_TYPES

CUE_WEIGHT = 2
_NEAR, _MOST_VOTES = 80, 3

# Takes arrays of mentions and of label numbers, and returns a score for each pair.
Scorer = Callable[[Integers, Integers], Integers]


class Evidence:
    def __init__(self, context: Context) -> None:
        word_lists, numbers = context.word_lists, context.types.label_numbers
        cues = {word: label for label, words in word_lists.cues.items() for word in words}
        cues |= word_lists.noun_types
        self._spaced = word_lists.spaced
        self.words = re.compile(r"\w+" if self._spaced else any_of(cues))
        self._cues = HashTable(8 * len(cues))
        self._cues.add(string_hashes(list(cues)))
        self._cued = np.array([numbers.get(label, NO_LABEL) for label in cues.values()], np.int64)

        # For each label: itself, and the types whose presence in a paragraph makes it likelier.
        self._voters = np.full(
            (len(numbers), 1 + max(map(len, CO_OCCURRING_TYPES.values()))), NO_LABEL
        )
        for label, number in numbers.items():
            voters = [
                numbers.get(one, NO_LABEL) for one in (label, *CO_OCCURRING_TYPES.get(label, ()))
            ]
            self._voters[number, : len(voters)] = voters

    def scorer(
        self, batch: AnnotationBatch, marks: Marks, labels: Integers, asked: Integers
    ) -> Scorer:
        """Return a function that scores labels for the mentions `asked`, given by index into that.

        `labels` has the default label of each of the `marks`.
        """
        paragraphs = batch.paragraphs_of(marks.starts)
        present = numbered(grouped(marks.referents, paragraphs))[1]
        present = present[labels[present] != NO_LABEL]
        co_occurring = _counter(grouped(labels[present], paragraphs[present]))
        cues = _counter(self._cues_near(batch, marks[asked], paragraphs[asked]))
        usual, paragraphs = labels[asked], paragraphs[asked]

        def score(owners: Integers, options: Integers) -> Integers:
            voters = grouped(self._voters[options], paragraphs[owners, None])
            votes = co_occurring(voters.ravel()).reshape(voters.shape).sum(axis=1)
            votes = np.minimum(votes - (options == usual[owners]), _MOST_VOTES)
            weights: Integers = CUE_WEIGHT * cues(grouped(options, owners)) + votes
            return weights

        return score

    def _cues_near(self, batch: AnnotationBatch, marks: Marks, paragraphs: Integers) -> Hashes:
        """Return a hash of (label, mention) for each distinct cue word near a mention."""
        firsts = np.maximum(marks.starts - _NEAR, batch.paragraph_starts[paragraphs])
        lasts = np.minimum(marks.ends + _NEAR, batch.paragraph_starts[paragraphs + 1] - 1)
        sides = (
            np.stack([firsts, marks.ends], 1).ravel(),
            np.stack([marks.starts, lasts], 1).ravel(),
        )
        near = Joined.of(slices(batch.text, *sides))
        if self._spaced:
            starts, ends = stretches(CLASSES.of(near.codes) & WORD > 0)
        else:
            starts, ends = edges_of_matches(list(self.words.finditer(near.text)))
        cues = self._cues.find(span_hashes(near.codes, starts, ends))
        owners, cues = np.searchsorted(near.ends, starts[cues >= 0]) // 2, cues[cues >= 0]
        distinct = numbered(grouped(cues, owners))[1]
        return grouped(self._cued[cues[distinct]], owners[distinct])


def _counter(hashes: Hashes) -> Callable[[Hashes], Integers]:
    table = HashTable(2 * len(hashes))
    counts = np.append(np.bincount(table.add(hashes)[0]), 0)
    return lambda wanted: counts[table.find(wanted)]
