"""Data augmentation: copies of labelled sentences, with other names of the same types."""

import random
from collections import defaultdict
from collections.abc import Mapping, Sequence

from entitype.formats.sentences import Sentence, Span

_SWAP_PROBABILITY = 0.5
# Every eighth copy, starting with the first, keeps its own names.
_UNCHANGED_EVERY = 8
# A name from the labelled file is this many times as likely to be drawn as one of the teacher's.
_GOLD_WEIGHT = 5


def augmented_copies(
    gold: Sequence[Sentence], soft_labelled: Sequence[Sentence], *, count: int, seed: int
) -> list[Sequence[Sentence]]:
    """Return `count` copies of `gold`. Swapping names makes a student learn their contexts too."""
    names = defaultdict(list)
    for sentence in [*soft_labelled, *[*gold] * _GOLD_WEIGHT]:
        for start, end, kind in sentence.entities:
            names[kind].append(sentence.tokens[start:end])
    rng = random.Random(seed)
    return [
        [_swapped(sentence, names, rng) for sentence in gold] if number % _UNCHANGED_EVERY else gold
        for number in range(count)
    ]


def _swapped(
    sentence: Sentence, names: Mapping[str, Sequence[list[str]]], rng: random.Random
) -> Sentence:
    tokens: list[str] = []
    entities, done = [], 0
    for start, end, kind in sentence.entities:
        tokens += sentence.tokens[done:start]
        name = (
            rng.choice(names[kind])
            if rng.random() < _SWAP_PROBABILITY
            else sentence.tokens[start:end]
        )
        entities.append(Span(len(tokens), len(tokens) + len(name), kind))
        tokens += name
        done = end
    return Sentence(tokens + sentence.tokens[done:], entities, sentence.document)
