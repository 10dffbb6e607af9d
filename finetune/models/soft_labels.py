"""Sentences that a teacher has labelled, with its tag probabilities."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from entitype.formats.sentences import Sentence
from entitype.runtime.decoding.bioes import Bioes, TagProbabilities
from entitype.runtime.decoding.crf import CrfDecoder, TagScores

_LEAST_PROBABILITY = 1e-8


@dataclass(frozen=True, slots=True, kw_only=True)
class SoftLabelled(Sentence):
    """`tag_probabilities` is (tokens, tags), for the teacher's `tags`."""

    tags: Bioes = field(compare=False, repr=False)
    tag_probabilities: TagProbabilities = field(compare=False, repr=False)


def soft_labelled(
    sentences: Sequence[Sentence], tags: Bioes, tag_probabilities: TagProbabilities
) -> list[SoftLabelled]:
    """Label non-empty sentences. Their entities are the most probable legal path of tags."""
    lengths = np.array([len(sentence.tokens) for sentence in sentences])
    scores = np.log(tag_probabilities.astype(np.float32).clip(min=_LEAST_PROBABILITY))
    spans = CrfDecoder.untrained(tags).spans([TagScores(np.arange(len(lengths)), scores)], lengths)
    by_sentence = np.split(tag_probabilities, np.cumsum(lengths)[:-1])
    return [
        SoftLabelled(s.tokens, entities, s.document, tags=tags, tag_probabilities=own)
        for s, entities, own in zip(sentences, spans, by_sentence, strict=True)
    ]


def soft_labels_of(sentences: Sequence[Sentence], tags: Bioes) -> TagProbabilities | None:
    """Return (tokens, tags) if any sentence has soft labels. The others get one-hot rows."""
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
