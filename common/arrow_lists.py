"""Arrow's lists as flat arrays, and back."""

import numpy as np
import pyarrow as pa

from entitype.common.arrays import Integers


def edges_of(lists: pa.ListArray) -> Integers:
    """Where each list starts once they are flattened, and where the last ends."""
    return np.append(0, np.cumsum(lists.value_lengths().fill_null(0).to_numpy()))


def lists_of(values: object, sizes: Integers) -> pa.ListArray:
    """The values, cut into lists of these sizes."""
    return pa.ListArray.from_arrays(np.append(0, np.cumsum(sizes)).astype(np.int32), values)


def shifted(lists: pa.ListArray, origins: Integers, field: str | None = None) -> Integers:
    """The numbers in all the lists, or one field of their records, each plus its list's origin."""
    values = lists.flatten().field(field) if field else lists.flatten()
    places: Integers = values.to_numpy() + origins[: len(lists)].repeat(np.diff(edges_of(lists)))
    return places
