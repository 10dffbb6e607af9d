"""Sentences that a teacher has labelled, with its doubts."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import torch
from numpy.typing import NDArray

from entitype.finetune.data.records import Sentence, spans_within
from entitype.finetune.models.bioes import Bioes
from entitype.finetune.models.crf import Crf
from entitype.finetune.models.packing import Packing

Chances = NDArray[np.float16]

_LEAST_CHANCE = 1e-8


@dataclass(frozen=True, slots=True, kw_only=True)
class Taught(Sentence):
    """`chances` is (tokens, tags): each token's probability of each of the teacher's `tags`."""

    tags: Bioes = field(compare=False, repr=False)
    chances: Chances = field(compare=False, repr=False)


def taught(sentences: Sequence[Sentence], tags: Bioes, chances: Chances) -> list[Taught]:
    """Sentences, none of them empty, whose entities are the legal path of the likeliest tags."""
    lengths = np.array([len(sentence.tokens) for sentence in sentences])
    packing, ends = Packing.of(lengths), np.cumsum(lengths)
    rows, path = packing.rows(ends - lengths), np.zeros(len(chances), np.int64)
    scores = torch.as_tensor(chances[rows]).float().clamp(min=_LEAST_CHANCE).log()
    path[rows] = Crf(tags).decode(scores, packing).numpy()
    spans = list(tags.decode(path, ends - lengths))
    return [
        Taught(s.tokens, spans_within(spans, a, b), s.document, tags=tags, chances=chances[a:b])
        for s, a, b in zip(sentences, (ends - lengths).tolist(), ends.tolist(), strict=True)
    ]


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
