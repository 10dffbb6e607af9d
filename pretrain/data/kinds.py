"""The top level of the type hierarchy: /person and /person/author are of one kind."""

from collections.abc import Sequence

import numpy as np

from entitype.common.masking import Integers


def kinds_of(labels: Sequence[str]) -> Integers:
    """A number for each label, counted from 0."""
    tops = [label.strip("/").partition("/")[0] for label in labels]
    return np.unique(tops, return_inverse=True)[1]
