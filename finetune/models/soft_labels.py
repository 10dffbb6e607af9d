"""Sentences that a teacher has labelled, with its doubts."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import torch
from numpy.typing import NDArray

from entitype.finetune.layers.crf import Crf
from entitype.finetune.layers.packing import Packing
from entitype.formats.sentences import Sentence, spans_within
from entitype.runtime.decoding.bioes import Bioes

TagProbabilities = NDArray[np.float16]

_LEAST_CHANCE = 1e-8


@dataclass(frozen=True, slots=True, kw_only=True)
class SoftLabelled(Sentence):
    """`tag_probabilities` is (tokens, tags), for the teacher's `tags`."""

    tags: Bioes = field(compare=False, repr=False)
    tag_probabilities: TagProbabilities = field(compare=False, repr=False)


def soft_labelled(
    sentences: Sequence[Sentence], tags: Bioes, tag_probabilities: TagProbabilities
) -> list[SoftLabelled]:
    """Sentences, none of them empty, whose entities are the legal path of the likeliest tags."""
    lengths = np.array([len(sentence.tokens) for sentence in sentences])
    packing, ends = Packing.of(lengths), np.cumsum(lengths)
    rows, path = packing.rows(ends - lengths), np.zeros(len(tag_probabilities), np.int64)
    scores = torch.as_tensor(tag_probabilities[rows]).float().clamp(min=_LEAST_CHANCE).log()
    path[rows] = Crf(tags).decode(scores, packing).numpy()
    spans = list(tags.decode(path, ends - lengths))
    return [
        SoftLabelled(
            s.tokens,
            spans_within(spans, a, b),
            s.document,
            tags=tags,
            tag_probabilities=tag_probabilities[a:b],
        )
        for s, a, b in zip(sentences, (ends - lengths).tolist(), ends.tolist(), strict=True)
    ]


def soft_labels_of(sentences: Sequence[Sentence], tags: Bioes) -> TagProbabilities | None:
    """(tokens, tags), if any sentence is taught. The others are certain of their own tags."""
    if not any(isinstance(sentence, SoftLabelled) for sentence in sentences):
        return None
    certain = np.eye(tags.size, dtype=np.float16)
    return np.concatenate(
        [
            tags.renumbered(s.tag_probabilities, s.tags)
            if isinstance(s, SoftLabelled)
            else certain[tags.encode([s])]
            for s in sentences
        ]
    )
