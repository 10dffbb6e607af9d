"""Selecting the sentences of a corpus whose words are most like those of some examples."""

import heapq
import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from xxhash import xxh3_64_intdigest

from entitype.common.cache import cache_folder, cached
from entitype.common.files import fingerprint, write_json
from entitype.common.manifest import Format
from entitype.common.progress import progress
from entitype.common.shards import SUBSETS, Corpus
from entitype.common.words import split_words
from entitype.formats.sentences import Sentence

_FILE = "sentences.json"
_CHOICE = Format("chosen-sentences", version=1, made_by="entitype distill", checked=(_FILE,))
_COLUMNS = ["text", "word_starts", "word_ends", "sentence_ends"]
# Shorter ones are mostly headings and list items, and longer ones lists that were run together.
_LENGTHS = range(6, 121)
# This is added to each length, so that one rare word cannot make a short text the best.
_EXTRA_WORDS = 10
_EXAMPLES = 300


class _Row(NamedTuple):
    """A row's words in lower case, and each sentence as its text and its range of those words."""

    words: list[str]
    sentences: list[tuple[str, int, int]]


def similar_sentences(corpus: Corpus, examples: Sequence[Sentence], *, count: int) -> list[str]:
    """Return the `count` most similar distinct sentences, or without examples a fixed sample.

    The choice reads the whole corpus twice, so it is cached.
    """

    def fill(folder: Path) -> dict[str, Any]:
        write_json(folder / _FILE, _best(corpus, examples, count))
        return {}

    key = fingerprint(corpus.fingerprint, [sentence.tokens for sentence in examples], count)
    cached(folder := cache_folder() / "sentences" / key, _CHOICE, fill)
    return list(json.loads((folder / _FILE).read_bytes()))


def sentences_about(corpus: Corpus, descriptions: Iterable[str]) -> list[Sentence]:
    """Return the sentences most like the descriptions of some types, to serve as examples.

    A random sample would hardly show a student a rare type.
    """
    names = [_as_sentence(description) for description in descriptions]
    return list(map(_as_sentence, similar_sentences(corpus, names, count=_EXAMPLES)))


def _as_sentence(text: str) -> Sentence:
    return Sentence([text[start:end] for start, end in split_words(text)])


def _best(corpus: Corpus, examples: Sequence[Sentence], count: int) -> list[str]:
    """Rank sentences by the weights of their own words and of their row's words.

    The row counts because a passage on the right subject also has names that the examples lack.
    Memory does not grow with the corpus.
    """
    weights = _word_weights(corpus, examples) if examples else {}
    best: list[tuple[float, int, str]] = []
    taken: set[str] = set()
    for words, sentences in _rows(corpus, "Choosing sentences"):
        sums = np.cumsum([0, *(weights.get(word, 0) for word in words)]).tolist()
        subject = sums[-1] / (len(words) + _EXTRA_WORDS)
        for text, first, end in sentences:
            if end - first in _LENGTHS and text not in taken:
                own = (sums[end] - sums[first]) / (end - first + _EXTRA_WORDS)
                heapq.heappush(best, (own + subject, xxh3_64_intdigest(text.encode()), text))
                taken.add(text)
                if len(best) > count:
                    taken.remove(heapq.heappop(best)[2])
    return [text for _, _, text in sorted(best, reverse=True)]


def _word_weights(corpus: Corpus, examples: Sequence[Sentence]) -> dict[str, float]:
    """Return the log ratio of each word's frequency in the examples to that in the corpus."""
    own = Counter(token.lower() for sentence in examples for token in sentence.tokens)
    in_corpus, size = Counter[str](), 0
    for words, _ in _rows(corpus, "Counting words"):
        in_corpus.update(filter(own.__contains__, words))
        size += len(words)
    ratio = size / own.total()
    # Counts are discounted by 0.5, since a single occurrence in the examples is partly chance.
    return {
        word: max(0.0, float(np.log(ratio * (own[word] - 0.5) / uses)))
        for word, uses in in_corpus.items()
        if word.isalpha()
    }


def _rows(corpus: Corpus, title: str) -> Iterator[_Row]:
    total = sum(shard["rows"] for subset in SUBSETS for shard in corpus.manifest["shards"][subset])
    with progress(title, total) as advance:
        for row in corpus.rows(_COLUMNS):
            text, starts, ends, sentence_ends = (row[name] for name in _COLUMNS)
            words = [text[start:end].lower() for start, end in zip(starts, ends, strict=True)]
            edges = pairwise([0, *sentence_ends])
            yield _Row(words, [(text[starts[a] : ends[b - 1]], a, b) for a, b in edges if b > a])
            advance()
