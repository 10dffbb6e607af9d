"""Tags that show a column to hold parts of speech or phrase chunks."""

import tomllib
from importlib.resources import files

_TABLE = tomllib.loads((files(__package__) / "known_tags.toml").read_text("utf-8"))

POS_TAGS = frozenset(_TABLE["pos"].split())
CHUNK_TYPES = frozenset(_TABLE["chunks"].split())
