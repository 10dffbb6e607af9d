"""Synthetic negative examples for a type that is added to a trained tagger.

Trained on a few sentences, the new type could claim words of the tagger's earlier text. That text
is not stored, but its vocabulary is.
"""

import random
from collections.abc import Mapping, Sequence, Set
from dataclasses import replace
from itertools import accumulate

from entitype.formats.sentences import Sentence

# A sentence has one copy for each of these: the share of its other words that are replaced too.
_SHARES = (0.25, 1.0)


def negative_sentences(
    sentences: Sequence[Sentence], types: Set[str], words: Mapping[str, int], seed: int
) -> list[Sentence]:
    """Return unlabelled copies in which `words` replace the names of `types`, and some others."""
    named = {
        token.lower()
        for sentence in sentences
        for start, end, kind in sentence.entities
        if kind in types
        for token in sentence.tokens[start:end]
    }
    pool = [word for word in words if word.lower() not in named]
    rng, weights = random.Random(seed), list(accumulate(words[word] ** 0.5 for word in pool))

    def copy(sentence: Sentence, share: float) -> Sentence:
        inside = {at for s in sentence.entities if s.type in types for at in range(s.start, s.end)}
        drawn = rng.choices(pool, cum_weights=weights, k=len(sentence.tokens))
        tokens = [
            drawn[at] if at in inside or rng.random() < share else token
            for at, token in enumerate(sentence.tokens)
        ]
        return replace(sentence, tokens=tokens, entities=[], document=None)

    return [copy(sentence, share) for share in _SHARES for sentence in sentences] if pool else []
