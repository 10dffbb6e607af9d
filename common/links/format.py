"""The link table's format: flat arrays, one in each file.

Each name has a run of candidates. A candidate is an entity under one spelling of the name. An
entity's candidates are adjacent, and the most probable entity comes first. An array called `x_ends`
says where each item's run in `x` ends.
"""

from enum import IntEnum, IntFlag
from pathlib import Path

from entitype.common.errors import InputError
from entitype.common.manifest import Format

LINK_TABLE = Format("link-table", version=1, made_by="entitype corpus build", checked=("*.npy",))
LINK_TABLE_FOLDER = "link-table"

BY_NAME = {"keys": "<u8", "candidates_ends": "<i8"}
BY_CANDIDATE = {"candidates": "<i4", "spellings": "<u2", "kinds": "u1", "counts": "<u4"}
BY_ENTITY = {"in_links": "<u4", "families": "u1", "wikidata_ids": "<u4"}  # 0 is no id
# Each entity has a run in each of these: its title in UTF-8, the keys of its types and open labels,
# and opaque numbers for itself and the articles that it shares a link with.
RUNS = {"title": "u1", "labels": "<u4", "neighbours": "<u4"}
ARRAYS = BY_NAME | BY_CANDIDATE | BY_ENTITY | RUNS | {f"{name}_ends": "<i8" for name in RUNS}
LINK_TABLE_FILES = (*(f"{name}.npy" for name in ARRAYS), LINK_TABLE.file_name)


class NameKind(IntEnum):
    """The closest relation that a name has to a candidate."""

    ANCHOR = 0  # only the text of links to it
    SHORT_TITLE = 1  # a title without its "(qualifier)", or up to its comma
    TITLE = 2  # its title, or that of a redirect


class Family(IntFlag):
    """Coarse types of entity. An entity with none of these may be of any type."""

    PERSON = 1
    PLACE = 2
    ORGANIZATION = 4
    THING = 8


def find_link_table(corpus: str | Path) -> Path:
    """The table's folder in a corpus, or in a tagger that was exported with one."""
    folder = Path(corpus).expanduser()
    if not folder.is_dir():
        raise InputError(
            f"There is no corpus folder at {corpus}. Give one made by `{LINK_TABLE.made_by}`."
        )
    if not (folder / LINK_TABLE_FOLDER / LINK_TABLE.file_name).is_file():
        raise InputError(
            f"{corpus} has no link table. If it is an older or unfinished corpus, build it again "
            f"with `{LINK_TABLE.made_by}`."
        )
    return folder / LINK_TABLE_FOLDER
