"""Replacing many stretches of an array at once."""

import numpy as np

from entitype.common.arrays import Integers, ranges


def splice(
    pieces: Integers, starts: Integers, ends: Integers, new: Integers, sizes: Integers
) -> tuple[Integers, Integers]:
    """`pieces` with each stretch replaced by the next `sizes` of `new`, and where each went.

    The second array has one more entry, for the end.
    """
    # A stretch's first piece makes room for all that replaces it, and its others go.
    room = np.ones(len(pieces), np.int64)
    room[ranges(starts, ends - starts)] = 0
    room[starts] = sizes
    place = np.append(0, np.cumsum(room))
    spliced = np.repeat(pieces, room)
    spliced[ranges(place[starts], sizes)] = new
    return spliced, place
