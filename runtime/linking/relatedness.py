"""How related a candidate is to the other entities of its document.

Two entities are related by the cosine of their sets of neighbours. Each of a document's entities
votes for its neighbours, so the work grows with their number, and not with its square.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from entitype.common.arrays import Integers, run_starts
from entitype.common.links.table import LinkTable

_WHOLE_VOTE = 1 << 20  # integers add up alike in any order


class DocumentEntities(NamedTuple):
    """Entities, each with the numbers of its document and of its name in that document."""

    entities: Integers
    documents: Integers
    names: Integers


def relatedness(
    table: LinkTable, candidates: DocumentEntities, context: DocumentEntities
) -> NDArray[np.float64]:
    """For each candidate, the sum of its cosines with its document's `context` of other names."""
    voted, sizes = table.runs("neighbours", context.entities)
    votes = (_WHOLE_VOTE / np.sqrt(sizes)).astype(np.int64).repeat(sizes)
    asked, counts = table.runs("neighbours", candidates.entities)

    def received(voters: Integers, askers: Integers) -> Integers:
        """The votes that each candidate gets from the voters of its own group."""
        keys = (voters << 32).repeat(sizes) | voted
        order = np.argsort(keys, kind="stable")  # quick, since each entity's are in order
        starts = run_starts(keys := keys[order])
        keys, totals = keys[starts], np.add.reduceat(votes[order], starts)
        wanted = (askers << 32).repeat(counts) | asked
        places = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
        return np.add.reduceat(totals[places] * (keys[places] == wanted), counts.cumsum() - counts)

    from_all = received(context.documents, candidates.documents)
    from_others = from_all - received(context.names, candidates.names)
    cosines: NDArray[np.float64] = from_others / (_WHOLE_VOTE * np.sqrt(counts))
    return cosines
