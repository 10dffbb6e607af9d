"""The types that `--find` asks for, and the words that describe each."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from entitype.common.errors import InputError
from entitype.common.text import read_text

Find = str | Path | Iterable[str] | Mapping[str, str]

# The short names of CoNLL-2003 and OntoNotes.
_ABBREVIATIONS = {
    "per": "person",
    "pers": "person",
    "loc": "location",
    "org": "organization",
    "misc": "miscellaneous",
    "gpe": "country, state or city",
    "fac": "facility",
    "norp": "nationality, religious or political group",
}
_TABLES = (".csv", ".tsv", ".json", ".jsonl", ".yaml", ".yml", ".toml", ".xlsx")
_FORM = "Write each type as NAME or TYPE=description"


def read_find(find: Find, encoding: str | None = None) -> dict[str, str]:
    """Each type with its description, from a mapping, comma-separated lists or files."""
    if isinstance(find, Mapping):
        pairs = list(find.items())
    else:
        values = [find] if isinstance(find, str | Path) else find
        pairs = [_pair(entry) for value in values for entry in _entries(value, encoding)]
    described: dict[str, str] = {}
    for name, description in pairs:
        if not name.strip() or not description.strip():
            raise InputError(f"--find has {name}={description}, with an empty side. {_FORM}.")
        if described.setdefault(name, description) != description:
            raise InputError(f"--find describes {name} in two ways. Keep one of them.")
    if not described:
        raise InputError(f'--find names no type. {_FORM}, as in "person,party=political party".')
    return described


def describe(name: str) -> str:
    """A type's name as plain words: `sports_team`, `SportsTeam` and `SPORTS-TEAM` are alike."""
    words = re.sub(r"[\s_/-]+|(?<=[a-z]{2})(?=[A-Z][a-z])", " ", name).strip() or name
    return _ABBREVIATIONS.get(words.lower(), words.lower() if words.isascii() else words)


def _entries(value: str | Path, encoding: str | None) -> Iterator[str]:
    """The entries of a list or a file.

    In a file a description may hold commas, as it ends its line.
    """
    name = os.path.expanduser(value)  # noqa: PTH111, since a long list is no valid path
    if not os.path.isfile(name):  # noqa: PTH113
        if isinstance(value, Path) or re.fullmatch(r"[^,=]+\.(txt|list|csv|tsv|json)", name):
            raise InputError(f"--find names the file {value}, which does not exist.")
        yield from filter(str.strip, re.split("[,\n]", value))
        return
    if name.lower().endswith(_TABLES):
        raise InputError(f"--find takes a text file, and not {value}. {_FORM}, one a line.")
    for number, line in enumerate(read_text(Path(name), encoding).splitlines(), 1):
        if "\t" in (line := line.strip()).partition("=")[0].strip():
            raise InputError(f"{value}, line {number}: it has columns. {_FORM}.")
        if not line.startswith("#"):
            is_described = "=" in line.partition(",")[0] and line.count("=") == 1
            yield from [line] if is_described else filter(str.strip, line.split(","))


def _pair(entry: str) -> tuple[str, str]:
    name, is_described, description = (part.strip() for part in entry.partition("="))
    return name, description if is_described else describe(name)
