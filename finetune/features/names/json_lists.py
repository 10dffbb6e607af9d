"""A list of names as JSON or JSON Lines, such as the patterns of spaCy's EntityRuler."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import orjson

from entitype.common.errors import InputError
from entitype.common.tables import Line
from entitype.finetune.features.names.entries import Entry, named_columns, signs_of_types, types_in

_OPENING = re.compile(r'\s*(\{|\[)\s*(["{[\]}]|$)')
_SPELLINGS = {"ORTH", "TEXT", "LOWER", "NORM"}
_SHAPE = 'Write each entry as {"name": "Oslo", "type": "LOC"}, or as just the name.'

_named_keys = lru_cache(named_columns)


def is_json(path: Path, first_line: str) -> bool:
    return ".jsonl" in path.suffixes or bool(_OPENING.match(first_line))


def read_json(path: Path, lines: Sequence[Line]) -> Iterator[Entry]:
    """A pattern that is a rule, and spells no one name, gives an entry without a name."""
    first = lines[0][1].strip()
    if len(lines) > 1 and first[0] + first[-1] in ("{}", "[]", '""'):
        return (_entry(path, f"line {line[0]}", _parse(path, [line])) for line in lines)
    whole = _parse(path, lines)
    if isinstance(whole, dict) and not _is_record(whole):
        return _mapped(path, whole)
    return _listed(path, whole)


def _parse(path: Path, lines: Sequence[Line]) -> Any:
    try:
        return orjson.loads("\n".join(line for _, line in lines))
    except orjson.JSONDecodeError as error:
        raise InputError(
            f"{path}, line {lines[error.lineno - 1][0]}: this is not valid JSON ({error.msg}). "
            "Correct it, or export the file again."
        ) from None


def _is_record(fields: dict[str, Any]) -> bool:
    name, types = _named_keys(tuple(fields))
    return name is not None and (bool(types) or isinstance(list(fields.values())[name], str))


def _listed(path: Path, records: Any) -> Iterator[Entry]:
    for number, record in enumerate(_as_list(records), 1):
        yield _entry(path, f"entry {number}", record)


def _mapped(path: Path, fields: dict[str, Any]) -> Iterator[Entry]:
    """From names to types, from types to lists of names, or a wrapper around one list."""
    lists = {key: value for key, value in fields.items() if isinstance(value, list) and value}
    for key, values in lists.items():
        is_wrapped = isinstance(values[0], dict) or named_columns([key])[0] is not None
        if is_wrapped and len(lists) == 1:
            return _listed(path, values)
    pairs = [(key, one) for key, value in fields.items() for one in _as_list(value) or [None]]
    keys, values = [key for key, _ in pairs], [str(one) for _, one in pairs if one]
    if lists and signs_of_types(keys) == signs_of_types(values):
        raise InputError(f"{path}: it is unclear whether its keys are names or types. {_SHAPE}")
    if lists and signs_of_types(keys) > signs_of_types(values):
        return (_entry(path, f"key {key!r}", [one, key]) for key, one in pairs if one)
    return (_entry(path, f"key {key!r}", [key, one]) for key, one in pairs)


def _entry(path: Path, place: str, record: Any) -> Entry:
    if isinstance(record, dict):
        (at, columns), values = _named_keys(tuple(record)), list(record.values())
        name = None if at is None else values[at]
        name = _spelled(name) if isinstance(name, list) else name
        types = [values[column] for column in columns]
    else:
        name, *types = _as_list(record) or [None]
    types = [one for value in types for one in _as_list(value) if one is not None]
    if not all(isinstance(one, str | int) for one in (name, *types)):
        shown = orjson.dumps(record).decode()[:80]
        raise InputError(f"{path}, {place}: {shown} is not a name with its types. {_SHAPE}")
    return Entry(place, str(name), types_in(*map(str, types)))


def _spelled(tokens: list[Any]) -> str | None:
    """The name in a pattern such as `[{"LOWER": "san"}, {"LOWER": "francisco"}]`."""
    if not all(isinstance(token, dict) for token in tokens):
        return None
    tests = [(key.upper(), value) for token in tokens for key, value in token.items()]
    words = [value for key, value in tests if key in _SPELLINGS and isinstance(value, str)]
    return " ".join(words) if len(words) == len(tests) == len(tokens) else ""


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
