"""A list as a tagger's model: from left to right, the longest name that the tokens spell."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate

import numpy as np

from entitype.common.names.keys import HashedWords, word_end
from entitype.common.names.list_files import ListFile
from entitype.common.names.matching import find_phrases
from entitype.common.names.spelling import spelled_by
from entitype.common.progress import note
from entitype.common.records.options import RecordOptions
from entitype.formats.results import NameListOptions, ScoredSentence, ScoredSpan
from entitype.formats.segmenter import Segmenter
from entitype.formats.sentences import Sentence, documents
from entitype.runtime.decoding.bioes import Bioes, TagProbabilities
from entitype.runtime.lists.capitals import SentenceCapitals
from entitype.runtime.lists.entries import Entries, ListedName, SignedEntries, agreed_id

_TYPES_SHOWN = 8
_JOINER = re.compile(r"_(?<=[^\W_]_)(?=[^\W_])")  # as some corpora write Buenos_Aires


class ListModel:
    """Tags listed names. A name listed with n different types gets the first, with score 1/n."""

    needs: frozenset[str] = frozenset()

    def __init__(self, file: ListFile, read: NameListOptions) -> None:
        options = RecordOptions(encoding=read.encoding, columns=dict(read.columns))
        self.entries = Entries(file.entries(options, with_ids=True))
        self.types, self.segmenter = self.entries.types, Segmenter(bare_names=True)
        shown = ", ".join(self.types[:_TYPES_SHOWN]) + ", …" * (len(self.types) > _TYPES_SHOWN)
        note(f"{file.path}: {len(self.entries):,} entries, of the types {shown}.")

    def assess(self, sentences: Sequence[Sentence]) -> list[ScoredSentence]:
        found = list(self._find(sentences))
        return [
            ScoredSentence(own, min((span.score for span in own), default=1.0)) for own in found
        ]

    def tag_probabilities(self, sentences: Sequence[Sentence]) -> TagProbabilities:
        tags, found = Bioes(self.types), zip(sentences, self._find(sentences), strict=True)
        numbers = tags.encode(replace(one, entities=[s.span for s in own]) for one, own in found)
        probabilities = np.zeros((len(numbers), tags.size), np.float16)
        probabilities[np.arange(len(numbers)), numbers] = 1
        return probabilities

    def _find(self, sentences: Sequence[Sentence]) -> Iterator[list[ScoredSpan]]:
        texts = [_JOINER.sub(" ", " ".join(sentence.tokens)) for sentence in sentences]
        matches: list[list[tuple[int, int, int]]] = [[] for _ in texts]
        for place, start, last_word, group in find_phrases(
            self.entries.index, HashedWords.of(texts)
        ):
            matches[place].append((start, word_end(texts[place], last_word), group))
        rest = zip(texts, matches, strict=True)
        for document in documents(sentences):
            words = {token for sentence in document for token in sentence.tokens}
            for sentence in document:
                text, own = next(rest)
                yield list(self._longest(sentence.tokens, text, own, words)) if own else []

    def _longest(
        self, tokens: list[str], text: str, matches: list[tuple[int, int, int]], words: set[str]
    ) -> Iterator[ScoredSpan]:
        """The longest names from left to right, among `matches`. `words` are the document's."""
        starts = list(accumulate((len(token) + 1 for token in tokens), initial=0))
        possible = [
            (*place, reading, spelled)
            for start, end, group in matches
            if (spelled := spelled_by(text[start:end]))
            for reading in self.entries.readings(group, spelled)
            if (place := _tokens_of(reading, text, start, end, starts))
        ]
        edges = {at for first, last, _, _ in possible for at in (first, last - 1)}
        capitals, free = SentenceCapitals(tokens, words, edges), 0
        for first, last, (_, _, entries, common_nouns), spelled in possible:
            if first >= free and entries != common_nouns and capitals.are_misleading(first, last):
                entries = common_nouns
            if first >= free and entries:
                yield _span(first, last, entries, spelled)
                free = last


def _tokens_of(
    reading: SignedEntries, text: str, start: int, end: int, starts: list[int]
) -> tuple[int, int] | None:
    """The token span of these characters and their punctuation. None if it would cut a word."""
    for sign in reading.before.replace(" ", "")[::-1]:
        start -= 1 + text.endswith(" ", 0, start)
        if start < 0 or text[start] != sign:
            return None
    for sign in reading.after.replace(" ", ""):
        end += 1 + text.startswith(" ", end)
        if text[end - 1 : end] != sign:
            return None
    first, last = bisect_right(starts, start) - 1, bisect_right(starts, end - 1)
    rest = text[starts[first] : start] + text[end : starts[last] - 1]
    return None if any(map(str.isalnum, rest)) else (first, last)


def _span(first: int, last: int, entries: list[ListedName], spelled: str) -> ScoredSpan:
    kinds = list(dict.fromkeys(entry.types[0] for entry in entries))
    span = ScoredSpan(first, last, kinds[0], 1 / len(kinds))
    return span.with_id(agreed_id(entries, span.type, spelled))
