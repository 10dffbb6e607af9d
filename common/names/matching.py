"""Every place where sentences or texts spell a known name."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from entitype.common.arrays import Integers, ranges
from entitype.common.names.index import KeyIndex
from entitype.common.names.keys import HashedWords, phrases, room_before
from entitype.common.names.table import NameTable


class Matches(NamedTuple):
    """Each match's name in the table, and its span in the tokens of all sentences together."""

    names: Integers
    starts: Integers
    ends: Integers


def find_matches(
    table: NameTable, forms: Sequence[str], form_of: Integers, lengths: Integers
) -> Matches:
    """Find the table's names in sentences of these `lengths`. Token i is `forms[form_of[i]]`.

    Matches may overlap. Each covers whole tokens, or is one word of a token such as "Oslo-based".
    """
    spelled = HashedWords.of(forms)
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


def find_phrases(index: KeyIndex, words: HashedWords) -> Iterator[tuple[int, int, int, int]]:
    """For each match: its text, the offsets of its first and last words, and its place in `index`.

    Matches come from left to right, the longest first, and may overlap.
    """
    firsts, names = index.find(words.keys)
    found = [(firsts, firsts, names)]
    room = room_before(words.before(words.origins), len(words.keys))
    for size, firsts, keys in phrases(words.keys, room):
        known, names = index.find(keys)
        found.append((firsts[known], firsts[known] + size - 1, names))
    firsts, lasts, names = map(np.concatenate, zip(*found, strict=True))
    order = np.lexsort((-lasts, firsts))
    starts, last_words = words.starts[firsts[order]], words.starts[lasts[order]]
    places = np.searchsorted(words.origins, starts, "right") - 1
    origins = words.origins[places]
    columns = places, starts - origins, last_words - origins, names[order]
    return zip(*(column.tolist() for column in columns), strict=True)
