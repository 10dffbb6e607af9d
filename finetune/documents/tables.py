"""JSON, Parquet and `datasets` as tables of records, and which of their fields is the text."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from entitype.common.records.file import shown
from entitype.finetune.data.readers.arrow import (
    dataset_records,
    parquet_batches,
    parquet_rows,
    parquet_schema,
)
from entitype.finetune.data.readers.fields import mostly
from entitype.finetune.data.readers.json_files import json_records, parse_json
from entitype.finetune.data.readers.names import given_key, named
from entitype.finetune.data.source import Source
from entitype.finetune.documents.records import Fields, Table

Rows = Callable[[], Iterator[tuple[int, Any]]]

_SAMPLE_ROWS = 200
_ESCAPED_SURROGATE, _SURROGATE = re.compile(r"\\u[dD][89a-fA-F]"), re.compile("[\ud800-\udfff]")
# Unlike orjson, it keeps integers of any size, and takes the NaN that Python writes.
_DECODER = json.JSONDecoder(parse_constant=lambda _: None)


def json_table(source: Source) -> Table | None:
    return _table(lambda: _json_rows(source), "JSON", source)


def dataset_table(source: Source) -> Table | None:
    return _table(lambda: dataset_records(source)[0], "a data set", source)


def parquet_table(source: Source) -> Table | None:
    schema = parquet_schema(source)
    if len(set(schema.names)) < len(schema.names):
        raise source.error(0, "two columns have the same name. Rename one.")
    table = _table(lambda: parquet_rows(source), "Parquet", source, schema.names)
    return table and table._replace(schema=schema, batches=lambda: parquet_batches(source))


def _table(rows: Rows, description: str, source: Source, keys: Sequence[str] = ()) -> Table | None:
    """None where a record is not one text or sentence, as with a word a record."""
    sample = [record for _, record in islice(rows(), _SAMPLE_ROWS)]
    if not mostly([record for record in sample if record] or [{}], lambda r: isinstance(r, dict)):
        return None
    values: dict[str, list[Any]] = {key: [] for key in keys}
    for record in (record for record in sample if isinstance(record, dict)):
        for key, value in record.items():
            values.setdefault(key, []).extend([] if value is None else [value])
    text_key = _text_key(values, source)
    if not text_key and not any(isinstance(v[0], list | dict) for v in values.values() if v):
        return None

    def objects() -> Iterator[tuple[int, Fields]]:
        for line, record in rows():
            if not isinstance(record, dict | None):
                remedy = 'Each must be an object, like {"text": "..."}.'
                raise source.error(line, f"{shown(record)} is no record. {remedy}")
            yield line, record or {}

    return Table(objects, list(values), text_key, description)


def _text_key(values: dict[str, list[Any]], source: Source) -> str | None:
    keys, given = list(values), source.options.columns
    if "word" in given:
        return None
    usual = [keys[at] for at in named("text", keys)]
    nested = [key for key in keys if mostly(values[key], lambda v: isinstance(v, list | dict))]
    is_within = any(key in nested for key in usual)  # as in Label Studio's `data`
    if name := given.get("text"):
        return None if is_within and name not in keys else given_key("text", keys, source)
    words = [value for at in named("word", keys) for value in values[keys[at]] if value]
    if mostly(words, lambda value: isinstance(value, list) and isinstance(value[0], str)):
        return None
    strings = [key for key in keys if mostly(values[key], lambda value: isinstance(value, str))]
    prose = [key for key in strings if any(" " in str(value) for value in values[key])]
    if mostly(words, lambda value: isinstance(value, str)):
        return next((key for key in usual if key in prose), None)
    if found := [key for key in usual if key in strings] or [k for k in usual if not values[k]]:
        return found[0]
    return strings[0] if len(strings) == 1 and not is_within and (prose or not nested) else None


def _json_rows(source: Source) -> Iterator[tuple[int, Any]]:
    """The records that `json_records` gives, under the same numbers, with exact values."""
    lines = (pair for pair in enumerate(source.lines(), 1) if pair[1].strip(" \t\x1a"))
    head = list(islice(lines, 2))
    if head[1:] and re.fullmatch(r"\s*(\{.*\}|\[.*\]|null)\s*", head[0][1]):
        yield from ((line, _parsed(text, source, line)) for line, text in chain(head, lines))
    elif head:
        whole = _parsed(source.whole_text("Save it as JSON Lines."), source, 1)
        source.unit = "record"
        if isinstance(whole, dict) and not any(isinstance(v, list | dict) for v in _texts(whole)):
            whole = [whole]
        yield from enumerate(whole, 1) if isinstance(whole, list) else json_records(source)


def _texts(record: Fields) -> list[Any]:
    """The values that may be its text. They are lists or objects where it wraps the records."""
    values = list(record.values())
    return [values[at] for at in named("text", list(record))] or values


def _parsed(text: str, source: Source, line: int) -> Any:
    try:
        value = _DECODER.decode(text)
    except (ValueError, RecursionError):
        return parse_json(text, source, line)  # which names the place and the remedy
    if _ESCAPED_SURROGATE.search(text):
        mended, halves = _SURROGATE.subn("\ufffd", json.dumps(value, ensure_ascii=False))
        if halves:
            detail = "half of an emoji or other character is replaced by U+FFFD."
            source.report("records with half a character", line, detail)
            return _DECODER.decode(mended)
    return value
