"""The top level of the type hierarchy: /person and /person/author are of one kind."""

from collections.abc import Sequence

import numpy as np

from entitype.common.arrays import Integers


def kind_of(label: str) -> str:
    return label.strip("/").partition("/")[0]


def kinds_of(labels: Sequence[str]) -> Integers:
    """The number of each label's top-level type, counted from 0."""
    return np.unique([kind_of(label) for label in labels], return_inverse=True)[1]
