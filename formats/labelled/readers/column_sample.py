"""A stretch of a table's rows, and what the cells of each column look like."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, pairwise

from entitype.formats.labelled.readers.brackets import is_bracket_cell
from entitype.formats.labelled.readers.known_tags import POS_TAGS
from entitype.formats.labelled.readers.token_table import METADATA, TokenTable, starts_document
from entitype.formats.tags import EMPTY_CELLS, as_number, is_tag, parse_tag

# CoNLL-U's ranges, such as 2-3, and its empty nodes, such as 8.1, are not words.
NOT_A_WORD = re.compile(r"[0-9]+(?:-[0-9]+|\.[1-9][0-9]*)")
STANDARDS = {
    "CoNLL-U": {"index": 0, "word": 1, "pos": 3, "head": 6, "relation": 7, "misc": 9},
    "CoNLL-X": {"index": 0, "word": 1, "pos": 3, "head": 6, "relation": 7},
    "CoNLL-2012": {"word": 3, "pos": 4, "tag": 10},
    "SemEval-2010": {"index": 0, "word": 1, "pos": 4, "head": 8, "relation": 10, "tag": 12},
}
# These have a further column for each predicate of a sentence.
RAGGED = ("CoNLL-2012", "SemEval-2010")

_ROWS = 3000


class ColumnSample:
    """`blocks` are the runs of rows between empty lines, and `cells` the same by columns."""

    def __init__(self, blocks: list[list[list[str]]], table: TokenTable) -> None:
        if table.separator == " " and not table.names:
            blocks = _without_ends_of_types(blocks)
        rows = [row for block in blocks for row in block]
        standards = Counter(map(_standard, rows[:200]))
        self.standard = "" if table.names else standards.most_common(1)[0][0]
        if self.standard in RAGGED:
            self.width = min(len(row) for row in rows if len(row) > STANDARDS[self.standard]["tag"])
            blocks = [[row[: self.width] for row in block] for block in blocks]
        else:
            # Rows with a tag decide the width, so titles and stray lines do not. Names and
            # types may hold spaces; other words seldom do.
            outside = [row for row in rows if row[-1] == "O" and table.separator == " "]
            voters = outside or [row for row in rows if any(map(is_tag, row[1:]))] or rows
            self.width = Counter(map(len, voters)).most_common(1)[0][0]
        fitting = ([row for row in block if len(row) == self.width] for block in blocks)
        self.blocks = [block for block in fitting if block]
        self.cells = list(zip(*(row for block in self.blocks for row in block), strict=True))

    def is_empty(self, column: int) -> bool:
        return EMPTY_CELLS.issuperset(self.cells[column])

    def is_numeric(self, column: int) -> bool:
        """Whether nearly all cells end in a digit, as counters, offsets and identifiers do."""
        filled = [cell for cell in self.cells[column] if cell not in EMPTY_CELLS]
        return sum(cell[-1].isdigit() for cell in filled) > 0.9 * len(filled)

    def is_known_pos(self, column: int) -> bool:
        cells = [cell for cell in self.cells[column] if cell[:1].isalpha()]
        return sum(cell in POS_TAGS for cell in cells) > 0.6 * len(cells)

    def is_pos_beside(self, column: int, word: int) -> bool:
        """Whether the column after the words has POS tags of any set.

        Lemmas start like the words.
        """
        pairs = list(zip(self.cells[word], self.cells[column], strict=True))
        alike = sum(form[:2].lower() == cell[:2].lower() for form, cell in pairs)
        closed = len(set(self.cells[column])) <= max(30, len(set(self.cells[word])) / 3)
        return column == word + 1 and closed and alike < len(pairs) / 2

    def counts_words(self, column: int, *, grouped: bool) -> bool:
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
        is_one_run = not restarts and len(self.blocks) == 1
        counts_rows = is_one_run and (grouped or self.cells[column][0] == "0")  # as pandas does
        return steps > restarts and misses <= steps / 20 and not counts_rows

    def groups(self, column: int) -> int:
        """How many sentences or documents a column of ids names, or 0 if it holds no ids.

        The rows of one id must be adjacent, except in the first column.
        """
        values = [value for value, _ in groupby(filter(None, self.cells[column]))]
        ids = len(set(values))
        is_grouped = (ids == len(values) or not column) and len(self.cells[column]) > 2 * ids
        return ids if is_grouped and not self.is_known_pos(column) else 0

    def is_heads(self, column: int) -> bool:
        trees = 0
        for block in self.blocks:
            heads = [as_number(row[column]) for row in block]
            trees += heads.count(0) == 1 and min(heads) == 0 and max(heads) <= len(heads)
        counter = all(as_number(b) == as_number(a) + 1 for a, b in pairwise(self.cells[column][:5]))
        return trees > 0.8 * len(self.blocks) and not counter


def samples(table: TokenTable) -> Iterator[ColumnSample]:
    """Successive samples of the file's rows, without comments."""
    blocks: list[list[list[str]]] = [[]]
    size = 0
    for _, cells in table.rows():
        text = " ".join(cells).strip()
        if starts_document(text) or "-DOCSTART-" in cells:
            continue
        if not text:
            blocks.append([])
        elif text[0] != "#" or (any(map(is_tag, cells)) and not METADATA.match(text)):
            blocks[-1].append([cell.strip(" ") for cell in cells])
            size += 1
        if size >= (2 * _ROWS if text else _ROWS):
            yield ColumnSample(blocks, table)
            blocks, size = [[]], 0
    if size:
        yield ColumnSample(blocks, table)


def _without_ends_of_types(blocks: list[list[list[str]]]) -> list[list[list[str]]]:
    """Drop the later words of types such as `B-creative work`, so that they count as no column.

    This is for rows without any `O` to show the width, where the same words always follow a type.
    """
    ends: dict[str, list[str]] = {}
    cut: list[list[list[str]]] = []
    for block in blocks:
        cut.append([])
        for row in block:
            tag = next((at for at in range(1, len(row)) if is_tag(row[at])), 0)
            kind, end = parse_tag(row[tag]).type, row[tag + 1 :]
            are_words = all(cell.isalpha() and cell not in {"O", *POS_TAGS} for cell in end)
            if not (tag and kind and are_words) or ends.setdefault(kind, end) != end:
                return blocks
            cut[-1].append(row[: tag + 1])
    return cut if sum(map(len, cut)) > len(ends) else blocks


def _standard(row: list[str]) -> str:
    """The shared task whose layout a row has."""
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
