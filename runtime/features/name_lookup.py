"""Looking up a user's list: each token's longest listed name whose case fits."""

from typing import NamedTuple

import numpy as np

from entitype.common.arrays import Floats, Integers, ranges
from entitype.common.names.matching import find_matches
from entitype.common.names.spelling import Case, has_case, is_one_letter, spelled_by
from entitype.common.names.table import NameTable
from entitype.runtime.features.text import Text

LOOKUP_FOLDER = "lookup"
_ROLES = np.array([1, 0, 2, 3])  # inside, first, last and alone, in the order of BIOES tags


class ListMatches(NamedTuple):
    """`match` is each token's row of `types`, whose last row is zeros, and `roles` is one-hot."""

    types: Floats
    match: Integers
    roles: Floats


def look_up(table: NameTable, text: Text) -> ListMatches:
    """Match the list. Its table stores an entry's `Case` as the use; the last type is "none"."""
    names, starts, ends = find_matches(table, text.forms, text.form_of, text.lengths)
    owners, cases, labels, _ = table.cells(names)
    tokens = [text.forms[form] for form in text.form_of.tolist()]
    spelled = [spelled_by(" ".join(tokens[a:b])) for a, b in zip(starts, ends, strict=True)]
    cells = zip(map(spelled.__getitem__, owners), map(Case, cases), strict=True)
    fits = [has_case(words, case) and not is_one_letter(words) for words, case in cells]
    owners, labels = owners[fits], labels[fits]

    chosen, free = list[int](), 0
    possible = np.unique(owners)
    for match in possible[np.lexsort((-ends[possible], starts[possible]))].tolist():
        if starts[match] >= free:
            chosen.append(match)
            free = ends[match]
    row_of = np.full(len(names), -1)
    row_of[chosen] = np.arange(len(chosen))
    types = np.zeros((len(chosen) + 1, len(table.labels) + 1), np.float32)
    types[row_of[owners], labels] = row_of[owners] >= 0

    starts, ends = starts[chosen], ends[chosen]
    covered, own = ranges(starts, ends - starts), np.arange(len(chosen)).repeat(ends - starts)
    match, roles = np.full(len(tokens), -1), np.zeros((len(tokens), len(_ROLES)), np.float32)
    match[covered] = own
    roles[covered, _ROLES[(covered == starts[own]) + 2 * (covered == ends[own] - 1)]] = 1
    return ListMatches(types / types.sum(1, keepdims=True).clip(1), match, roles)
