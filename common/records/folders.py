"""Folders of files that make one table, as Spark, Hive and pandas write them."""

import os
import re
from collections import Counter
from itertools import takewhile
from pathlib import Path
from urllib.parse import unquote

_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")
_NULL = "__HIVE_DEFAULT_PARTITION__"


def files_in(folder: Path) -> tuple[list[Path], list[Path]]:
    """A folder's files with the commonest suffix, sorted by path, and then its other files.

    A name that starts with a dot or an underscore, such as `_SUCCESS`, is hidden.
    """
    files = [
        path
        for path in sorted(folder.rglob("*"))
        if path.is_file() and not any(map(_is_hidden, path.relative_to(folder).parts))
    ]
    kinds = Counter(path.suffix for path in files)
    suffix = max(kinds, key=kinds.__getitem__, default="")
    return [p for p in files if p.suffix == suffix], [p for p in files if p.suffix != suffix]


def is_one_table(folder: Path) -> bool:
    """Whether it is a folder as Spark or pandas writes it, with parts or with partitions."""
    names = (path.name for path in folder.iterdir()) if folder.is_dir() else ()
    return any(name == "_SUCCESS" or "=" in name[1:] for name in names)


def partition_of(path: Path) -> dict[str, str | int | None]:
    """The fields that partition folders such as `desk=news/` add to a file's records."""
    folders = list(takewhile(lambda folder: "=" in folder.name[1:], path.parents))
    fields: dict[str, str | int | None] = {}
    for folder in reversed(folders):
        key, _, value = folder.name.partition("=")
        kind = int if folder.is_dir() and _are_integers(folder.parent, key) else unquote
        fields[unquote(key)] = None if value == _NULL else kind(value)
    return fields


def _is_hidden(name: str) -> bool:
    return name[0] == "." or (name[0] == "_" and "=" not in name)


def _are_integers(parent: Path, key: str) -> bool:
    """Whether all values of a partition key are integers. One `zip=01234` makes them all text."""
    names = (name.partition("=") for name in os.listdir(parent))  # noqa: PTH208
    return all(
        _INTEGER.fullmatch(value) for own, _, value in names if own == key and value != _NULL
    )
