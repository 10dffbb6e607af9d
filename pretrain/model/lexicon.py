"""Counts of how a corpus uses each word, as an input beside its pieces.

A small network cannot memorise 100,000 rare names, while a table holds them cheaply.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from entitype.pretrain.model.spelling import Spelling

# A word is counted as plain, as part of an untyped name, or in one of three typed uses. Each of
# those has a column for each group: the commonest kinds of entity, and then all the others.
GROUPS = 8
PLAIN, UNTYPED = 0, 1
IN_TITLE, WHOLE_TITLE, IN_MENTION, COLUMNS = range(2, 3 + 3 * GROUPS, GROUPS)

# These give the lexicon's vectors about the same variance as the pieces' embeddings.
_COUNT_SCALE, _SEEN_SCALE, _DEVIATION = 0.7, 2.0, 0.005


class WordCounts(NamedTuple):
    """What an encoder stores of its lexicon."""

    spelling: Tensor  # (vocabulary, 3), for `Spelling`
    keys: Tensor  # (words,), ascending
    counts: Tensor  # (distinct rows, COLUMNS)
    groups: Tensor  # (types,)
    rows: Tensor | None = None  # (words,). In format version 1, each word has a row of its own.

    def by_word(self) -> Tensor:
        return self.counts if self.rows is None else self.counts[self.rows]


class Lexicon(nn.Module):
    """The lexicon is empty until `fill`. Its counts are not weights, so checkpoints omit them."""

    keys: Tensor
    counts: Tensor
    rows: Tensor | None

    def __init__(self, width: int, *, vocabulary: int, dropout: float) -> None:
        super().__init__()
        self.odds = dropout / (1 - dropout)
        self.projection = nn.Linear(2 * COLUMNS, width, bias=False)
        nn.init.normal_(self.projection.weight, std=_DEVIATION)
        spelling, key = torch.zeros(vocabulary, 3, dtype=torch.int64), torch.tensor([0])
        self.fill(WordCounts(spelling, key, torch.zeros(1, COLUMNS, dtype=torch.uint8), key[:0]))

    def fill(self, table: WordCounts) -> None:
        """Load the counts. The module must be on the CPU."""
        self.spelling, self.groups = Spelling(table.spelling), table.groups
        for name in "keys", "counts", "rows":
            self.register_buffer(name, getattr(table, name), persistent=False)

    @property
    def table(self) -> WordCounts:
        return WordCounts(self.spelling.pieces, self.keys, self.counts, self.groups, self.rows)

    def forward(self, ids: Tensor, starts_row: Tensor) -> Tensor:
        """Return (tokens, width). `ids` and `starts_row` are (tokens,)."""
        keys, firsts = self.spelling(ids, starts_row)
        places = torch.searchsorted(self.keys, keys).clamp(max=len(self.keys) - 1)
        rows = places if self.rows is None else self.rows[places]
        counts = self.counts.index_select(0, rows).float()
        is_known = self.keys[places] == keys
        if self.training and self.odds:
            # Every training word was counted, often with the very label to be predicted. So rare
            # words are sometimes treated as unknown, as many of a tagger's words will be.
            draws = torch.rand(len(ids), device=ids.device)[firsts]
            is_known &= draws > self.odds / (self.odds + counts.sum(1))
        return self.project(counts * is_known[:, None])

    def project(self, counts: Tensor) -> Tensor:
        """(tokens, COLUMNS) -> (tokens, width)"""
        inputs = torch.cat([counts.log1p() * _COUNT_SCALE, counts.sign() * _SEEN_SCALE], dim=1)
        vectors: Tensor = self.projection(inputs.to(self.projection.weight.dtype))
        return vectors
