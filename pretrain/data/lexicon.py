"""Filling a lexicon from the single words of a corpus's name table."""

from collections.abc import Iterator, Mapping

import numpy as np
import torch

from entitype.common.arrays import Integers, mix
from entitype.common.labels import kind_of
from entitype.common.names.keys import spellings
from entitype.common.names.table import NameTable
from entitype.common.names.uses import HELD_OUT, UNTYPED, Use
from entitype.common.pieces import WordPieces
from entitype.pretrain.model import lexicon
from entitype.pretrain.model.lexicon import COLUMNS, GROUPS, WordCounts
from entitype.pretrain.model.spelling import Spelling

_OTHERS = GROUPS - 1
_UNUSED = COLUMNS
_WORDS_AT_ONCE = 500_000
_FIRST_COLUMNS = {
    Use.TITLE: lexicon.WHOLE_TITLE,
    Use.IN_TITLE: lexicon.IN_TITLE,
    Use.MENTION: lexicon.IN_MENTION,
    Use.IN_MENTION: lexicon.IN_MENTION,
}


def word_counts(
    table: NameTable, pieces: WordPieces, earlier: tuple[WordCounts, list[str]] | None = None
) -> WordCounts:
    """Count each word's uses. `earlier` is a lexicon to add in, with its encoder's labels."""
    kinds = [kind_of(label) for label in table.labels]
    old: dict[str, int] = {}
    if earlier:
        old = dict(zip(map(kind_of, earlier[1]), earlier[0].groups.tolist(), strict=True))
    uses, labels = table.arrays["uses"], table.arrays["labels"]
    chosen = _choose_groups(kinds, labels[(uses == Use.TITLE) & (labels != UNTYPED)], old)
    groups = np.array([chosen.get(kind, _OTHERS) for kind in kinds])

    parts = list(_counted(table, _columns(groups)))
    if earlier:
        reused = [group for kind, group in chosen.items() if kind not in old]
        parts.append((earlier[0].keys.numpy(), _cleared(earlier[0].by_word().numpy(), reused)))
    keys = np.unique(np.concatenate([own for own, _ in parts]))
    counts = np.zeros((len(keys), COLUMNS), np.float32)
    while parts:
        own, some = parts.pop()
        counts[np.searchsorted(keys, own)] += some
    # Most words are rare, and have the same few counts as many others.
    hashes = np.zeros(len(keys), np.uint64)
    for column in counts.T:
        hashes = mix(hashes ^ column.view(np.uint32))
    _, firsts, rows = np.unique(hashes, return_index=True, return_inverse=True)
    arrays = keys, counts[firsts].astype(np.int64), groups, rows.astype(np.int32)
    return WordCounts(Spelling.of(pieces).pieces, *map(torch.from_numpy, arrays))


def _columns(groups: Integers) -> Integers:
    """Return the lexicon's column for each use and label. UNTYPED is the last label."""
    columns = np.full((2 * HELD_OUT, len(groups) + 1), _UNUSED)
    for use, first in _FIRST_COLUMNS.items():
        columns[use, :UNTYPED] = first + groups
    columns[Use.PLAIN] = lexicon.PLAIN
    columns[[Use.MENTION, Use.IN_MENTION], UNTYPED] = lexicon.UNTYPED
    return columns


def _counted(table: NameTable, columns: Integers) -> Iterator[tuple[Integers, np.ndarray]]:
    words = np.flatnonzero(table.arrays["words"] == 1)
    for some in np.array_split(words, 1 + len(words) // _WORDS_AT_ONCE):
        owners, uses, labels, amounts = table.cells(some)
        counts = np.zeros((len(some), COLUMNS + 1), np.float32)
        np.add.at(counts, (owners, columns[uses, labels]), amounts)
        is_used = counts[:, :COLUMNS].any(1)
        yield (
            spellings(table.arrays["keys"][some[is_used]]).view(np.int64),
            counts[is_used, :COLUMNS],
        )


def _choose_groups(kinds: list[str], titles: Integers, old: Mapping[str, int]) -> dict[str, int]:
    """Assign groups. A kind keeps its old one, and the new kinds with most titles get the rest."""
    chosen = {kind: old[kind] for kind in kinds if kind in old}
    names, numbers = np.unique(kinds, return_inverse=True)
    counts = np.bincount(numbers[titles], minlength=len(names))
    found = names[np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]].tolist()
    free = [group for group in range(_OTHERS) if group not in chosen.values()]
    return chosen | dict(zip((kind for kind in found if kind not in old), free, strict=False))


def _cleared(counts: np.ndarray, groups: list[int]) -> np.ndarray:
    """The counts, with those of `groups` moved to the last one."""
    counts = counts.astype(np.float32)
    for first in lexicon.IN_TITLE, lexicon.WHOLE_TITLE, lexicon.IN_MENTION:
        use = counts[:, first : first + GROUPS]
        use[:, _OTHERS] += use[:, groups].sum(1)
        use[:, groups] = 0
    return counts
