"""What each column of a table holds, judged from a sample of its rows."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from entitype.finetune.data.readers.brackets import is_bracket_cell
from entitype.finetune.data.readers.names import POS_TAGS, named, simplified
from entitype.finetune.data.readers.table import Table, starts_document
from entitype.finetune.data.readers.tag_column import (
    Kind,
    TagColumn,
    choose,
    kind_of,
    tag_columns,
    value_of,
)
from entitype.finetune.data.source import Source, shown
from entitype.finetune.data.tags import EMPTY_CELLS, as_number, is_tag

METADATA = re.compile(r"#\s*[\w.:-]+(?: \w+)?\s+=(?:\s|$)")
# CoNLL-U's ranges, such as 2-3, and its empty nodes, such as 8.1, are not words.
NOT_A_WORD = re.compile(r"[0-9]+(?:-[0-9]+|\.[1-9][0-9]*)")

_SAMPLE_ROWS = 3000
_STANDARDS = {
    "CoNLL-U": {"index": 0, "word": 1, "pos": 3, "head": 6, "relation": 7, "misc": 9},
    "CoNLL-X": {"index": 0, "word": 1, "pos": 3, "head": 6, "relation": 7},
    "CoNLL-2012": {"word": 3, "pos": 4, "tag": 10},
    "SemEval-2010": {"index": 0, "word": 1, "pos": 4, "head": 8, "relation": 10, "tag": 12},
}
# Weibo's 京1 has its place in a word, and WikiANN's en:Oslo its language.
_AFFIXES = (re.compile(r"(?<=.)[0-9]+$"), re.compile(r"^[a-z]{2,6}(?:-[a-z]+)*:(?=.)"))
_SHOWN_ROLES = ("document", "sentence", "word", "pos", "head", "relation")

Block = list[list[str]]


class Layout(NamedTuple):
    """`columns` gives each role's position. An "index" starts again in every sentence.

    `seen` has the cells of each column in a sample. Each word carries the `affix`, if any.
    """

    standard: str
    width: int
    columns: dict[str, int]
    tags: TagColumn | None
    seen: list[set[str]]
    affix: re.Pattern[str] | None

    def describe(self, table: Table) -> str:
        roles = [f"{r} {self.columns[r] + 1}" for r in _SHOWN_ROLES if r in self.columns]
        if self.tags:
            key = f" under {self.tags.key}" if self.tags.key else ""
            roles.append(f"tag {self.tags.column + 1}{key}")
        shape = f"{self.width} column{'s' * (self.width > 1)} {table.description}"
        header = " under a header" if table.header else ""
        return f"{self.standard or shape + header} ({', '.join(roles)})"


def detect_layout(table: Table, source: Source) -> Layout:
    """Judge by the first rows that show entities, which need not be at the top."""
    first = None
    for blocks in _samples(table):
        layout = _Sample(blocks, table, source).layout()
        if not source.wants_labels or (layout.tags and layout.tags.kind > Kind.OUTSIDE):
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


def _samples(table: Table) -> Iterator[list[Block]]:
    """Stretches of the file as blocks of rows, without comments."""
    blocks: list[Block] = [[]]
    size = 0
    for line, cells in table.rows():
        text = " ".join(cells).strip()
        header = line <= table.header or (text and cells == table.names)
        if header or starts_document(text) or "-DOCSTART-" in cells:
            continue
        if not text:
            blocks.append([])
        elif text[0] != "#" or (any(map(is_tag, cells)) and not METADATA.match(text)):
            blocks[-1].append([cell.strip(" ") for cell in cells])
            size += 1
        if size >= (2 * _SAMPLE_ROWS if text else _SAMPLE_ROWS):
            yield list(filter(None, blocks))
            blocks, size = [[]], 0
    if size:
        yield list(filter(None, blocks))


class _Sample:
    def __init__(self, blocks: list[Block], table: Table, source: Source) -> None:
        self.source, self.names = source, table.names
        rows = [row for block in blocks for row in block]
        self.standard = "" if self.names else _standard(rows)
        widths = Counter(map(len, rows))
        if self.standard in ("CoNLL-2012", "SemEval-2010"):
            self.width = min(width for width in widths if width > _STANDARDS[self.standard]["tag"])
            blocks = [[row[: self.width] for row in block] for block in blocks]
        else:
            # Rows that show a tag have the say, so titles and stray lines have none.
            widths = Counter(len(row) for row in rows if any(map(is_tag, row[1:]))) or widths
            if table.separator == " ":  # names and types may hold spaces; other words seldom do
                widths = Counter(len(row) for row in rows if row[-1] == "O") or widths
            self.width = widths.most_common(1)[0][0]
        fitting = ([row for row in block if len(row) == self.width] for block in blocks)
        self.blocks = [block for block in fitting if block]
        self.cells = list(zip(*(row for block in self.blocks for row in block), strict=True))

    def layout(self) -> Layout:
        given = self.source.options.columns
        roles = dict(_STANDARDS.get(self.standard, {}))
        if "pos" in roles and self._is_empty(roles["pos"]):
            roles["pos"] += 1
        if not self.standard:
            roles |= self._from_header()
        tag_at = roles.pop("tag", None)
        for role, column in given.items():
            if column == "none":
                roles.pop(role, None)
            elif role != "tag":
                roles[role] = self._position(role, column)

        index = next((c for c in self._free(roles) if self._counts_words(c, roles)), None)
        if index is not None:
            roles.setdefault("index", index)
        found = [c for c in tag_columns(self.cells, self.names) if self._may_hold_tags(c, roles)]
        tags = self._tags(found, tag_at)
        taken = {c.column for c in found if c.kind not in (Kind.NUMBERS, Kind.BARE)}
        taken.add(tags.column if tags else -1)
        if not self.standard:
            self._from_content(roles, taken)
        columns = {
            role: column
            for role, column in roles.items()
            if given.get(role) != "none" and not (role == "pos" and self._is_empty(column))
        }
        if len(words := set(self.cells[columns["word"]])) == 1 and len(self.cells[0]) > 9:
            raise self.source.error(
                0,
                f"every word is {shown(words.pop())}. Fill a skeleton file with its text first, "
                "or name the words' column with --columns word=COLUMN.",
            )
        seen, affix = list(map(set, self.cells)), self._affix(self.cells[columns["word"]])
        return Layout(self.standard, self.width, columns, tags, seen, affix)

    @staticmethod
    def _affix(words: Sequence[str]) -> re.Pattern[str] | None:
        place, language = _AFFIXES
        if len(words) > 1 and all(map(language.match, words)):
            return language
        if len(words) < 3 or not all(map(place.search, words)) or "".join(words).isascii():
            return None
        places = [as_number(word[len(place.sub("", word)) :]) for word in words]
        steps = sum(after in (0, 1, before + 1) for before, after in pairwise(places))
        return place if steps > 0.9 * (len(words) - 1) else None

    def _from_header(self) -> dict[str, int]:
        names = self.names[: self.width]
        roles = {
            role: columns[0]
            for role in ("word", "pos", "head", "relation", "sentence", "document", "misc")
            if (columns := [c for c in named(role, names) if not self._is_empty(c)])
        }
        if "word" not in roles and "text" in (simple := [simplified(name) for name in names]):
            roles["word"] = simple.index("text")
        return roles

    def _may_hold_tags(self, found: TagColumn, roles: dict[str, int]) -> bool:
        if found.column in {column for role, column in roles.items() if role != "misc"}:
            return False
        if found.kind is Kind.NUMBERS:
            is_last = found.column == self.width - 1 and not self.standard and not self.names
            return is_last or found.column in named("tag", self.names)
        return self.width > 1

    def _tags(self, found: list[TagColumn], standard: int | None) -> TagColumn | None:
        given = self.source.options.columns.get("tag")
        if given == "none":
            return None
        if not given and standard is not None:
            return TagColumn(standard, None, Kind.BRACKETS, self.cells[standard])
        if not given:
            return choose(found, self.names, self.source)
        keyed = [c for c in range(self.width) if any(f"{given}=" in cell for cell in self.cells[c])]
        if keyed and not re.fullmatch(r"-?[0-9]+", given) and given not in self.names:
            column, key = keyed[-1], given
            cells: Sequence[str] = [value_of(cell, given) for cell in self.cells[column]]
        else:
            column = self._position("tag", given)
            if within := [c for c in found if c.column == column and c.key is not None]:
                return choose(within, self.names, self.source)
            cells, key = self.cells[column], None
        return TagColumn(column, key, kind_of(cells, trusted=True) or Kind.BARE, cells)

    def _from_content(self, roles: dict[str, int], taken: set[int]) -> None:
        def free() -> list[int]:
            return [c for c in self._free(roles) if c not in taken and not self._is_empty(c)]

        if len(self.blocks) == 1 and not roles.keys() & {"sentence", "index"} and len(free()) > 1:
            runs = {c: self._runs(c) * self._is_numeric(c) for c in free()}
            if runs[finest := max(runs, key=runs.__getitem__)] > 1:
                roles["sentence"] = finest
        wordy = [c for c in free() if not self._is_numeric(c) and self._runs(c) != 1]
        if "word" not in roles:
            # Under a header, counters and ids are not words. Nor is a long column of numbers.
            others = [] if self.names else free() or self._free(roles)
            others = [c for c in others if not "".join(self.cells[c][9:]).isdigit()]
            roles["word"] = self._word_column([c for c in wordy or others if c not in taken])
        wordy = [column for column in wordy if column != roles["word"]]
        if self.names:
            return
        for column in wordy:
            if self._is_known_pos(column) or self._is_pos_beside(column, roles["word"]):
                roles.setdefault("pos", column)
        if heads := [column for column in free() if self._is_heads(column)]:
            head = roles.setdefault("head", heads[0])
            if later := [c for c in wordy if head < c <= head + 2 and c != roles.get("pos")]:
                roles.setdefault("relation", later[0])

    def _word_column(self, columns: list[int]) -> int:
        """The first column that is about as varied as any, which a POS or chunk column is not."""
        columns = [column for column in columns if not self._is_known_pos(column)] or columns
        if not columns:
            raise self.source.error(0, "no column holds words. Name it with --columns word=COLUMN.")
        variety = {column: len(set(self.cells[column])) for column in columns}
        return next(c for c in columns if variety[c] >= 0.6 * max(variety.values()) - 2)

    def _position(self, role: str, column: str) -> int:
        names = [simplified(name) for name in self.names[: self.width]]
        if re.fullmatch(r"-?[0-9]{1,4}", column) and 0 < abs(number := int(column)) <= self.width:
            return number - 1 if number > 0 else self.width + number
        if simplified(column) in names:
            return names.index(simplified(column))
        known = ", ".join(self.names) or f"1 to {self.width}"
        message = f"--columns {role}={column} names no column. The columns are {known}."
        raise self.source.error(0, message)

    def _free(self, roles: dict[str, int]) -> list[int]:
        return [column for column in range(self.width) if column not in roles.values()]

    def _is_empty(self, column: int) -> bool:
        return EMPTY_CELLS.issuperset(self.cells[column])

    def _is_numeric(self, column: int) -> bool:
        """Counters, offsets and identifiers all end in a digit."""
        filled = [cell for cell in self.cells[column] if cell not in EMPTY_CELLS]
        return sum(cell[-1].isdigit() for cell in filled) > 0.9 * len(filled)

    def _is_known_pos(self, column: int) -> bool:
        cells = [cell for cell in self.cells[column] if cell[:1].isalpha()]
        return sum(cell in POS_TAGS for cell in cells) > 0.6 * len(cells)

    def _is_pos_beside(self, column: int, word: int) -> bool:
        """Tags of any set, next to the words; lemmas there would start like their words."""
        pairs = list(zip(self.cells[word], self.cells[column], strict=True))
        alike = sum(form[:2].lower() == cell[:2].lower() for form, cell in pairs)
        closed = len(set(self.cells[column])) <= max(30, len(set(self.cells[word])) / 3)
        return column == word + 1 and closed and alike < len(pairs) / 2

    def _counts_words(self, column: int, roles: dict[str, int]) -> bool:
        """Whether a column goes 1, 2, 3, or 0, 1, 2, and starts again with each sentence."""
        steps = restarts = misses = 0
        for block in self.blocks:
            cells = [row[column] for row in block if not NOT_A_WORD.fullmatch(row[column])]
            numbers = [as_number(cell) for cell in cells]
            misses += 5 * (not numbers or numbers[0] not in (0, 1))
            for before, after in pairwise(numbers):
                steps += before >= 0 and after == before + 1
                restarts += after == numbers[0] >= 0
                misses += after not in (before + 1, numbers[0]) or after < 0
        counts_rows = "sentence" in roles and not restarts and len(self.blocks) == 1
        return steps > restarts and misses <= steps / 20 and not counts_rows

    def _runs(self, column: int) -> int:
        """How many sentences or documents a column names, each in one run of rows; else 0."""
        if self._is_known_pos(column):
            return 0
        values = [value for value, _ in groupby(filter(None, self.cells[column]))]
        rows = len(self.cells[column])
        return len(values) if len(set(values)) == len(values) and rows >= 2 * len(values) + 1 else 0

    def _is_heads(self, column: int) -> bool:
        trees = 0
        for block in self.blocks:
            heads = [as_number(row[column]) for row in block]
            trees += heads.count(0) == 1 and min(heads) == 0 and max(heads) <= len(heads)
        counter = all(as_number(b) == as_number(a) + 1 for a, b in pairwise(self.cells[column][:5]))
        return trees > 0.8 * len(self.blocks) and not counter


def _standard(rows: Block) -> str:
    """The shared task whose layout most rows have."""

    def name(row: list[str]) -> str:
        width = len(row) - next((n for n, cell in enumerate(reversed(row)) if cell), 0)
        if width >= 11 and row[1].isdigit() and row[2].isdigit() and "*" in row[10]:
            return "CoNLL-2012"
        if width < 10 or not (row[0].isdigit() or NOT_A_WORD.fullmatch(row[0])):
            return ""
        if width >= 13 and row[8].isdigit() and is_bracket_cell(row[12]):
            return "SemEval-2010"
        if row[6].isdigit() or (row[6] == "_" and not row[8].isdigit()):
            return "CoNLL-U" if width == 10 else "CoNLL-X"
        return ""

    return Counter(map(name, rows[:200])).most_common(1)[0][0]
