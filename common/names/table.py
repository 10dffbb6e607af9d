"""A finished name table: names in the order of their keys, each with a run of cells."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import xxhash
from numpy.typing import NDArray

from entitype.common.arrays import Integers, ranges, row_bytes, run_starts
from entitype.common.files import atomic, fingerprint
from entitype.common.manifest import Format
from entitype.common.names.index import KeyIndex
from entitype.common.names.uses import HELD_OUT, Use
from entitype.common.progress import note

if TYPE_CHECKING:  # a tagger reads its table without it
    import pyarrow as pa

NAME_TABLE = Format("name-table", version=1, made_by="entitype corpus build", checked=("*.npy",))

BY_NAME = {"keys": "<u8", "words": "u1", "ends": "<i8"}
BY_CELL = {"uses": "u1", "labels": "<i4", "counts": "<f4"}
ARRAYS = BY_NAME | BY_CELL
TABLE_FILES = (*(f"{name}.npy" for name in ARRAYS), NAME_TABLE.file_name)

Arrays = Mapping[str, NDArray[Any]]


class Cells(NamedTuple):
    """`owners` is each cell's place in the list of names that was asked for."""

    owners: Integers
    uses: NDArray[np.uint8]
    labels: NDArray[np.int32]
    counts: NDArray[np.float32]


@dataclass(frozen=True)
class NameTable:
    """A cell's label is a place in `labels`, or UNTYPED. `ends` is where each name's cells end."""

    labels: Sequence[str]
    arrays: Arrays

    @classmethod
    def open(cls, folder: Path) -> "NameTable":
        labels = NAME_TABLE.verified(folder)["labels"]
        mapped = {name: np.load(folder / f"{name}.npy", mmap_mode="r") for name in ARRAYS}
        return cls(labels, {name: np.asarray(array) for name, array in mapped.items()})

    def save(self, folder: Path) -> None:
        with atomic(folder) as draft:
            draft.mkdir()
            for name, array in self.arrays.items():
                np.save(draft / f"{name}.npy", array)
            NAME_TABLE.write(draft, {"labels": list(self.labels), "names": len(self)})

    def __len__(self) -> int:
        return len(self.arrays["keys"])

    @cached_property
    def index(self) -> KeyIndex:
        return KeyIndex(self.arrays["keys"])

    @property
    def fingerprint(self) -> str:
        digests = [xxhash.xxh3_64_hexdigest(self.arrays[name].data) for name in ARRAYS]
        return fingerprint(list(self.labels), digests)

    def cells(self, names: Integers) -> Cells:
        places, sizes = self._places(names)
        owners = np.arange(len(names)).repeat(sizes)
        return Cells(owners, *(self.arrays[name][places] for name in BY_CELL))

    def pruned(self, most_bytes: int) -> "NameTable":
        """The commonest names that fit. Plain uses count for a word, and not for a phrase."""
        arrays = self.arrays
        if sum(array.nbytes for array in arrays.values()) <= most_bytes:
            return self
        sizes = np.diff(arrays["ends"], prepend=0)
        counts = (arrays["uses"] % HELD_OUT != Use.PLAIN) | (arrays["words"] == 1).repeat(sizes)
        totals = np.add.reduceat(arrays["counts"] * counts, arrays["ends"] - sizes)
        order = np.argsort(-totals, kind="stable")
        costs = np.cumsum(row_bytes(BY_NAME) + row_bytes(BY_CELL) * sizes[order])
        kept = np.sort(order[: np.searchsorted(costs, most_bytes, "right")])
        note(
            f"Keeping the commonest {len(kept):,} of {len(self):,} names, which fit in "
            f"{most_bytes / 1e6:g} MB. inputs.names_megabytes sets that size."
        )
        places, sizes = self._places(kept)
        by_name = {name: arrays[name][kept] for name in BY_NAME} | {"ends": np.cumsum(sizes)}
        return NameTable(self.labels, by_name | {name: arrays[name][places] for name in BY_CELL})

    def _places(self, names: Integers) -> tuple[Integers, Integers]:
        ends = self.arrays["ends"]
        starts = np.where(names > 0, ends[names - 1], 0)
        return ranges(starts, ends[names] - starts), ends[names] - starts


def as_arrays(cells: "pa.Table") -> Arrays:
    """The arrays of a `NameTable`, from cells that `sum_cells` has added up."""
    key, words, *by_cell = (column.to_numpy() for column in cells.columns)
    starts = run_starts(key)
    columns = key[starts], words[starts], np.append(starts, len(key))[1:], *by_cell
    return {name: one.astype(ARRAYS[name]) for name, one in zip(ARRAYS, columns, strict=True)}
