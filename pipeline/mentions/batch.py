"""A batch of articles being annotated: their text, their entities and the mentions so far.

Finders work on all of them at once, but no article's labels depend on the others.
"""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from entitype.common.arrays import Integers, ranges
from entitype.pipeline.columns.characters import codes_of
from entitype.pipeline.columns.hashing import Hashes, HashTable, grouped, span_hashes
from entitype.pipeline.columns.places import count_before, last_up_to
from entitype.pipeline.columns.records import Articles
from entitype.pipeline.columns.strings import Columns, Flags, Strings, holds, slices, strings
from entitype.pipeline.columns.substrings import may_occur
from entitype.pipeline.kernels import kernel
from entitype.pipeline.mentions.letters import (
    ALPHABETIC,
    CASELESS,
    CLASSES,
    SPACE,
    WORD,
    FoldedWords,
    WordSet,
    folded_hashes,
)
from entitype.pipeline.mentions.referents import Referents
from entitype.pipeline.mentions.sources import MentionSource
from entitype.pipeline.wikitext import PageSkipped

# Bounds the work on one page. Prose of the largest size that a wiki saves has half as many.
MOST_MENTIONS = 100_000

# This precedes every paragraph, so that each word has two characters before it.
_BREAK = "\n "
_BEFORE_SENTENCE, _OPENING_QUOTES, _CLOSING_QUOTES = ".!?:\n", '"“‘«„¿¡', '"”’»)'
_SENTENCE_END = re.compile(r"[.!?。！？\n](?:(?<![.!?])|(?<!\b\w\.)[\"”’»)]? (?![a-z\d]))")
_LONGEST_SENTENCE = 600
_SCRIPT_SAMPLE = 200


@dataclass(frozen=True)
class Spans(Columns):
    starts: Integers
    ends: Integers
    articles: Integers
    texts: Strings


@dataclass(frozen=True)
class Marks(Columns):
    """Labelled mentions: their spans, their `MentionSource`s and their rows in `Referents`."""

    starts: Integers
    ends: Integers
    sources: Integers
    referents: Integers


