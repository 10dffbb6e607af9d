"""The sentences that a biaffine parser reads, and its predictions as their fields."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from entitype.common.arrays import Floats, Integers
from entitype.formats.sentences import Sentence

LONGEST = 250
"""Arcs cost the square of a sentence's length, so a longer one is parsed in parts."""


def parts_of(sentence: Sentence) -> list[Sentence]:
    """Split a long sentence for parsing. A word whose head is in another part becomes a root."""
    if len(sentence.tokens) <= LONGEST:
        return [sentence]
    parts = []
    for start in range(0, len(sentence.tokens), LONGEST):
        span = slice(start, start + LONGEST)
        heads = [h - start if 0 < h - start <= LONGEST else 0 for h in (sentence.heads or [])[span]]
        pos, relations = (sentence.pos or [])[span], (sentence.relations or [])[span]
        parts.append(Sentence(sentence.tokens[span], [], sentence.document, pos, heads, relations))
    return parts


def best_known(scores: Floats) -> Integers:
    """Each row's best class. Class 0, for values unseen in training, wins only if it is alone."""
    scores[:, 0] = -np.inf
    best: Integers = scores.argmax(1)
    return best


def with_syntax(
    sentences: Sequence[Sentence], predicted: Integers, pos: list[str], relations: list[str]
) -> list[Sentence]:
    """`predicted` is (tokens, 3): part of speech, head within its part, and relation."""
    pos, relations, parsed, end = ["", *pos], ["", *relations], [], 0
    for sentence in sentences:
        tags, heads, labels = predicted[end : (end := end + len(sentence.tokens))].T
        part_starts = np.arange(len(heads)) // LONGEST * LONGEST
        parsed.append(
            replace(
                sentence,
                pos=[pos[number] for number in tags],
                heads=np.where(heads > 0, heads + part_starts, 0).tolist(),
                relations=[relations[number] for number in labels],
            )
        )
    return parsed
