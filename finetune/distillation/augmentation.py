"""Labelled sentences again and again, with other names of the same types in them."""

import random
from collections import defaultdict
from collections.abc import Mapping, Sequence

from entitype.formats.sentences import Sentence, Span

_SWAP_PROBABILITY = 0.5
# One copy in so many is left as it is, starting with the first.
_UNCHANGED_EVERY = 8
# A labelled name is drawn as often as this many of the teacher's.
_GOLD_WEIGHT = 5


def augmented_copies(
    gold: Sequence[Sentence], soft_labelled: Sequence[Sentence], *, count: int, seed: int
) -> list[Sequence[Sentence]]:
    """Plain copies would teach their names by heart. These teach their contexts too."""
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
