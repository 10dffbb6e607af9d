"""The documents that begin in one split. They are the same however the file was split."""

import json
import re
from collections.abc import Collection, Iterator
from contextlib import closing
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from entitype.common.errors import InputError
from entitype.common.text import detect_encoding
from entitype.pipeline import storage
from entitype.pipeline.documents.files import stem_and_form
from entitype.pipeline.dump.faults import changed
from entitype.pipeline.dump.sources import InputFile
from entitype.pipeline.dump.splits import Records, Split

LONGEST_FILE = 1 << 20  # of text that is one document, in bytes
_FEWEST_BLANK_LINES = 20  # in that much of a file whose documents they part
_LINE, _BLANK_LINE = re.compile(rb"\n"), re.compile(rb"\n[ \t\r]{0,16}\n")
_NAME_FIELDS = ("title", "id")
_ROWS_AT_ONCE = 256


class Document(NamedTuple):
    name: str  # may be empty
    text: str


def read_documents(split: Split, text_field: str) -> Iterator[Document]:
    stem, form = stem_and_form(split.source.name)
    if form == "text":
        return _read_text(split, stem)
    return (_read_parquet if form == "parquet" else _read_json_lines)(split, text_field)


def _read_text(split: Split, stem: str) -> Iterator[Document]:
    source, opening = split.source, _opening(split.source)
    if len(opening) < LONGEST_FILE:
        if split.start == 0:
            yield Document(stem, "\n".join(_lines(Split(source, 0, source.size), _LINE, opening)))
    elif len(_BLANK_LINE.findall(opening)) < _FEWEST_BLANK_LINES:
        yield from (Document("", line) for line in _lines(split, _LINE, opening) if line.strip())
    else:
        held, size = list[str](), 0
        for line in _lines(split, _BLANK_LINE, opening):
            if held and (not line.strip() or size > LONGEST_FILE):
                yield Document("", "\n".join(held))
                held, size = [], 0
            if line.strip():
                held.append(line)
                size += len(line)
        if held:
            yield Document("", "\n".join(held))


def _read_json_lines(split: Split, text_field: str) -> Iterator[Document]:
    name = split.source.name
    for line in filter(str.strip, _lines(split, _LINE, _opening(split.source))):
        place = f"{name}: the line that begins {line[:60]!r}"
        try:
            record = json.loads(line, strict=False)  # unlike orjson, it takes Python's own NaN
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict):
            raise InputError(
                f"{place} is no whole JSON object. Put one document on each line, as "
                f'{{"{text_field}": "…"}}. A Wikidata dump goes after --wikidata.'
            )
        yield _document(record, _text_key(record, text_field, place), place)


def _read_parquet(split: Split, text_field: str) -> Iterator[Document]:
    """A split has the same share of the rows as of the bytes, so one large row group is shared."""
    source = split.source
    if storage.size(source.name) != source.size:
        raise changed(source.name)
    with storage.reading(source.name) as file:
        try:
            stored = pq.ParquetFile(file, pre_buffer=False, buffer_size=1 << 20)
            key = _text_key(fields := stored.schema_arrow.names, text_field, source.name)
            columns = [field for field in fields if field in (key, *_NAME_FIELDS)]
            rows = stored.metadata.num_rows
            start, end = (rows * edge // source.size for edge in (split.start, split.end))
            for number, record in enumerate(_rows(stored, columns, start, end), start + 1):
                yield _document(record, key, f"{source.name}, row {number}")
        except (pa.ArrowException, OSError) as error:
            if getattr(error, "errno", None):
                raise
            raise InputError(
                f"{source.name} is no whole Parquet file ({error}). Copy or export it again."
            ) from None


def _rows(stored: pq.ParquetFile, columns: list[str], start: int, end: int) -> Iterator[Any]:
    passed = 0
    for group in range(stored.num_row_groups):
        if passed + (size := stored.metadata.row_group(group).num_rows) <= start:
            passed += size
            continue
        for batch in stored.iter_batches(_ROWS_AT_ONCE, [group], columns, use_threads=False):
            if passed >= end:
                return
            yield from batch[max(0, start - passed) : end - passed].to_pylist()
            passed += len(batch)


def _text_key(fields: Collection[str], text_field: str, place: str) -> str:
    for key in (text_field, *fields):
        if key in fields and key.strip().lower() == text_field.lower():
            return key
    raise InputError(
        f"{place} has no field {text_field!r}, but {', '.join(list(fields)[:12]) or 'none'}. "
        "Name the one that holds the text with --set text_field=NAME."
    )


def _document(record: dict[str, Any], key: str, place: str) -> Document:
    text = record[key]
    if isinstance(text, list) and all(isinstance(paragraph, str) for paragraph in text):
        text = "\n\n".join(text)
    elif text is None or text != text:  # pandas has NaN for a missing text
        text = ""
    if not isinstance(text, str):
        raise InputError(
            f"{place} has no text in {key!r}, but {str(text)[:40]}. Name the field that holds the "
            "text with --set text_field=NAME."
        )
    names = (record.get(field) for field in _NAME_FIELDS)
    return Document(next((str(name) for name in names if name not in (None, "")), ""), text)


def _opening(source: InputFile) -> bytes:
    held = bytearray()
    with closing(source.chunks()) as chunks:
        for _, content in chunks:
            held += content
            if len(held) >= LONGEST_FILE:
                break
    return bytes(held[:LONGEST_FILE])


def _lines(split: Split, marker: re.Pattern[bytes], opening: bytes) -> Iterator[str]:
    """`opening` tells cp1252 from UTF-8. Other encodings were recoded on the way here."""
    encoding = detect_encoding(opening, split.source.name)
    for line in Records(split, marker, from_top=True).lines():
        try:
            yield line.decode(encoding).rstrip("\r").removeprefix("\ufeff")
        except UnicodeError:
            raise InputError(
                f"{split.source.name}: the line that begins {line[:60].decode(errors='replace')!r} "
                f"is not {encoding}. Save the whole file as UTF-8."
            ) from None
