"""A corpus's types as the text of labels."""

import tomllib
from collections.abc import Sequence
from functools import cache
from itertools import accumulate
from pathlib import Path


@cache
def type_labels(name: str) -> tuple[Sequence[str], ...]:
    """The labels of each level: `/person/actor` is a "person" and an "actor".

    A user's `political party` is itself.
    """
    parts = name.replace("_", " ").strip("/").split("/")
    paths = accumulate(f"/{part}" for part in name.strip("/").split("/"))
    levels = (_listed().get(path, [part]) for path, part in zip(paths, parts, strict=True))
    return tuple(filter(None, levels)) or (parts[-1:],)


@cache
def _listed() -> dict[str, list[str]]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
