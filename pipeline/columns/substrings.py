"""A quick test that turns away most of the strings that a text does not hold."""

import numpy as np
from numpy.typing import NDArray

from entitype.common.arrays import Integers
from entitype.pipeline.columns.characters import Codes, Joined
from entitype.pipeline.columns.strings import Flags, Strings
from entitype.pipeline.kernels import kernel

_SLOTS = 1 << 16
_STEP = 40_503


def may_occur(texts: Strings, groups: Integers, codes: Codes, edges: Integers) -> Flags:
    """Whether each has only pairs and triples of characters that its group's text may have.

    The text of group i lies between `edges[i]` and `edges[i + 1]`.
    """
    joined, order = Joined.of(texts), np.argsort(groups, kind="stable")
    seen, found = np.full(_SLOTS, -1, np.int32), np.ones(len(texts), bool)
    _test(joined.codes, joined.starts, joined.ends, groups, order, codes, edges, seen, found)
    return found


@kernel
def _test(
    own: Codes,
    starts: Integers,
    ends: Integers,
    groups: Integers,
    order: Integers,
    codes: Codes,
    edges: Integers,
    seen: NDArray[np.int32],
    found: Flags,
) -> None:
    group = -1
    for text in order:
        if groups[text] != group:
            group, pair = groups[text], 0
            for at in range(edges[group] + 1, edges[group + 1]):
                seen[(pair + codes[at]) * _STEP >> 8 & _SLOTS - 1] = group
                pair = (codes[at - 1] * _STEP + codes[at]) * _STEP
                seen[pair >> 8 & _SLOTS - 1] = group
        pair = 0
        for at in range(starts[text] + 1, ends[text]):
            before, pair = pair, (own[at - 1] * _STEP + own[at]) * _STEP
            hashed = (before + own[at]) * _STEP if before else pair
            if seen[hashed >> 8 & _SLOTS - 1] != group:
                found[text] = False
                break
