"""The usual names of columns and keys."""

import re
import tomllib
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from importlib.resources import files

from entitype.finetune.data.source import Source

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


def given_column(role: str, names: Sequence[str], width: int, source: Source) -> int:
    """The column or key that --columns gives a role, by its number or its name."""
    given = source.options.columns[role]
    if re.fullmatch(r"-?[0-9]{1,4}", given) and 0 < abs(number := int(given)) <= width:
        return number - 1 if number > 0 else width + number
    for spelled in (str, simplified):
        if spelled(given) in (known := list(map(spelled, names[:width]))):
            return known.index(spelled(given))
    listed = ", ".join(names) or f"1 to {width}"
    raise source.error(0, f"--columns {role}={given} names no column or key. They are {listed}.")


def given_key(role: str, keys: Sequence[str], source: Source) -> str:
    return keys[given_column(role, keys, len(keys), source)]


@lru_cache(maxsize=1024)
def key_for(role: str, *keys: str) -> str:
    """The surest of a record's keys for a role, or an empty one."""
    return next((keys[at] for at in named(role, keys)), "")
