"""JSON and JSON Lines as numbered records."""

import re
from collections.abc import Iterator
from typing import Any

import orjson

from entitype.finetune.data import limits
from entitype.finetune.data.readers.names import key_for, named
from entitype.finetune.data.source import Source

Record = tuple[int, Any]

_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[][{}]')


def json_records(source: Source) -> Iterator[Record]:
    """Records with their lines; or with their numbers, where the file is one JSON value."""
    lines = ((n, line) for n, line in enumerate(source.lines(), 1) if line.strip(" \t\x1a"))
    first, second = next(lines, None), next(lines, None)
    if first is None:
        raise source.error(0, "the file is empty. Check the path.")
    if second is not None and _is_complete(first[1]):
        source.layout.append("JSON Lines")
        for group in ([first, second], lines):
            for number, line in group:
                yield number, parse_json(line, source, number)
        return
    whole = parse_json(source.whole_text("Save it as JSON Lines."), source, 1)
    source.layout.append("JSON")
    source.unit = "record"
    yield from enumerate(_unwrapped(whole), 1)


def parse_json(text: str, source: Source, line: int) -> Any:
    if text.count("[") + text.count("{") > limits.NESTING:
        depth = 0
        for match in _STRING_OR_BRACKET.finditer(text):
            depth += (match[0] in "[{") - (match[0] in "]}")
            if depth > limits.NESTING:
                raise source.error(
                    line + text.count("\n", 0, match.start()),
                    f"JSON is nested over {limits.NESTING} deep, which is the limit. Flatten it.",
                )
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError as error:
        raise source.error(
            line + error.lineno - 1,
            f"this is not valid JSON ({error.msg}, at character {error.colno}). "
            "Correct it, or export the file again.",
        ) from None


def _is_complete(line: str) -> bool:
    line = line.strip()
    return line == "null" or line[0] + line[-1] in ("{}", "[]")


def _unwrapped(whole: Any) -> list[Any]:
    """The records of a list, of `{"data": [...]}`, or of a data frame in any of pandas' layouts."""
    match whole:
        case [str(), *_]:
            return [whole]
        case list():
            return whole
        case {"columns": list() as names, "data": list() as rows}:
            return [
                dict(zip(map(str, names), row, strict=False)) if isinstance(row, list) else row
                for row in rows
            ]
        case dict() if whole:
            return _in_object(list(whole), list(whole.values())) or [whole]
    return [whole]


def _in_object(keys: list[str], values: list[Any]) -> list[Any]:
    """Nothing, if the object is one record itself."""
    words, texts = ([values[at] for at in named(role, keys)] for role in ("word", "text"))
    if all(isinstance(value, dict) for value in values):
        if not words and all(key_for("word", *v) or key_for("text", *v) for v in values):
            return values
        rows = dict.fromkeys(row for column in values for row in column)
        return [{key: v.get(row) for key, v in zip(keys, values, strict=True)} for row in rows]
    cells = next((column for column in words or texts if isinstance(column, list)), [])
    by_rows = any(isinstance(c, list) if words else isinstance(c, str) and " " in c for c in cells)
    by_rows = by_rows or bool(cells and words and named("sentence", keys))  # a word a row
    if by_rows and all(isinstance(v, list) and len(v) == len(cells) for v in values):
        return [dict(zip(keys, row, strict=True)) for row in zip(*values, strict=True)]
    if words or any(isinstance(text, str | dict) for text in texts):
        return []
    lists = [
        v for v in values if isinstance(v, list) and any(isinstance(r, dict | list) for r in v)
    ]
    return lists[0] if len(lists) == 1 and not named("parts", keys) else []
