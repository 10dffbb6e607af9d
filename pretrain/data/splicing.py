"""Replacing many ranges of an array at once."""

import numpy as np

from entitype.common.arrays import Integers, ranges


def splice(
    pieces: Integers, starts: Integers, ends: Integers, new: Integers, sizes: Integers
) -> tuple[Integers, Integers]:
    """Replace range i of `pieces` by the next `sizes[i]` items of `new`.

    Also return each old piece's new index, with one more entry for the end.
    """
    # A range's first piece makes room for its whole replacement, and its other pieces are dropped.
    room = np.ones(len(pieces), np.int64)
    room[ranges(starts, ends - starts)] = 0
    room[starts] = sizes
    place = np.append(0, np.cumsum(room))
    spliced = np.repeat(pieces, room)
    spliced[ranges(place[starts], sizes)] = new
    return spliced, place