class AnnotationBatch:
    """The state that the finders share.

    `text` holds all the paragraphs, and offsets count its characters. An article lies between its
    `origins` and its `limits`, which include a break at both ends, and its first word is at its
    `openings`. `taken` says which characters are labelled so far.
    """

    def __init__(self, articles: Articles) -> None:
        self.articles = articles
        self.text = _BREAK.join(["", *articles.paragraphs(), ""]).replace("\xa0", " ")
        self.paragraph_starts = self.from_article_offsets(articles.paragraph_starts)
        self.edges = self.paragraph_starts[articles.first_paragraphs] - len(_BREAK)
        self.origins, self.limits = self.edges[:-1], self.edges[1:] + len(_BREAK)
        self.openings = self.origins + len(_BREAK)
        self.codes = codes_of(self.text)
        self.classes, self.words = CLASSES.of(self.codes), FoldedWords(self.codes)

        self.taken = np.zeros(len(self.text), bool)
        self.marks = Marks(*np.zeros((4, 0), np.int64))
        self.referents = Referents.of(np.zeros(0, np.int64))
        self.subjects = np.full(len(self.origins), -1)
        self.link_referents = self.link_starts = np.zeros(0, np.int64)

    def from_article_offsets(self, offsets: Integers) -> Integers:
        """Convert offsets in `articles.text` to offsets in this batch's `text`."""
        paragraphs = last_up_to(self.articles.paragraph_starts, offsets)
        return offsets + paragraphs + len(_BREAK)

    def to_article_offsets(self, places: Integers) -> Integers:
        return places - self.paragraphs_of(places) - len(_BREAK)

    def paragraphs_of(self, places: Integers) -> Integers:
        return last_up_to(self.paragraph_starts, places)

    def articles_of(self, places: Integers) -> Integers:
        return last_up_to(self.edges, places)

    def spans(self, starts: Integers, ends: Integers) -> Spans:
        return Spans(starts, ends, self.articles_of(starts), slices(self.text, starts, ends))

    def hashes(self, spans: Spans) -> Hashes:
        """Return hashes that are equal for spans with the same text in the same article."""
        return grouped(span_hashes(self.codes, spans.starts, spans.ends), spans.articles)

    def add(self, referents: Referents) -> Integers:
        """Append referents, and return their rows."""
        self.referents += referents
        return np.arange(len(self.referents) - len(referents), len(self.referents))

    def record_links(self, referents: Integers, starts: Integers) -> None:
        self.link_referents = np.append(self.link_referents, referents)
        self.link_starts = np.append(self.link_starts, starts)

    def mark(
        self,
        starts: Integers,
        ends: Integers,
        sources: MentionSource | Integers,
        referents: Integers,
    ) -> None:
        """Label each span in turn, unless it overlaps one that is already labelled."""
        marks = Marks(starts, ends, np.full(len(starts), sources), referents)
        self.marks += marks[self._free(starts, ends, take=True)]
        may_overflow = len(self.marks) > MOST_MENTIONS
        if may_overflow and np.bincount(self.articles_of(self.marks.starts)).max() > MOST_MENTIONS:
            raise PageSkipped("too many mentions")

    def are_free(self, starts: Integers, ends: Integers) -> Flags:
        return self._free(starts, ends, take=False)

    def has_at(self, places: Integers, characters: str) -> Flags:
        found: Flags = (self.codes[places] == codes_of(characters)[:, None]).any(axis=0)
        return found

    def start_sentences(self, starts: Integers) -> Flags:
        """Whether each offset starts a sentence or a quotation, where any word has a capital."""
        closed = self.has_at(starts - 2, _CLOSING_QUOTES) & self.has_at(starts - 3, ".")
        after_stop = self.has_at(starts - 2, _BEFORE_SENTENCE) | closed
        is_spaced = self.codes[starts - 1] == SPACE
        return np.where(is_spaced, after_stop, self.has_at(starts - 1, _OPENING_QUOTES))

    def sentence_end(self, start: int) -> int:
        """Return the end of the sentence, at most `_LONGEST_SENTENCE` characters on."""
        limit = min(start + _LONGEST_SENTENCE, len(self.text))
        found = _SENTENCE_END.search(self.text, start, limit)
        return found.start() if found else limit

    def may_contain(self, names: Strings, articles: Integers) -> Flags:
        """Whether each name may occur in its article. There can be false positives."""
        return may_occur(names, articles, self.codes, self.edges)

    def may_start_with(self, starts: Integers, phrases: WordSet) -> Flags:
        """Whether one of the phrases may start at each offset. There can be false positives."""
        if not phrases.is_spaced or not len(self.words.starts):
            return np.ones(len(starts), bool)
        return phrases.has(self.words.hashes[last_up_to(self.words.starts, starts)])

    def may_follow(self, starts: Integers, phrases: WordSet) -> Flags:
        """Whether one of the phrases may precede each offset. There can be false positives."""
        if not phrases.is_spaced or not len(self.words.starts):
            return np.ones(len(starts), bool)
        before = self.words.hashes[count_before(self.words.starts, starts) - 1]
        return phrases.has(before) | (self.classes[starts - 1] & WORD > 0)

    def occur_in_lower_case(self, words: Strings, articles: Integers, among: Flags) -> Flags:
        """Whether each capitalised word also occurs in lower case in its article.

        Only the words that `among` selects are checked, and the others get False.
        """
        found = holds(str.isalpha, words, among=among)
        words = words[found]
        lowered = strings(map(str.lower, words.tolist()))
        hashes = grouped(folded_hashes(lowered), articles[found])
        found[found] = (self._vocabulary.find(hashes) >= 0) & (lowered != words)
        return found

    @cached_property
    def texts(self) -> Strings:
        """The text of each article."""
        return slices(self.text, self.origins, self.limits)

    @cached_property
    def caseless(self) -> Flags:
        """Whether each article's script lacks capitals, as Chinese and Arabic do."""
        sizes = np.minimum(self.limits - self.origins, _SCRIPT_SAMPLE)
        classes = self.classes[ranges(self.origins, sizes)]
        caseless, letters = (
            np.add.reduceat(classes & bit > 0, np.cumsum(sizes) - sizes, dtype=np.int64)
            for bit in (CASELESS, ALPHABETIC)
        )
        return np.asarray(caseless * 3 > letters)

    @cached_property
    def _vocabulary(self) -> HashTable:
        counts = np.diff(np.searchsorted(self.words.starts, self.edges))
        table = HashTable(len(self.words.hashes))
        table.add(grouped(self.words.hashes, np.arange(len(counts)).repeat(counts)))
        return table

    def _free(self, starts: Integers, ends: Integers, *, take: bool) -> Flags:
        free = np.ones(len(starts), bool)
        _find_free(self.taken, starts, ends, take, free)
        return free


@kernel
def _find_free(taken: Flags, starts: Integers, ends: Integers, take: bool, free: Flags) -> None:
    """Clear `free` for spans that overlap a `taken` character. With `take`, occupy the others."""
    for span in range(len(starts)):
        for at in range(starts[span], ends[span]):
            if taken[at]:
                free[span] = False
                break
        if take and free[span]:
            for at in range(starts[span], ends[span]):
                taken[at] = True
