"""The name table: how often a corpus uses each name, in which ways and with which types."""

from pathlib import Path


def listed_file(tagger: str | Path) -> str | None:
    """The FILE of a tagger that is named `names:FILE`."""
    return name.removeprefix("names:") if (name := str(tagger)).startswith("names:") else None
