"""A trained tagger, for use from Python."""

from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path

import torch

from entitype.common.errors import InputError
from entitype.common.hub import locate
from entitype.common.memory import collector_paused
from entitype.finetune.data.records import Sentence
from entitype.finetune.results import Entity, ScoredSpan, TaggedText
from entitype.finetune.storage import TAGGER, TaggerParts

_TEXTS_A_ROUND = 2000


class Tagger:
    """Finds the entities in text.

    >>> tagger = Tagger.load("runs/tagger")
    >>> [tagged] = tagger.tag(["Ada Berg left Oslo."])
    >>> [(entity.text, entity.type) for entity in tagged.entities]
    [('Ada Berg', 'PER'), ('Oslo', 'LOC')]
    """

    def __init__(self, parts: TaggerParts) -> None:
        self._network, self._syntax = parts.network, parts.syntax
        self.segmenter = parts.segmenter

    @classmethod
    def load(cls, name: str | Path, device: str | torch.device | None = None) -> "Tagger":
        """Open a tagger folder, or `owner/name` on Hugging Face. No code is run from either.

        The default device is a GPU where there is one.
        """
        return cls(TaggerParts.load(locate(name, TAGGER), choose_device(str(device or "auto"))))

    @property
    def types(self) -> list[str]:
        """The entity types that it can give."""
        return list(self._network.tags.types)

    @property
    def needs(self) -> frozenset[str]:
        """Which of a sentence's `pos`, `heads` and `relations` its input must have.

        Plain text has none of them. A tagger with a parser needs none.
        """
        return self._syntax.needs

    def tag(self, texts: Iterable[str]) -> list[TaggedText]:
        """Tag plain texts. Each is one document, split as the training corpus was."""
        if isinstance(texts, str):
            raise TypeError('Give a list of texts, like tagger.tag(["Ada left Oslo."]).')
        remaining = iter(texts)
        tagged = []
        while some := list(islice(remaining, _TEXTS_A_ROUND)):
            tagged += self._tag(some)
        return tagged

    def predict(self, sentences: Sequence[Sentence]) -> list[list[ScoredSpan]]:
        """Tag sentences that are already split into tokens."""
        parsed = self._syntax.for_tagging(sentences)
        return self._network.predict(self._network.examples(parsed, name="The input", reused=False))

    @collector_paused()
    def _tag(self, texts: list[str]) -> list[TaggedText]:
        split = [
            (number, tokens)
            for number, text in enumerate(texts)
            for tokens in self.segmenter.split(text)
        ]
        sentences = [Sentence(tokens.texts, document=n) for n, tokens in split]
        tagged = [TaggedText(text, []) for text in texts]
        for (number, tokens), spans in zip(split, self.predict(sentences), strict=True):
            text, entities = tagged[number]
            for span in spans:
                start, end = tokens.starts[span.start], tokens.ends[span.end - 1]
                entities.append(Entity(start, end, text[start:end], span.type, span.score))
        return tagged


def choose_device(name: str) -> torch.device:
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        return torch.empty(0, dtype=torch.float64, device=name).device
    except (RuntimeError, AssertionError, TypeError) as error:
        raise InputError(f"The device {name} cannot be used ({error}). Try cpu.") from None
