"""Made-up sentences that show an added type what it is not.

A few sentences about the new type leave it free to claim the words of the tagger's earlier text.
That text is not stored, but its words are.
"""

import random
from collections.abc import Mapping, Sequence, Set
from dataclasses import replace
from itertools import accumulate

from entitype.formats.sentences import Sentence

# In each copy of a sentence, the share of its other words that are replaced too.
_SHARES = (0.25, 1.0)


def negative_sentences(
    sentences: Sequence[Sentence], types: Set[str], words: Mapping[str, int], seed: int
) -> list[Sentence]:
    """Copies without entities, in which `words` replace each name of the `types`, and more."""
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
