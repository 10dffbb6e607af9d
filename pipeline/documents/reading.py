"""Reads the documents that begin in one split. They do not depend on how the file was split."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import BinaryIO, NamedTuple

from entitype.common.records.fields import has_prose, key_for, text_field
from entitype.common.records.file import Record, RecordFile, quote_value
from entitype.common.records.json_files import has_content, is_json_lines, parse_json
from entitype.common.records.options import RecordOptions
from entitype.common.records.parquet import parquet_length, parquet_records
from entitype.common.records.record_table import (
    RecordTable,
    csv_of_texts,
    fields_of,
    no_header_error,
    open_table,
    text_of,
)
from entitype.common.text import decompressed, encoding_error
from entitype.pipeline import storage
from entitype.pipeline.documents.files import stem_and_format
from entitype.pipeline.dump.errors import changed_error
from entitype.pipeline.dump.sources import InputFile
from entitype.pipeline.dump.splits import Split, SplitReader

LONGEST_FILE = 1 << 20  # of text that is one document, in bytes
_FEWEST_BLANK_LINES = 20  # in the first LONGEST_FILE bytes, for blank lines to separate documents
_LINE, _BLANK_LINE = re.compile(rb"\n"), re.compile(rb"\n[ \t\r]{0,16}\n")
_NAME_FIELDS = ("title", "id")


class Document(NamedTuple):
    name: str  # may be empty
    text: str


@dataclass
class _StoredFile(RecordFile):
    """A record file on any of Beam's file systems.

    Line numbers are unknown inside a split, so errors quote the `current` line instead.
    """

    current: str = ""

    @classmethod
    def of(cls, source: InputFile, options: RecordOptions) -> "_StoredFile":
        if storage.size(source.name) != source.size:
            raise changed_error(source.name)
        file = cls(Path(source.name), options)
        file.name, file.encoding = source.name, source.encoding
        return file

    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        with storage.reading(self.name) as stored, decompressed(stored, self.name) as raw:
            yield raw

    def place(self, line: int) -> str:
        if self.current:
            return f"{self.name}, the line that begins {self.current[:60]!r}"
        return super().place(line)


def read_documents(split: Split, options: RecordOptions) -> Iterator[Document]:
    stem, file_format = stem_and_format(split.source.name)
    if file_format == "text":
        yield from _read_text(split, stem)
        return
    file = _StoredFile.of(split.source, options)
    if file_format != "csv":
        table = open_table(file, str(file_format))
    elif csv_file := csv_of_texts(file):
        table = RecordTable(csv_file.records, csv_file.sample, "a CSV file")
    else:
        raise no_header_error(file)
    key = _text_key(table, file)
    for line, record in _records(split, table, key, file):
        fields = fields_of(record, file, line)
        other = "" if key in fields else key_for("text", *fields)
        if other and has_prose([fields[other]]):
            message = (
                f"the record has {quote_value(other)}, "
                f"where the first ones have {quote_value(key)}."
            )
            raise file.error(line, f"{message} Give the text one name throughout the file.")
        names = (str(name) for name in map(fields.get, _NAME_FIELDS) if name not in (None, ""))
        yield Document(next(names, ""), text_of(fields.get(key), file, line))


def _text_key(table: RecordTable, file: RecordFile) -> str:
    if {"sitelinks", "claims"} <= table.sample.keys():
        raise file.error(0, "this is a Wikidata dump. It goes after --wikidata.")
    if not any(table.sample.values()):  # Spark writes parts without rows
        return file.options.columns.get("text", "text")
    values = table.sample[key := text_field(table.sample, file)]
    if values and not any(isinstance(value, str | list) for value in values):
        message = f"{quote_value(key)} holds no text, but {quote_value(values[0])}."
        raise file.error(0, f"{message} Name the field that does with --columns text=NAME.")
    return key


def _records(split: Split, table: RecordTable, key: str, file: _StoredFile) -> Iterator[Record]:
    """Yield the records of a split.

    JSON Lines can be read from any line. In other formats, a split gets the same share of the rows
    as it has of the bytes, so that even one large row group is shared among tasks.
    """
    source, file_format = split.source, stem_and_format(split.source.name)[1]
    if file_format == "json" and is_json_lines(file):
        texts = (text for line in _lines(split, _LINE) for text in line.split("\r"))
        for file.current in filter(has_content, texts):
            yield 0, parse_json(file.current, file, 0)
        return
    rows = parquet_length(file) if file_format == "parquet" else sum(1 for _ in table.records())
    if split.start == 0:
        file.findings.warn()
    start, end = (rows * edge // source.size for edge in (split.start, split.end))
    if file_format == "parquet":
        yield from islice(parquet_records(file, start, [key, *_NAME_FIELDS]), end - start)
    else:
        yield from islice(table.records(), start, end)


def _read_text(split: Split, stem: str) -> Iterator[Document]:
    """Yield a short file as one document, and a long one by paragraph or else by line."""
    source, opening = split.source, split.source.opening(LONGEST_FILE)
    if len(opening) < LONGEST_FILE:
        if split.start == 0:
            yield Document(stem, "\n".join(_lines(Split(source, 0, source.size), _LINE)))
    elif len(_BLANK_LINE.findall(opening)) < _FEWEST_BLANK_LINES:
        yield from (Document("", line) for line in _lines(split, _LINE) if line.strip())
    else:
        held, size = list[str](), 0
        for line in _lines(split, _BLANK_LINE):
            if held and (not line.strip() or size > LONGEST_FILE):
                yield Document("", "\n".join(held))
                held, size = [], 0
            if line.strip():
                held.append(line)
                size += len(line)
        if held:
            yield Document("", "\n".join(held))


def _lines(split: Split, marker: re.Pattern[bytes]) -> Iterator[str]:
    """Yield a split's lines. `InputFile` has already converted other encodings to UTF-8."""
    for line in SplitReader(split, marker, from_top=True).lines():
        try:
            yield line.decode().rstrip("\r").removeprefix("\ufeff")
        except UnicodeError:
            opening = line[:60].decode(errors="replace")
            place = f"{split.source.name}, the line that begins {opening!r}"
            raise encoding_error(place, "utf-8") from None
