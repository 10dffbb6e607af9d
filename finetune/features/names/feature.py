"""`names:SOURCE`: each token's best match in a name table, and the edges of all its matches."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from entitype.common.arrays import ranges
from entitype.common.names.matching import Matches, find_matches
from entitype.common.progress import warn
from entitype.common.windows import Integers
from entitype.finetune.features.base import FileFeature, Text
from entitype.finetune.features.names.profiles import Floats, Profiler, Profiles
from entitype.finetune.features.names.sources import open_names
from entitype.finetune.features.vocabulary import Vocabulary
from entitype.finetune.layers.packing import Indices

# "In the" is some album's title, but too rarely a name to hide the names within it.
_LEAST_SHARE = 0.03
_PLACES = 4  # inside, first, last, alone
_EDGES = 3 * _PLACES + 1


class Matched(NamedTuple):
    """`best` and `word` are each token's rows of the profiles, whose last row is zeros."""

    whole: Floats
    part: Floats
    best: Indices
    word: Indices
    edges: Floats


class Names(FileFeature[Matched]):
    """It has no weights. It is pruned before training, so the tagger learns on what it carries."""

    def _build(self, argument: str, vocabulary: Vocabulary) -> None:
        self.table = open_names(argument, self.read).pruned(
            round(self.settings.names_megabytes * 1e6)
        )
        self.name, self.fingerprint = argument, self.table.fingerprint
        self._profiler = Profiler(self.table)
        self.width = sum(self._profiler.widths) + _EDGES

    def prepare(self, text: Text) -> Matched:
        lengths = np.array([len(sentence.tokens) for sentence in text.sentences], np.int64)
        matches = find_matches(self.table, text.forms, text.form_of, lengths)
        names, rows = np.unique(matches.names, return_inverse=True)
        profiles = self._profiler.of(names)
        is_word = self.table.arrays["words"][matches.names] == 1
        word = np.full(len(text.form_of), -1)
        word[matches.starts[is_word]] = rows[is_word]
        best, edges = _covering(matches._replace(names=rows), profiles, len(word))
        if text.reused and (best < 0).all():
            warn(f"A labelled file has none of the names in {self.name}. Check that list.")
        whole, part = (np.pad(one, ((0, 1), (0, 0))) for one in (profiles.whole, profiles.part))
        return Matched(whole, part, best, word, edges)

    def forward(self, prepared: Matched, rows: Indices) -> Tensor:
        whole, part, best, word, edges = prepared
        parts = whole[best[rows]], part[word[rows]], edges[rows]
        return torch.cat([self.tensor(one) for one in parts], 1)

    def export(self, folder: Path) -> None:
        self.table.save(folder)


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

    merit = (share >= _LEAST_SHARE) * (sizes[match] + share.astype(np.float64) / 2)
    highest = np.zeros(tokens)
    np.maximum.at(highest, token, merit)
    winners = np.flatnonzero((merit > 0) & (merit == highest[token]))
    token, first = np.unique(token[winners], return_index=True)
    winners = winners[first]
    edges[token, place[winners]] = 1
    edges[token, -1] = np.log(sizes[match[winners]])
    best = np.full(tokens, -1)
    best[token] = matches.names[match[winners]]
    return best, edges
