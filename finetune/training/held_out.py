"""Holding out training sentences when there is no dev file.

Sentences of one document share their names, so a dev set sampled by sentence would mostly test
names that were seen in training.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from entitype.common.arrays import Integers
from entitype.formats.sentences import Sentence

_LONGEST_RUN = 200


def hold_out(file: Sequence[Sentence], seed: int, share: float) -> Integers:
    """Return the indices of about `share` of the sentences: whole documents, or contiguous runs."""
    non_empty = np.flatnonzero([len(sentence.tokens) for sentence in file])
    wanted = max(1, round(share * len(non_empty)))
    groups = list(_groups(file, non_empty, wanted))
    groups = [groups[number] for number in np.random.default_rng(seed).permutation(len(groups))]
    held: list[int] = []
    has_entities = False
    for group in groups:
        # A dev set without an entity scores every epoch 0, so that is worth a larger share.
        if has_entities and len(held) >= wanted:
            break
        adds_entities = any(file[number].entities for number in group)
        fits = len(held) + len(group) <= min(2 * wanted, len(non_empty) / 2)
        if fits and (adds_entities or len(held) < wanted):
            held += group
            has_entities |= adds_entities
    if not has_entities and groups:
        useful = [group for group in groups if any(file[number].entities for number in group)]
        held = min(useful or groups, key=len)
    return np.array(sorted(held), dtype=np.int64)


def _groups(file: Sequence[Sentence], non_empty: Integers, wanted: int) -> Iterator[list[int]]:
    """Yield the documents, and cut text without document boundaries into runs.

    A document that is most of the file counts as such text. So does a file of one-sentence
    documents, which is how some tools export the sentences of a long text.
    """
    by_document: dict[int | None, list[int]] = {}
    for number in non_empty.tolist():
        by_document.setdefault(file[number].document, []).append(number)
    unmarked = by_document.pop(None, [])
    for numbers in by_document.values():
        if len(numbers) > len(non_empty) / 2 or len(by_document) == len(non_empty):
            unmarked += numbers
        else:
            yield numbers
    if unmarked:
        runs = math.ceil(len(unmarked) / min(wanted, _LONGEST_RUN))
        yield from (run.tolist() for run in np.array_split(sorted(unmarked), runs))
