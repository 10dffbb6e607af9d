"""Which column of a table has which role: by the flags, a standard, the header or the content."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from entitype.common.records.fields import columns_for_role, given_column, normalise_field_name
from entitype.common.records.file import quote_value
from entitype.formats.labelled.readers.affixes import Affix, find_affix
from entitype.formats.labelled.readers.column_sample import STANDARDS, ColumnSample, samples
from entitype.formats.labelled.readers.tag_column import (
    TagColumn,
    TagKind,
    choose_tag_column,
    tag_columns,
    tag_kind,
    value_of,
)
from entitype.formats.labelled.readers.token_table import TokenTable
from entitype.formats.labelled.source import SentenceFile

_ROLES = ("document", "sentence", "word", "pos", "head", "relation")

Roles = dict[str, int]


class ColumnLayout(NamedTuple):
    """`columns` gives each role's position. The "index" numbers the words of each sentence.

    `seen` has the cells of each column in a sample. Each word carries the `affix`, if any.
    """

    standard: str
    width: int
    columns: Roles
    tags: TagColumn | None
    seen: list[set[str]]
    affix: Affix

    def describe(self, table: TokenTable) -> str:
        roles = [f"{r} {self.columns[r] + 1}" for r in _ROLES if r in self.columns]
        if self.tags:
            key = f" under {self.tags.key}" if self.tags.key else ""
            roles.append(f"tag {self.tags.column + 1}{key}")
        shape = f"{self.width} column{'s' * (self.width > 1)} {table.description}"
        header = " under a header" if table.has_header else ""
        return f"{self.standard or shape + header} ({', '.join(roles)})"


def detect_layout(table: TokenTable, source: SentenceFile) -> ColumnLayout:
    """Detect the layout from the first rows that have entities, which need not be at the top."""
    first = None
    for sample in samples(table):
        layout = _layout(sample, table.names, source)
        if not source.wants_labels or (layout.tags and layout.tags.kind > TagKind.OUTSIDE):
            return layout
        if first is None or (layout.tags and not first.tags):
            first = layout
        if not layout.tags and not layout.standard and "misc" not in layout.columns:
            break
    if first is None:
        raise source.error(0, "the file has no rows of words. Check the path.")
    if first.tags is None:
        raise source.error(
            0,
            f"no entity tags were found in {first.describe(table)}. Name their column or key with "
            "--columns tag=COLUMN, or pass --columns tag=none for a file without labels.",
        )
    return first


def _layout(sample: ColumnSample, names: Sequence[str], source: SentenceFile) -> ColumnLayout:
    given = source.options.columns
    roles = dict(STANDARDS.get(sample.standard) or _by_header(sample, names[: sample.width]))
    if "pos" in roles and sample.is_empty(roles["pos"]):
        roles["pos"] += 1
    for role, column in given.items():
        if column == "none":
            roles.pop(role, None)
        elif role != "tag":
            roles[role] = given_column(role, names, sample.width, source)
    brackets = roles.pop("tag", None)
    for at in _free(sample, roles):
        if "index" not in roles and sample.counts_words(at, grouped="sentence" in roles):
            roles["index"] = at
    found = [c for c in tag_columns(sample.cells, names) if _may_be_tags(c, sample, roles, names)]
    if "tag" in given:
        tags = None if given["tag"] == "none" else _given_tags(found, sample, names, source)
    elif brackets:
        tags = TagColumn(brackets, None, TagKind.BRACKETS, sample.cells[brackets])
    else:
        tags = choose_tag_column(found, names, source)
    if not sample.standard:
        taken = {c.column for c in found if c.kind not in (TagKind.NUMBERS, TagKind.BARE)}
        _by_content(sample, roles, taken | {tags.column if tags else -1}, has_names=bool(names))
    if "word" not in roles:
        raise source.error(0, "no column holds words. Name it with --columns word=COLUMN.")
    words = sample.cells[roles["word"]]
    if len(set(words)) == 1 and len(words) > 9:
        raise source.error(
            0,
            f"every word is {quote_value(words[0])}. Fill a skeleton file with its text first, "
            "or name the words' column with --columns word=COLUMN.",
        )
    columns = {
        role: column
        for role, column in roles.items()
        if given.get(role) != "none" and not (role == "pos" and sample.is_empty(column))
    }
    seen = list(map(set, sample.cells))
    return ColumnLayout(sample.standard, sample.width, columns, tags, seen, find_affix(words))


def _free(sample: ColumnSample, roles: Roles) -> list[int]:
    return [column for column in range(sample.width) if column not in roles.values()]


def _by_header(sample: ColumnSample, names: Sequence[str]) -> Roles:
    roles = {
        role: columns[0]
        for role in (*_ROLES, "misc")
        if (columns := [c for c in columns_for_role(role, names) if not sample.is_empty(c)])
    }
    if "word" not in roles and "text" in (simple := [normalise_field_name(name) for name in names]):
        roles["word"] = simple.index("text")
    return roles


def _may_be_tags(
    found: TagColumn, sample: ColumnSample, roles: Roles, names: Sequence[str]
) -> bool:
    if found.column in {column for role, column in roles.items() if role != "misc"}:
        return False
    if found.kind is TagKind.NUMBERS:
        is_last = found.column == sample.width - 1 and not sample.standard and not names
        return is_last or found.column in columns_for_role("tag", names)
    return sample.width > 1


def _given_tags(
    found: list[TagColumn], sample: ColumnSample, names: Sequence[str], source: SentenceFile
) -> TagColumn | None:
    given = source.options.columns["tag"]
    keyed = [c for c, cells in enumerate(sample.cells) if any(f"{given}=" in x for x in cells)]
    if keyed and not re.fullmatch(r"-?[0-9]+", given) and given not in names:
        column, key = keyed[-1], given
        cells: Sequence[str] = [value_of(cell, given) for cell in sample.cells[column]]
    else:
        column = given_column("tag", names, sample.width, source)
        if within := [c for c in found if c.column == column and c.key is not None]:
            return choose_tag_column(within, names, source)
        cells, key = sample.cells[column], None
    return TagColumn(column, key, tag_kind(cells, trusted=True) or TagKind.BARE, cells)


def _by_content(sample: ColumnSample, roles: Roles, taken: set[int], *, has_names: bool) -> None:
    """Fill the roles that are still missing from what the cells look like."""

    def free() -> list[int]:
        return [c for c in _free(sample, roles) if c not in taken and not sample.is_empty(c)]

    is_unparted = len(sample.blocks) == 1 and not roles.keys() & {"sentence", "index"}
    if is_unparted and len(free()) > ("word" not in roles):
        groups = {c: sample.groups(c) * sample.is_numeric(c) for c in free()}
        if groups[finest := max(groups, key=groups.__getitem__)] > 1:
            roles["sentence"] = finest
    wordy = [c for c in free() if not sample.is_numeric(c) and sample.groups(c) != 1]
    # Under a header, counters and ids are not words. Nor is a long column of numbers.
    others = [] if has_names else free() or _free(sample, roles)
    others = [c for c in others if c not in taken and not "".join(sample.cells[c][9:]).isdigit()]
    if wordy or others:
        roles.setdefault("word", _word_column(sample, wordy or others))
    if has_names or "word" not in roles:
        return
    wordy = [column for column in wordy if column != roles["word"]]
    for column in wordy:
        if sample.is_known_pos(column) or sample.is_pos_beside(column, roles["word"]):
            roles.setdefault("pos", column)
    if heads := [column for column in free() if sample.is_heads(column)]:
        head = roles.setdefault("head", heads[0])
        if later := [c for c in wordy if head < c <= head + 2 and c != roles.get("pos")]:
            roles.setdefault("relation", later[0])


def _word_column(sample: ColumnSample, columns: list[int]) -> int:
    """The first column that is about as varied as any, which a POS or chunk column is not."""
    columns = [column for column in columns if not sample.is_known_pos(column)] or columns
    variety = {column: len(set(sample.cells[column])) for column in columns}
    return next(c for c in columns if variety[c] >= 0.6 * max(variety.values()) - 2)
