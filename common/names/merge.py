"""Any number of cells to a table on disk, a range of keys at a time."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa

from entitype.common.names.cells import CELLS, added_up
from entitype.common.names.table import ARRAYS, Arrays, as_arrays
from entitype.common.partitions import Partitions

_CELLS_A_PARTITION = 4_000_000
_MOST_PARTITIONS = 512  # each is an open file


def merge_cells(
    parts: Iterable[pa.Table], labels: Sequence[str], folder: Path, *, cells: int
) -> dict[str, Any]:
    """Write the arrays of about so many `cells` into `folder`, and return the manifest's body."""
    count = min(1 + cells // _CELLS_A_PARTITION, _MOST_PARTITIONS)
    with (
        TemporaryDirectory(dir=folder) as spill,
        closing(Partitions(Path(spill, "cells"), CELLS, count)) as partitions,
    ):
        for part in parts:
            partitions.add(part)
        ranges = (as_arrays(added_up([rows])) for rows in partitions.drain())
        return join_ranges(ranges, labels, folder)


def join_ranges(ranges: Iterable[Arrays], labels: Sequence[str], folder: Path) -> dict[str, Any]:
    """As `merge_cells`, from the tables of ascending ranges of keys."""
    lengths: Counter[str] = Counter()
    with ExitStack() as opened:
        files = {name: opened.enter_context((folder / f"{name}.npy").open("wb")) for name in ARRAYS}
        _write_headers(files, lengths)
        for arrays in ranges:
            for name, array in {**arrays, "ends": arrays["ends"] + lengths["counts"]}.items():
                files[name].write(array.data)
                lengths[name] += len(array)
        _write_headers(files, lengths)
    return {"labels": list(labels), "names": lengths["keys"]}


def _write_headers(files: Mapping[str, BinaryIO], lengths: Counter[str]) -> None:
    """NumPy pads a header so that its length can grow in place."""
    for name, file in files.items():
        header = {"descr": ARRAYS[name], "fortran_order": False, "shape": (lengths[name],)}
        file.seek(0)
        np.lib.format.write_array_header_1_0(file, header)
