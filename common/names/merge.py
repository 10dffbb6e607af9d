"""Merging any number of cells into a table on disk, one range of keys at a time."""

from collections.abc import Iterable, Sequence
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pyarrow as pa

from entitype.common.array_files import write_joined
from entitype.common.names.cells import CELLS, sum_cells
from entitype.common.names.table import ARRAYS, Arrays, as_arrays
from entitype.common.partitions import Partitions

_CELLS_A_PARTITION = 4_000_000
_MOST_PARTITIONS = 512  # each is an open file


def merge_cells(
    parts: Iterable[pa.Table], labels: Sequence[str], folder: Path, *, cells: int
) -> dict[str, Any]:
    """Write a table into `folder`, and return its manifest's body. `cells` estimates its size."""
    count = min(1 + cells // _CELLS_A_PARTITION, _MOST_PARTITIONS)
    with (
        TemporaryDirectory(dir=folder) as spill,
        closing(Partitions(Path(spill, "cells"), CELLS, count)) as partitions,
    ):
        for part in parts:
            partitions.add(part)
        ranges = (as_arrays(sum_cells([rows])) for rows in partitions.drain())
        return join_ranges(ranges, labels, folder)


def join_ranges(ranges: Iterable[Arrays], labels: Sequence[str], folder: Path) -> dict[str, Any]:
    """As `merge_cells`, from the tables of ascending ranges of keys."""
    return {"labels": list(labels), "names": write_joined(ranges, ARRAYS, folder)["keys"]}
