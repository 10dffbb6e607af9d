"""Texts whose mentions the user has marked: in [[double brackets]], or as a file's entities."""

import re
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path
from typing import NamedTuple

from entitype.common.errors import InputError
from entitype.common.progress import note, warn
from entitype.common.text import name_of
from entitype.formats.documents.file import DocumentFile, OutputNeeds
from entitype.formats.documents.records import Unit, batched, in_batches
from entitype.formats.documents.streaming import is_input_idle
from entitype.formats.labelled.options import ReadOptions
from entitype.formats.labelled.readers.surface import surface_of
from entitype.formats.labelled.reading import SentenceStream
from entitype.formats.results import Entity, MarkedSpan, MarkedText
from entitype.formats.sentences import Sentence

_MARK = re.compile(r"\[\[([^\[\]]*+)\]\]")
_DEFAULT_TYPE = "mention"


class TextMentions(NamedTuple):
    """A text, and the number of the document that it is part of. A mention's type may be empty."""

    text: str
    entities: list[Entity]
    document: int | None = None


def marked_batches(path: Path, options: ReadOptions) -> Iterator[list[MarkedText]]:
    """A text for each line of plain text, or for each sentence of a labelled file."""
    for batch in mention_batches(path, options, as_written=False):
        yield [MarkedText(text, [MarkedSpan(*one[:3]) for one in own]) for text, own, _ in batch]


def mention_batches(
    path: Path, options: ReadOptions, *, as_written: bool = True
) -> Iterator[list[TextMentions]]:
    """Texts with their mentions. With `as_written`, a record's text is not split into sentences."""
    name, numbers, mentions = name_of(path), count(1), 0
    for batch in _batches(path, options, as_written):
        marked = [
            _from_brackets(item, f"{name}, line {next(numbers)}")
            if isinstance(item, str)
            else _from_entities(item)
            for item in batch
        ]
        mentions += sum(len(one.entities) for one in marked)
        yield marked
    if not mentions:
        warn(f"{name} marks no mention. Write one as [[Ada Berg]], or give a labelled file.")


def _batches(path: Path, options: ReadOptions, as_written: bool) -> Iterator[Sequence[Unit]]:
    if (file := DocumentFile(path, options, OutputNeeds())).is_plain:
        lines = (record.unit for record in file.records())
        yield from batched(lines, str, is_input_idle if file.arriving else lambda: False)
        return
    reading = SentenceStream(path, options, as_written=as_written, default_type=_DEFAULT_TYPE)
    for number, batch in enumerate(in_batches(reading)):
        if not number:
            note(f"{reading.source.name}: {reading.layout}")
        yield batch
    reading.findings.warn()


def _from_brackets(line: str, place: str) -> TextMentions:
    text, mentions = "", []
    for number, part in enumerate(_MARK.split(line)):
        if number % 2 and part.strip():
            mentions.append(Entity(len(text), len(text) + len(part), part, "", 1.0))
        elif number % 2 or "[[" in part or "]]" in part:
            raise InputError(
                f"{place}: a mark is empty, unclosed or inside another. Write it as [[Ada Berg]]."
            )
        text += part
    return TextMentions(text, mentions)


def _from_entities(sentence: Sentence) -> TextMentions:
    (text, offsets), mentions = sentence.surface or surface_of(sentence.tokens), []
    for span in sentence.entities:
        start, end = offsets[span.start][0], offsets[span.end - 1][1]
        kind = "" if span.type == _DEFAULT_TYPE else span.type
        mentions.append(Entity(start, end, text[start:end], kind, 1.0))
    return TextMentions(text, mentions, sentence.document)
