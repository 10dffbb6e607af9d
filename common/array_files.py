"""Arrays written to .npy files a part at a time, so that none of them needs to fit in memory."""

from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray


def write_joined(
    parts: Iterable[Mapping[str, NDArray[Any]]], dtypes: Mapping[str, str], folder: Path
) -> dict[str, int]:
    """Concatenate the parts' arrays into files in `folder`, and return their lengths.

    An array whose name ends in `ends` holds offsets from 0 in each part. They are shifted to follow
    those of the part before.
    """
    lengths, ends = dict.fromkeys(dtypes, 0), Counter[str]()
    with ExitStack() as opened:
        files = {name: opened.enter_context((folder / f"{name}.npy").open("wb")) for name in dtypes}
        _write_headers(files, dtypes, lengths)
        for arrays in parts:
            for name, array in arrays.items():
                if name.endswith("ends") and len(array):
                    array = array + ends[name]
                    ends[name] = int(array[-1])
                files[name].write(np.ascontiguousarray(array, dtypes[name]).data)
                lengths[name] += len(array)
        _write_headers(files, dtypes, lengths)
    return lengths


def _write_headers(
    files: Mapping[str, BinaryIO], dtypes: Mapping[str, str], lengths: Mapping[str, int]
) -> None:
    """NumPy pads a header so that its length can grow in place."""
    for name, file in files.items():
        header = {"descr": dtypes[name], "fortran_order": False, "shape": (lengths[name],)}
        file.seek(0)
        np.lib.format.write_array_header_1_0(file, header)
