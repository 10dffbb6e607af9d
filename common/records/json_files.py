"""JSON and JSON Lines as numbered records."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from entitype.common.records.fields import columns_for_role, key_for
from entitype.common.records.file import Record, RecordFile

MAX_NESTING = 100

_STRING = r'"(?:[^"\\]|\\.)*+"'
# A comment before JSON that was pasted from somewhere is for `parse_json` to refuse.
_OPENING = re.compile(
    rf"(?:(?:```|//).*\n)*+(?:\s*\[?\s*(?:null|\[\]|\{{\}})\s*,?)*+"
    rf"\s*(?:(?:\[\s*)*+(?:\{{\s*{_STRING}\s*:|{_STRING}\s*,\s*(?:\{{|\[\s*[\[\]{{]))"
    rf"|(?:\[\s*){{2,}}+(?:{_STRING}\s*,|\d+\s*,\s*(?:\[|{_STRING}))|\[{{9}})"
)
_FENCE = re.compile(r"(?m)^```\w*$")
_WHOLE_VALUE = re.compile(r'\s*(\{.*\}|\[.*\]|".*"|null)\s*')
_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[][{}]')
_ESCAPED_SURROGATE, _SURROGATE = re.compile(r"\\u[dD][89a-fA-F]"), re.compile("[\ud800-\udfff]")
# Unlike orjson, it keeps integers of any size, and takes the NaN that Python writes.
_DECODER = json.JSONDecoder(parse_constant=lambda _: None, strict=False)


def is_json(lines: Sequence[str]) -> bool:
    """Whether a file's first non-blank lines start JSON.

    Plain text may start with a bracket too.
    """
    return bool(_OPENING.match("\n".join(lines[:20])))


def is_json_lines(file: RecordFile) -> bool:
    head = list(islice(_filled_lines(file), 2))
    return len(head) == 2 and bool(_WHOLE_VALUE.fullmatch(head[0][1]))


def json_records(file: RecordFile) -> Iterator[Record]:
    """Each record with its line, or with its number if the whole file is one JSON value."""
    records: Iterable[Record] = ()
    if is_json_lines(file):
        records = ((line, parse_json(text, file, line)) for line, text in _filled_lines(file))
    elif any(_filled_lines(file)):
        file.unit = "line"
        whole = parse_json(_FENCE.sub("", file.whole_text("Save it as JSON Lines.")), file, 1)
        file.unit = "record"
        has_one_list = isinstance(whole, dict) and len(whole) == 1 and _are_strings(*whole.values())
        is_one_record = has_one_list and ".jsonl" in file.path.suffixes  # with its paragraphs
        records = enumerate([whole] if is_one_record else _unwrapped(whole), 1)
    for number, record in records:
        yield number, file.with_partition(record) if isinstance(record, dict) else record


def parse_json(text: str, file: RecordFile, line: int) -> Any:
    if text.count("[") + text.count("{") > MAX_NESTING:
        depth = 0
        for match in _STRING_OR_BRACKET.finditer(text):
            depth += (match[0] in "[{") - (match[0] in "]}")
            if depth > MAX_NESTING:
                raise file.error(
                    line + text.count("\n", 0, match.start()),
                    f"JSON is nested over {MAX_NESTING} deep, which is the limit. Flatten it.",
                )
    try:
        value = _DECODER.decode(text)
    except ValueError as error:
        if isinstance(error, json.JSONDecodeError):
            line, reason = line + error.lineno - 1, f"{error.msg}, character {error.colno}"
        else:
            reason = "a number is too long"
        remedy = "Correct it, or export the file again."
        raise file.error(line, f"this is not valid JSON ({reason}). {remedy}") from None
    if _ESCAPED_SURROGATE.search(text):
        repaired, halves = _SURROGATE.subn("\ufffd", json.dumps(value, ensure_ascii=False))
        if halves:
            detail = "half of an emoji or other character is replaced by U+FFFD."
            file.report("records with half a character", line, detail)
            return _DECODER.decode(repaired)
    return value


def has_content(line: str) -> bool:
    """Whether a line is neither blank nor a Markdown fence."""
    return bool(line.strip(" \t\x1a")) and not _FENCE.match(line)


def _filled_lines(file: RecordFile) -> Iterator[tuple[int, str]]:
    return (pair for pair in enumerate(file.lines(), 1) if has_content(pair[1]))


def _unwrapped(whole: Any) -> list[Any]:
    """The records of a list, of `{"data": [...]}`, or of a data frame in any of pandas' layouts."""
    match whole:
        case [str(), *_] if not _are_strings(whole):
            return [whole]  # a text and its labels
        case list():
            return whole
        case {"columns": list() as names, "data": list() as rows}:
            records = [
                dict(zip(map(str, names), row, strict=False)) if isinstance(row, list) else row
                for row in rows
            ]
            return _with_index(records, whole.get("index"))
        case dict() if whole:
            return _in_object(list(whole), list(whole.values())) or [whole]
    return [whole]


def _in_object(keys: list[str], values: list[Any]) -> list[Any]:
    """The records that a JSON object holds. Empty if the object is itself one record."""
    words, texts, names = (
        [values[at] for at in columns_for_role(role, keys)] for role in ("word", "text", "name")
    )
    if all(isinstance(value, dict) for value in values):
        if not words and all(_has_content(*value) for value in values):
            return _with_index(values, keys)
        index = list(dict.fromkeys(chain.from_iterable(values)))
        rows = [{key: v.get(row) for key, v in zip(keys, values, strict=True)} for row in index]
        return _with_index(rows, index)
    cells = next((column for column in words or texts or names if isinstance(column, list)), [])
    by_rows = any(isinstance(c, list) if words else isinstance(c, str) and " " in c for c in cells)
    by_rows = by_rows or bool(
        cells and words and columns_for_role("sentence", keys)
    )  # a word a row
    by_rows = by_rows or bool(
        cells and names and columns_for_role("name_type", keys) and not words + texts
    )
    if by_rows and all(isinstance(v, list) and len(v) == len(cells) for v in values):
        return [dict(zip(keys, row, strict=True)) for row in zip(*values, strict=True)]
    is_typed = names and any(
        isinstance(values[at], str) for at in columns_for_role("name_type", keys)
    )
    if words or is_typed or any(isinstance(text, str | dict) for text in texts):
        return []
    lists = [
        v for v in values if isinstance(v, list) and any(isinstance(r, dict | list) for r in v)
    ]
    return lists[0] if len(lists) == 1 and not columns_for_role("parts", keys) else []


def _are_strings(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


def _has_content(*keys: str) -> bool:
    return any(key_for(role, *keys) for role in ("word", "text", "name"))


def _with_index(records: list[Any], index: Any) -> list[Any]:
    """A data frame's index becomes a field, unless it only counts the rows."""
    numbers = list(map(str, range(len(records))))
    if not isinstance(index, list) or len(index) != len(records) or [*map(str, index)] == numbers:
        return records
    return [
        {"index": label, **record} if isinstance(record, dict) else record
        for label, record in zip(index, records, strict=True)
    ]
