"""Texts whose mentions the user has marked: in [[double brackets]], or as a file's entities."""

import re
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path

from entitype.common.errors import InputError
from entitype.common.progress import note, warn
from entitype.common.text import name_of
from entitype.formats.documents.arriving import nothing_has_arrived
from entitype.formats.documents.file import DocumentFile, Wanted
from entitype.formats.documents.records import Unit, batched
from entitype.formats.labelled.options import ReadOptions
from entitype.formats.labelled.readers.surface import surface_of
from entitype.formats.labelled.reading import Reading
from entitype.formats.results import MarkedSpan, MarkedText
from entitype.formats.sentences import Sentence

_MARK = re.compile(r"\[\[([^\[\]]*+)\]\]")


def marked_batches(path: Path, options: ReadOptions) -> Iterator[list[MarkedText]]:
    """A text for each line of plain text, or for each sentence of a labelled file."""
    name, numbers, mentions = name_of(path), count(1), 0
    for batch in _batches(path, options):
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


def _batches(path: Path, options: ReadOptions) -> Iterator[Sequence[Unit]]:
    if (file := DocumentFile(path, options, Wanted())).is_plain:
        lines = (record.unit for record in file.records())
        yield from batched(lines, str, nothing_has_arrived if file.arriving else lambda: False)
        return
    reading = Reading(path, options)
    for number, batch in enumerate(batched(reading, lambda sentence: sentence)):
        if not number:
            note(f"{reading.source.name}: {reading.layout}")
        yield batch
    reading.findings.warn()


def _from_brackets(line: str, place: str) -> MarkedText:
    text, mentions = "", []
    for number, part in enumerate(_MARK.split(line)):
        if number % 2 and part.strip():
            mentions.append(MarkedSpan(len(text), len(text) + len(part), part))
        elif number % 2 or "[[" in part or "]]" in part:
            raise InputError(
                f"{place}: a mark is empty, unclosed or inside another. Write it as [[Ada Berg]]."
            )
        text += part
    return MarkedText(text, mentions)


def _from_entities(sentence: Sentence) -> MarkedText:
    text, offsets = surface_of(sentence.tokens)
    spans = [(offsets[span.start][0], offsets[span.end - 1][1]) for span in sentence.entities]
    return MarkedText(text, [MarkedSpan(start, end, text[start:end]) for start, end in spans])
