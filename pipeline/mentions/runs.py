"""Runs of capitalised words, whose edges are where a name can start and end."""

import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain

import numpy as np

from entitype.common.arrays import Integers
from entitype.pipeline.columns.hashing import is_in, span_hashes, string_hashes
from entitype.pipeline.columns.places import count_before
from entitype.pipeline.columns.strings import Flags, containing, holds, lengths, strings
from entitype.pipeline.mentions.batch import AnnotationBatch, Spans
from entitype.pipeline.mentions.capitals import run_pattern
from entitype.pipeline.mentions.letters import WordSet
from entitype.pipeline.mentions.patterns import UPPER, any_of, with_capitals
from entitype.pipeline.mentions.word_lists import WordLists


@dataclass(frozen=True)
class CapitalisedRuns(Spans):
    """A run that is `titled` follows an honorific, so it can only be a person."""

    has_space: Flags
    titled: Flags

    def unlabelled(self, batch: AnnotationBatch) -> "CapitalisedRuns":
        return self[batch.are_free(self.starts, self.ends)]

    def within(self, places: Integers) -> Flags:
        """Whether each offset lies strictly inside a run, so that no whole name can end there."""
        return np.append(0, self.ends)[count_before(self.starts, places)] > places


class RunScanner:
    def __init__(self, word_lists: WordLists) -> None:
        self._word_lists = word_lists
        self._function_words = frozenset(with_capitals(word_lists.function_words))
        self._never_names = string_hashes(sorted(word_lists.never_names))
        self._run = run_pattern(word_lists)
        titles = rf"(?:{any_of(word_lists.honorifics)}\.?[ -])+"
        nationality, connector = any_of(word_lists.countries), any_of(word_lists.connectors)
        self._honorifics = re.compile(rf"(?:({nationality}) )??{titles}({connector} )?(?={UPPER})")
        self._before_names = WordSet(word_lists.honorifics.union(word_lists.countries))
        self._cut = lru_cache(1 << 14)(self._cut_run)

    def scan(self, batch: AnnotationBatch) -> CapitalisedRuns:
        spans = chain.from_iterable(map(re.Match.span, self._run.finditer(batch.text)))
        starts, ends = np.fromiter(spans, np.int64).reshape(-1, 2).T
        is_open = ~(batch.taken[starts] & batch.taken[ends - 1])
        starts, ends = starts[is_open], ends[is_open]
        may_be_name = ~is_in(self._never_names, span_hashes(batch.codes, starts, ends))
        found = batch.spans(starts[may_be_name], ends[may_be_name])

        has_space = containing(found.texts, " ")
        ordinary = self._are_ordinary(batch, found, has_space & batch.start_sentences(found.starts))
        to_cut = has_space
        if not self._word_lists.capitalises_nouns:
            may_be_titled = batch.may_start_with(found.starts, self._before_names)
            to_cut = ordinary | holds(
                self._honorifics.match, found.texts, among=has_space & may_be_titled
            )
        columns = found.starts, found.ends, found.articles, found.texts
        whole = CapitalisedRuns(*columns, has_space, np.zeros(len(found), bool))[~to_cut]
        runs = whole + self._parts(found[to_cut], ordinary[to_cut])
        return runs[np.argsort(runs.starts, kind="stable")]

    def _are_ordinary(self, batch: AnnotationBatch, runs: Spans, opening: Flags) -> Flags:
        """Whether a run's first word is capitalised only because it starts a sentence."""
        firsts = runs.texts.copy()
        firsts[opening] = [text.partition(" ")[0] for text in firsts[opening]]
        if self._function_words:
            return holds(self._function_words.__contains__, firsts, among=opening)
        return batch.occur_in_lower_case(firsts, runs.articles, opening)

    def _parts(self, runs: Spans, ordinary: Flags) -> CapitalisedRuns:
        cut = list(map(self._cut, runs.texts.tolist(), ordinary.tolist()))
        owners = np.arange(len(cut)).repeat(lengths(cut))
        parts = [part for parts in cut for part in parts]
        offsets, texts, titled = (strings([part[at] for part in parts]) for at in range(3))
        starts = runs.starts[owners] + offsets.astype(np.int64)
        spans = starts, starts + lengths(texts), runs.articles[owners], texts
        return CapitalisedRuns(*spans, containing(texts, " "), titled.astype(bool))

    def _cut_run(self, run: str, drop_first: bool) -> tuple[tuple[int, str, bool], ...]:
        """The names in a run, with their offsets: `French President Ada Berg` holds two."""
        word_lists, offset = self._word_lists, 0
        words = run.split(" ")
        if drop_first:
            offset = len(words.pop(0)) + 1
            while words and not words[0][0].isupper():
                offset += len(words.pop(0)) + 1
        # Where all nouns have capitals, the first may only introduce the name: `Stadt Bern`.
        if word_lists.capitalises_nouns and len(words) > 1 and words[0] in word_lists.noun_types:
            return tuple(
                (offset + len(words[0]) + 1 + at, part, titled)
                for at, part, titled in self._cut(" ".join(words[1:]), words[1].islower())
            )
        parts = []
        titled = False
        found = self._honorifics.match(run, offset)
        if found and (found[2] or words[-1] not in word_lists.last_word_types):
            if found[1]:
                parts.append((offset, found[1], False))
            offset, titled = found.end(), not found[2]
        if run[offset:] and run[offset:] not in word_lists.never_names:
            parts.append((offset, run[offset:], titled))
        return tuple(parts)
