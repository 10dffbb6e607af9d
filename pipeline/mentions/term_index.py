"""A table of terms' spellings, and the search for them in text, word by word."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from entitype.common.arrays import Integers
from entitype.pipeline.columns.characters import Bytes, Codes, Joined
from entitype.pipeline.columns.hashing import (
    EMPTY,
    HashTable,
    Slots,
    extended,
    slot_of,
    span_hashes,
)
from entitype.pipeline.columns.places import last_up_to
from entitype.pipeline.columns.strings import Strings
from entitype.pipeline.kernels import kernel
from entitype.pipeline.mentions.letters import FOLDED, SPACE, FoldedWords

Arrays = dict[str, NDArray[Any]]
NO_TERM = -1
NO_TERMS = HashTable(0).slots

can_be_term = re.compile(r"(?=.{3,60}\Z)(?=.*[^\W\d_]{3})\w+(?:[ '’-]\w+){0,5}(?<!\d)").fullmatch


def spellings(texts: Strings, terms: Integers) -> Arrays:
    """Return the hash of each text up to each word's end, with its term at the last word."""
    joined = Joined.of(texts)
    ends = FoldedWords(joined.codes).ends
    owners = last_up_to(joined.starts, ends)
    return {
        "hashes": span_hashes(joined.codes, joined.starts[owners], ends.copy()),
        "terms": np.where(ends == joined.ends[owners], terms[owners], NO_TERM),
    }


def index_slots(parts: Iterable[Mapping[str, NDArray[Any]]]) -> Slots:
    """Build one hash table of these `spellings`. Of terms that are spelled alike, the first wins.

    A slot holds a hash, and its term plus two. The prefix of a term has 1, and an empty slot 0.
    """
    hashes, terms = (np.concatenate(one) for one in zip(*(p.values() for p in parts), strict=True))
    order = np.argsort(terms == NO_TERM, kind="stable")
    table = HashTable(len(hashes))
    firsts = table.add(hashes[order])[1]
    table.slots[:, 1] = np.append(0, terms[order[firsts]] + 2)[table.slots[:, 1]]
    return table.slots


def find_terms(slots: Slots, codes: Codes, folded: Bytes | None = None) -> NDArray[np.int64]:
    """Start, end and term of each leftmost, longest match, as (3, matches).

    The text must end with a line break or a space.
    """
    found = np.empty((3, len(codes) // 4 + 1), np.int64)
    folded = FOLDED.of(codes) if folded is None else folded
    return found[:, : _find(slots, codes, folded, *found)]


@kernel
def _find(
    slots: Slots, codes: Codes, folded: Bytes, starts: Integers, ends: Integers, terms: Integers
) -> int:
    """Write the start, end and term of each longest match, and return the number of matches."""
    count = start = 0
    while start < len(codes):
        if folded[start] == SPACE:
            start += 1
            continue
        at, hashed, reached, value = start, EMPTY, 0, 1
        while value and at + 1 < len(codes):
            hashed = extended(hashed, codes[at])
            at += 1
            while folded[at] != SPACE:
                hashed = extended(hashed, codes[at])
                at += 1
            value = slots[slot_of(slots, hashed), 1]
            if value > 1:
                starts[count], ends[count], terms[count], reached = start, at, value - 2, -at
            elif not reached:
                reached = at
        count += reached < 0
        start = abs(reached)
    return count
