"""The usual names of columns and keys."""

import re
import tomllib
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from importlib.resources import files

_TABLE = tomllib.loads((files(__package__) / "names.toml").read_text("utf-8"))
_ROLES: dict[str, list[str]] = _TABLE["roles"]

POS_TAGS = frozenset(_TABLE["values"]["pos"].split())
CHUNK_TYPES = frozenset(_TABLE["values"]["chunks"].split())


def simplified(name: str) -> str:
    """`Sentence #` as `sentence`, and `conll:NER` or `nerTags` as `ner` or `ner_tags`."""
    name = unicodedata.normalize("NFKC", name).rpartition(":")[2] or name
    return "_".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()))


def named(role: str, names: Sequence[str]) -> list[int]:
    """The positions of the names that are usual for a role, surest first."""
    usual, simple = _ROLES[role], [simplified(name) for name in names]
    found = [position for position, name in enumerate(simple) if name in usual]
    return sorted(found, key=lambda position: usual.index(simple[position]))


@lru_cache(maxsize=1024)
def key_for(role: str, *keys: str) -> str:
    """The surest of a record's keys for a role, or an empty one."""
    return next((keys[at] for at in named(role, keys)), "")
