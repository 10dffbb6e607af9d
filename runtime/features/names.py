"""Each token's best match in a name table, and the edges of all its matches."""

from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from entitype.common.arrays import Floats, Integers, ranges
from entitype.common.names.matching import Matches, find_matches
from entitype.common.names.table import NameTable
from entitype.runtime.features.inputs import Arrays, Inputs
from entitype.runtime.features.name_lookup import LOOKUP_FOLDER, ListMatches, look_up
from entitype.runtime.features.name_profiles import Profiler, Profiles
from entitype.runtime.features.text import Text

# "In the" is some album's title, but too rarely a name to hide the names within it.
_LEAST_SHARE = 0.03
_PLACES = 4  # inside, first, last, alone
_EDGES = 3 * _PLACES + 1


class TokenMatches(NamedTuple):
    """`best` and `word` are each token's rows of the profiles, whose last row is zeros."""

    whole: Floats
    part: Floats
    best: Integers
    word: Integers
    edges: Floats
    looked_up: ListMatches | None
    hidden: float = 0.0
    """The share of the listed names that training hides."""


class NameMatches(Inputs[TokenMatches]):
    """The inputs of the `names` feature. A user's list also has a `lookup` of its exact entries."""

    kind = "names"

    def __init__(self, table: NameTable, lookup: NameTable | None = None) -> None:
        self.table, self.lookup, self._profiler = table, lookup, Profiler(table)
        self.width = sum(self._profiler.widths) + _EDGES

    def prepare(self, text: Text) -> TokenMatches:
        matches = find_matches(self.table, text.forms, text.form_of, text.lengths)
        names, rows = np.unique(matches.names, return_inverse=True)
        profiles = self._profiler.of(names)
        is_word = self.table.arrays["words"][matches.names] == 1
        word = np.full(len(text.form_of), -1)
        word[matches.starts[is_word]] = rows[is_word]
        best, edges = _covering(matches._replace(names=rows), profiles, len(word))
        whole, part = (
            np.concatenate([one, np.zeros((1, one.shape[1]), np.float32)]) for one in profiles[:2]
        )
        looked_up = None if self.lookup is None else look_up(self.lookup, text)
        return TokenMatches(whole, part, best, word, edges, looked_up)

    def arrays(self, prepared: TokenMatches, rows: Integers) -> Arrays:
        whole, part, best, word, edges, looked_up, _ = prepared
        arrays = {"names": np.concatenate([whole[best[rows]], part[word[rows]], edges[rows]], 1)}
        if looked_up:
            arrays["listed_types"] = looked_up.types[looked_up.match[rows]]
            arrays["listed_roles"] = looked_up.roles[rows]
        return arrays

    def save(self, folder: Path) -> dict[str, Any]:
        self.table.save(folder)
        if self.lookup is not None:
            self.lookup.save(folder / LOOKUP_FOLDER)
        return {}

    @classmethod
    def load(cls, stored: dict[str, Any], folder: Path) -> Self:
        has_lookup = (folder / LOOKUP_FOLDER).is_dir()
        lookup = NameTable.open(folder / LOOKUP_FOLDER) if has_lookup else None
        return cls(NameTable.open(folder), lookup)

    def pruned(self, most_bytes: int) -> "NameMatches":
        """Prune to `most_bytes`. A lookup is never larger than its table, and gets half of them."""
        if self.lookup is None:
            return NameMatches(self.table.pruned(most_bytes))
        return NameMatches(*(one.pruned(most_bytes // 2) for one in (self.table, self.lookup)))


def _covering(matches: Matches, profiles: Profiles, tokens: int) -> tuple[Integers, Floats]:
    """Each token's best match, which is the longest, and then the most often a name.

    The second array holds the token's place in that match, the match's length, and for each place
    how often the matches that give it that place are names, and are links.
    """
    sizes = matches.ends - matches.starts
    match, token = np.arange(len(sizes)).repeat(sizes), ranges(matches.starts, sizes)
    place = (token == matches.starts[match]) + 2 * (token == matches.ends[match] - 1)
    share, linked = (one[matches.names[match]] for one in (profiles.share, profiles.linked))

    edges = np.zeros((tokens, _EDGES), np.float32)
    np.maximum.at(edges, (token, _PLACES + place), np.sqrt(share))
    np.maximum.at(edges, (token, 2 * _PLACES + place), np.sqrt(linked))

    priority = (share >= _LEAST_SHARE) * (sizes[match] + share.astype(np.float64) / 2)
    highest = np.zeros(tokens)
    np.maximum.at(highest, token, priority)
    winners = np.flatnonzero((priority > 0) & (priority == highest[token]))
    token, first = np.unique(token[winners], return_index=True)
    winners = winners[first]
    edges[token, place[winners]] = 1
    edges[token, -1] = np.log(sizes[match[winners]])
    best = np.full(tokens, -1)
    best[token] = matches.names[match[winners]]
    return best, edges
