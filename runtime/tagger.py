"""A tagger, for use from Python: it splits texts, and its model finds the entities."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING, Self

from entitype.common.hub import locate
from entitype.common.memory import collector_paused
from entitype.common.names import listed_file
from entitype.common.names.list_files import ListFile
from entitype.formats.limits import DOCUMENT_TOKENS
from entitype.formats.results import Entity, NameListOptions, ScoredSentence, ScoredSpan, TaggedText
from entitype.formats.segmenter import Tokens
from entitype.formats.sentences import Sentence
from entitype.runtime.decoding.bioes import TagProbabilities
from entitype.runtime.exported.format import EXPORTED
from entitype.runtime.linking.loading import open_linker
from entitype.runtime.lists.merging import merge_entities
from entitype.runtime.lists.model import ListModel
from entitype.runtime.models.model import Model

if TYPE_CHECKING:
    from entitype.runtime.linking.linker import Linker

# Sentences, each with the number of its text.
_Batch = list[tuple[int, Tokens]]
_Predict = Callable[[Sequence[Sentence]], list[list[ScoredSpan]]]


class Tagger:
    """Finds the entities in text.

    >>> tagger = Tagger.load("runs/exported")
    >>> [tagged] = tagger.tag(["Ada Berg left Oslo."])
    >>> [(entity.text, entity.type) for entity in tagged.entities]
    [('Ada Berg', 'PER'), ('Oslo', 'LOC')]
    """

    def __init__(
        self, model: Model, names: NameListOptions | None = None, linker: "Linker | None" = None
    ) -> None:
        self.linker = linker
        self._model, self.segmenter, self._list = model, model.segmenter, None
        if names and names.file is not None:
            self._list = ListModel(ListFile.find(names.file), names)

    @classmethod
    def load(
        cls, name: str | Path, *, names: str | Path | None = None, link: str | Path | None = None
    ) -> Self:
        """Open an exported tagger, in a folder or as `owner/name` on Hugging Face, or `names:FILE`.

        `names` is a list of names whose matches win, and `link` a corpus that gives titles.
        """
        model, linker = open_runnable(name, NameListOptions(), link)
        return cls(model, NameListOptions.of(names), linker)

    @property
    def types(self) -> list[str]:
        """The entity types that it can give."""
        return list(dict.fromkeys([*self._model.types, *(self._list.types if self._list else ())]))

    @property
    def needs(self) -> frozenset[str]:
        """Which of a sentence's `pos`, `heads` and `relations` its input must have.

        Plain text has none of them. A tagger with a parser needs none.
        """
        return self._model.needs

    def tag(self, texts: Iterable[str]) -> list[TaggedText]:
        """Tag plain texts. Each is one document, split as the training corpus was."""
        if isinstance(texts, str):
            raise TypeError('Give a list of texts, like tagger.tag(["Ada left Oslo."]).')
        tagged = self._tag(texts, lambda split: [own for own, _ in self._model.assess(split)])
        if self.linker:
            self.linker.link([entities for _, entities in tagged])
        return tagged

    def predict(self, sentences: Sequence[Sentence]) -> list[list[ScoredSpan]]:
        """Tag sentences that are already split into tokens."""
        if not all(isinstance(s, Sentence) and not isinstance(s.tokens, str) for s in sentences):
            raise TypeError('Give lists of tokens, like [Sentence(["Ada", "left", "."])].')
        return [assessed.spans for assessed in self.assess(sentences)]

    def assess(self, sentences: Sequence[Sentence]) -> list[ScoredSentence]:
        """As `predict`, with each sentence's certainty."""
        found = self._model.assess(sentences)
        if not self._list:
            return found
        entries, names = self._list.entries, self._list.assess(sentences)
        return [
            own._replace(
                spans=merge_entities(listed.spans, own.spans, entries, partial(_words, sentence))
            )
            for sentence, listed, own in zip(sentences, names, found, strict=True)
        ]

    def tag_probabilities(self, sentences: Sequence[Sentence]) -> TagProbabilities:
        """(tokens, tags) The model's probability of O, and then of B, I, E and S for each type."""
        return self._model.tag_probabilities(sentences)

    def assess_texts(self, texts: Sequence[str]) -> list[tuple[TaggedText, float]]:
        """As `tag` before linking, with the certainty of each text's least certain sentence."""
        least = [1.0] * len(texts)

        def predict(sentences: Sequence[Sentence]) -> list[list[ScoredSpan]]:
            found = self._model.assess(sentences)
            for sentence, (_, certainty) in zip(sentences, found, strict=True):
                number = sentence.document or 0
                least[number] = min(least[number], certainty)
            return [spans for spans, _ in found]

        return list(zip(self._tag(texts, predict), least, strict=True))

    def _tag(self, texts: Iterable[str], predict: _Predict) -> list[TaggedText]:
        tagged: list[TaggedText] = []
        batches = self._batches(texts, tagged)
        while self._tag_next(batches, tagged, predict):
            pass
        if self._list:  # which splits the texts itself, since a name may be part of a model's token
            listed = Tagger(self._list).tag(text for text, _ in tagged)
            for (_, names), (_, own) in zip(listed, tagged, strict=True):
                own[:] = merge_entities(names, own, self._list.entries, attrgetter("text"))
        return tagged

    def _batches(self, texts: Iterable[str], tagged: list[TaggedText]) -> Iterator[_Batch]:
        """Split the texts into batches of sentences, which bound memory.

        Only a text that is too long for one batch spans several. Each text is added to `tagged`,
        still without entities, before its sentences are yielded.
        """
        split: _Batch = []
        size = 0
        for number, text in enumerate(texts):
            if not isinstance(text, str):
                raise TypeError(f'Text {number} is {text!r:.40}. Give a string, or "" for none.')
            tagged.append(TaggedText(text, []))
            own = 0
            for tokens in self.segmenter.split(text):
                if size >= DOCUMENT_TOKENS and not 0 < own < DOCUMENT_TOKENS:
                    yield split
                    split, size, own = [], 0, 0
                split.append((number, tokens))
                size, own = size + len(tokens.texts), own + len(tokens.texts)
        yield split

    @collector_paused()
    def _tag_next(
        self, batches: Iterator[_Batch], tagged: list[TaggedText], predict: _Predict
    ) -> bool:
        if not (split := next(batches, None)):
            return False
        sentences = [Sentence(tokens.texts, document=number) for number, tokens in split]
        for (number, tokens), spans in zip(split, predict(sentences), strict=True):
            text, entities = tagged[number]
            for span in spans:
                start, end = tokens.starts[span.start], tokens.ends[span.end - 1]
                entity = Entity(start, end, text[start:end], span.type, span.score)
                entities.append(entity.with_id(span.id))
        return True


def open_runnable(
    name: str | Path, read: NameListOptions, link: str | Path | None
) -> "tuple[Model, Linker | None]":
    """Open a list of names or an exported tagger, which run without torch, and any linker."""
    if (file := listed_file(name)) is not None:
        return ListModel(ListFile.find(file), read), open_linker(link, None)
    from entitype.runtime.exported.folder import open_exported

    return open_exported(folder := locate(name, EXPORTED)), open_linker(link, folder)


def _words(sentence: Sentence, span: ScoredSpan) -> str:
    return " ".join(sentence.tokens[span.start : span.end])
