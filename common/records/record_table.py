"""Any file of records as a table, and a table of texts with the field that holds them."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any, Literal, NamedTuple

from entitype.common.errors import InputError
from entitype.common.records.csv_files import CsvFile, csv_with_header, csv_without_header
from entitype.common.records.fields import (
    SAMPLE_RECORDS,
    Sample,
    has_prose,
    key_for,
    normalise_field_name,
    sample_of,
)
from entitype.common.records.file import Record, RecordFile, quote_value
from entitype.common.records.json_files import is_json, json_records

PARQUET = "Parquet"

_NOT_READ = {
    b"PK\x03\x04": "a zip archive or a workbook. Unpack it, or save the sheet as CSV",
    b"\xd0\xcf\x11\xe0": "an old Office file. Save the sheet as CSV",
    b"%PDF-": "a PDF file. Extract its text first",
    b"\xfd7zXZ": "packed with xz. Unpack it first",
    b"\x28\xb5\x2f\xfd": "packed with zstd. Unpack it first",
    b"x\x9c": "packed with zlib, like spaCy's DocBin. Export it as CoNLL or JSON Lines",
}
_NUMBER = re.compile(r"-?\d+")
_DIGITS = re.compile(r"\d+")
_HASH_OR_ADDRESS = re.compile(r"(?=\S*\d)(?=\S*[a-f])[\da-f-]{6,}|[^\s@]+@\S+|\w+://\S+")


class RecordTable(NamedTuple):
    """Records, and a sample of their fields. Each call of `records` starts at the top."""

    records: Callable[[], Iterator[Record]]
    sample: Sample
    description: str

    @classmethod
    def of(
        cls, records: Callable[[], Iterator[Record]], description: str, keys: Sequence[str] = ()
    ) -> "RecordTable":
        first = (record for _, record in islice(records(), SAMPLE_RECORDS))
        return cls(records, sample_of(first, keys), description)


def record_format(file: RecordFile) -> Literal["parquet", "json"] | None:
    """The format, by the file's content. None means lines of text, which may be CSV."""
    with file.open() as raw:
        start = raw.read(8)
    if start.startswith(b"PAR1\x15"):
        return "parquet"
    for magic, what in _NOT_READ.items():
        if start.startswith(magic):
            raise file.error(0, f"this is {what}.")
    return "json" if is_json(first_lines(file, 20)) else None


def first_lines(file: RecordFile, count: int) -> list[str]:
    """The beginnings of the first lines that are not blank."""
    return [line[:10_000] for line in islice(filter(str.strip, file.lines()), count)]


def open_table(file: RecordFile, file_format: str) -> RecordTable:
    """Open a file in the format that `record_format` gave."""
    if file_format == "json":
        return RecordTable.of(lambda: json_records(file), "JSON")
    from entitype.common.records.parquet import parquet_records, parquet_schema

    return RecordTable.of(lambda: parquet_records(file), PARQUET, parquet_schema(file).names)


def csv_of_texts(file: RecordFile) -> CsvFile | None:
    """The file as CSV, if its header names a column of texts or words, or --columns numbers one."""
    given = [file.options.columns.get(role, "") for role in ("text", "word")]
    wanted = {normalise_field_name(name) for name in given if name and not _NUMBER.fullmatch(name)}

    def is_header(cells: list[str]) -> bool:
        is_named = key_for("text", *cells) or key_for("word", *cells)
        is_numbered = cells[0].isdecimal() and "text" not in cells
        return bool(is_named or wanted & {*map(normalise_field_name, cells)}) and not is_numbered

    def is_surely_one(cells: list[str]) -> bool:
        names = {*map(normalise_field_name, cells)}
        is_named = names & {"text", *wanted} or key_for("body", *cells)
        return bool(is_named) and not has_prose(cells) and not any(map(str.isdecimal, names))

    csv_file = csv_with_header(file, is_header, is_surely_one)
    if csv_file and wanted:
        return csv_file
    if csv_file and _header_is_a_record(csv_file):
        csv_file = None
    if _NUMBER.fullmatch(given[0]) and not (csv_file and has_sure_header(csv_file)):
        return csv_without_header(file)
    return csv_file


def has_sure_header(csv_file: CsvFile) -> bool:
    """Whether the header has `text`, or two usual names. `ann,content` may as well be a record."""
    roles = ("text", "word", "id", "document", "tag", "spans")
    usual = [cell for cell in csv_file.header if any(key_for(role, cell) for role in roles)]
    return len(usual) > 1 or "text" in map(normalise_field_name, usual)


def no_header_error(file: RecordFile, more: str = "") -> InputError:
    csv_file = csv_without_header(file)
    cells = ", ".join(map(quote_value, csv_file.top[0][1][:12] if csv_file.top else []))
    return file.error(
        0,
        f"no header names a column of texts (the first row: {cells}). Name it with --columns "
        f"text=NAME, or text=NUMBER if there is no header{more}.",
    )


def fields_of(record: Any, file: RecordFile, line: int) -> dict[str, Any]:
    if not isinstance(record, dict | None):
        remedy = 'Each must be an object, like {"text": "..."}.'
        raise file.error(line, f"{quote_value(record)} is no record. {remedy}")
    return record or {}


def text_of(value: Any, file: RecordFile, line: int, *, paragraphs: bool = True) -> str:
    """A field's value as text. A list of paragraphs is joined; null and numbers give no text."""
    if paragraphs and isinstance(value, list) and all(isinstance(part, str) for part in value):
        return "\n\n".join(value)
    if isinstance(value, list | dict | bytes):
        remedy = "Correct the record, or name another field with --columns text=NAME."
        raise file.error(line, f"{quote_value(value)} is no text. {remedy}")
    return value if isinstance(value, str) else ""


def _header_is_a_record(csv_file: CsvFile) -> bool:
    """Whether `text` or `data` is only a cell's value, as in `a1,data,Ada left.`"""
    usual = [name for name in csv_file.sample if key_for("text", name)]
    others = [name for name, own in csv_file.sample.items() if name not in usual and has_prose(own)]
    is_sure = "text" in map(normalise_field_name, usual) or key_for("word", *csv_file.names)
    if has_prose(texts := [cell for name in usual for cell in csv_file.sample[name]]):
        values = [
            _looks_like_a_cell(*pair) for pair in csv_file.sample.items() if pair[0] not in usual
        ]
        has_a_sentence = any(name.endswith(".") and name.count(" ") > 1 for name in others)
        return has_a_sentence or (any(values) and (all(values) or not is_sure))
    return bool(texts) and bool(csv_file.line > 1 or has_prose(others) or (others and not is_sure))


def _looks_like_a_cell(name: str, below: Sequence[str]) -> bool:
    """Whether a header's cell recurs in its column, or is an id or an address like those there."""
    return _shape(name) in map(_shape, below)


def _shape(cell: str) -> str:
    return "@" if _HASH_OR_ADDRESS.fullmatch(cell) else _DIGITS.sub("0", cell)
