"""Every place where sentences spell a name of a table."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from entitype.common.arrays import Integers, ranges
from entitype.common.names.keys import Words, phrases, room_before
from entitype.common.names.table import NameTable


class Matches(NamedTuple):
    """Each match's name in the table, and its tokens, counted through all sentences."""

    names: Integers
    starts: Integers
    ends: Integers


def find_matches(
    table: NameTable, forms: Sequence[str], form_of: Integers, lengths: Integers
) -> Matches:
    """Token i is `forms[form_of[i]]`, and the sentences have these `lengths`.

    Matches may overlap. Each covers whole tokens, or is one word of a token such as "Oslo-based".
    """
    spelled = Words.of(forms)
    edges = spelled.before(spelled.origins)
    sizes = np.diff(edges)[form_of]
    words = ranges(edges[form_of], sizes)
    token_of = np.arange(len(form_of)).repeat(sizes)
    token_edges = np.append(0, np.cumsum(sizes))
    is_edge = np.zeros(len(words) + 1, bool)
    is_edge[token_edges] = True

    name_of = np.full(len(spelled.keys), -1)
    known, names = table.index.find(spelled.keys)
    name_of[known] = names
    singles = np.flatnonzero(name_of[words] >= 0)
    found = [(name_of[words[singles]], singles, singles)]
    room = room_before(token_edges[np.cumsum(lengths)], len(words)) * is_edge[:-1]
    for size, firsts, keys in phrases(spelled.keys[words], room):
        known, names = table.index.find(keys)
        whole = is_edge[firsts[known] + size]
        found.append((names[whole], firsts[known[whole]], firsts[known[whole]] + size - 1))
    names, firsts, lasts = map(np.concatenate, zip(*found, strict=True))
    return Matches(names, token_of[firsts], token_of[lasts] + 1)
