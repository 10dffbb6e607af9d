"""What the training sentences hold, from which the features number their inputs."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from entitype.finetune.data.records import Sentence
from entitype.finetune.models.packing import Indices

UNKNOWN = 0


@dataclass(frozen=True)
class Vocabulary:
    """`words` are the exact forms, with their counts."""

    words: dict[str, int]
    pos: list[str]
    relations: list[str]
    types: list[str]

    @classmethod
    def learn(cls, sentences: Sequence[Sentence]) -> "Vocabulary":
        return cls(
            words=dict(Counter(token for sentence in sentences for token in sentence.tokens)),
            pos=sorted({tag for sentence in sentences for tag in sentence.pos or ()}),
            relations=sorted({name for sentence in sentences for name in sentence.relations or ()}),
            types=sorted({span.type for sentence in sentences for span in sentence.entities}),
        )

    def __add__(self, more: "Vocabulary") -> "Vocabulary":
        """What is new comes last, so the rest keeps its numbers."""
        pairs = (self.pos, more.pos), (self.relations, more.relations), (self.types, more.types)
        lists = (list(dict.fromkeys(own + added)) for own, added in pairs)
        return Vocabulary(dict(Counter(self.words) + Counter(more.words)), *lists)


class Numbering:
    """Numbers from 1 for the known items; all others are UNKNOWN."""

    def __init__(self, items: Iterable[str]) -> None:
        self.items = list(dict.fromkeys(items))
        self._numbers = {item: number for number, item in enumerate(self.items, 1)}
        self.size = len(self._numbers) + 1

    def __call__(self, items: Iterable[str]) -> Indices:
        return np.array([self._numbers.get(item, UNKNOWN) for item in items], dtype=np.int64)


_ZEROS = str.maketrans("123456789", "000000000")


def zero_digits(word: str) -> str:
    return word.translate(_ZEROS)
