"""Names and their counts in plain Python, to compare name tables with."""

import unicodedata
from collections import Counter

import numpy as np

from entitype.common.names.cells import sum_cells
from entitype.common.names.counting import listed_cells
from entitype.common.names.keys import HashedWords, name_keys
from entitype.common.names.table import NameTable, as_arrays
from entitype.common.names.uses import UNTYPED, Use


def placed_words(text):
    """Each word's first character and its letters, without case or accents."""
    words, is_open = [], False
    for place, character in enumerate(text):
        stands_alone = unicodedata.name(character, "").startswith(("CJK", "HIRAGANA", "KATAKANA"))
        is_letter = unicodedata.category(character)[0] in "LNM"
        if is_letter and (stands_alone or not is_open):
            words.append([place, ""])
        if is_letter:
            parts = unicodedata.normalize("NFKD", character).casefold()
            words[-1][1] += "".join(part for part in parts if not unicodedata.combining(part))
        is_open = is_letter and not stands_alone
    return [(place, letters) for place, letters in words if letters]


def words_of(text):
    return tuple(letters for _, letters in placed_words(text))


def key_of(name):
    words = HashedWords.of([name]).keys
    return int(name_keys(words, np.array([0]), np.array([len(words)]))[0])


def table_of(names, counts=1):
    cells = sum_cells(listed_cells(names, Use.TITLE, UNTYPED, counts))
    return NameTable([], as_arrays(cells))


def all_cells(table):
    """Counts by key, use and type."""
    owners, uses, labels, counts = table.cells(np.arange(len(table)))
    types = [None if label == UNTYPED else table.labels[label] for label in labels]
    cells = zip(table.arrays["keys"][owners].tolist(), uses.tolist(), types, strict=True)
    found = Counter(dict(zip(cells, counts.tolist(), strict=True)))
    assert len(found) == len(owners)
    return found


def cells_named(table, name):
    key = key_of(name)
    return {cell[1:]: count for cell, count in all_cells(table).items() if cell[0] == key}
