"""Sentences that a teacher has labelled, with its doubts."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from entitype.finetune.data.records import Sentence
from entitype.finetune.models.bioes import Bioes

Chances = NDArray[np.float16]


@dataclass(frozen=True, slots=True, kw_only=True)
class Taught(Sentence):
    """`chances` is (tokens, tags): each token's probability of each of the teacher's `tags`."""

    tags: Bioes = field(compare=False, repr=False)
    chances: Chances = field(compare=False, repr=False)


def tag_chances(sentences: Sequence[Sentence], tags: Bioes) -> Chances | None:
    """(tokens, tags), if any sentence is taught. The others are certain of their own tags."""
    if not any(isinstance(sentence, Taught) for sentence in sentences):
        return None
    certain = np.eye(tags.size, dtype=np.float16)
    return np.concatenate(
        [
            tags.renumbered(s.chances, s.tags)
            if isinstance(s, Taught)
            else certain[tags.encode([s])]
            for s in sentences
        ]
    )
