"""A finished link table, memory-mapped."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from entitype.common.array_files import write_joined
from entitype.common.arrays import Integers, ranges, row_bytes
from entitype.common.errors import InputError
from entitype.common.links.format import (
    ARRAYS,
    BY_CANDIDATE,
    BY_ENTITY,
    BY_NAME,
    LINK_TABLE,
    RUNS,
)

Arrays = dict[str, NDArray[Any]]

_KIND_WEIGHTS = np.array([0.0, 0.3, 2.0])  # of each `NameKind`


def priors(kinds: NDArray[Any], counts: NDArray[Any], in_links: NDArray[Any]) -> NDArray[Any]:
    """Each candidate's count of links, plus a bonus for a title that grows with its in-links."""
    weights: NDArray[Any] = counts + _KIND_WEIGHTS[kinds] * np.sqrt(in_links + 1.0)
    return weights


@dataclass(frozen=True)
class LinkTable:
    """`families` maps words for types to their `Family`. `host` is the wiki's host, if known."""

    language: str
    host: str | None
    families: dict[str, int]
    arrays: Arrays

    @classmethod
    def open(cls, folder: Path) -> Self:
        """Map the arrays without reading them, so that a table of any size opens at once."""
        manifest, arrays = LINK_TABLE.read(folder), {}
        for name in ARRAYS:
            try:
                arrays[name] = np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r"))
                is_whole = len(arrays[name]) == manifest["lengths"][name]
            except (FileNotFoundError, EOFError, ValueError):
                is_whole = False
            if not is_whole:
                raise InputError(
                    f"{folder / name}.npy is missing or damaged. Copy it again, or delete it and "
                    f"run `{LINK_TABLE.made_by}` again."
                )
        return cls(manifest["language"], manifest["host"], manifest["families"], arrays)

    def save(self, folder: Path) -> None:
        folder.mkdir()
        about = {"language": self.language, "host": self.host, "families": self.families}
        LINK_TABLE.write(folder, about | {"lengths": write_joined([self.arrays], ARRAYS, folder)})

    def bounds(self, name: str, items: Integers) -> tuple[Integers, Integers]:
        """Where the items' runs in the array `name` start, and their sizes."""
        ends = self.arrays[f"{name}_ends"]
        starts = np.where(items > 0, ends[items - 1], 0)
        return starts, ends[items] - starts

    def runs(self, name: str, items: Integers) -> tuple[NDArray[Any], Integers]:
        """The items' runs end to end, and their sizes."""
        starts, sizes = self.bounds(name, items)
        return self.arrays[name][ranges(starts, sizes)], sizes

    def titles(self, entities: Integers) -> list[str]:
        content, (starts, sizes) = self.arrays["title"].data, self.bounds("title", entities)
        edges = zip(starts.tolist(), (starts + sizes).tolist(), strict=True)
        return [str(content[start:end], "utf-8") for start, end in edges]

    def priors(self, places: Integers | slice) -> NDArray[np.float64]:
        entities, kinds, counts = (
            self.arrays[name][places] for name in ("candidates", "kinds", "counts")
        )
        return priors(kinds, counts, self.arrays["in_links"][entities])

    def pruned(self, most_bytes: int) -> Self:
        """A table of the most probable candidates that fit in `most_bytes`."""
        arrays = self.arrays
        if sum(array.nbytes for array in arrays.values()) <= most_bytes:
            return self
        order = np.argsort(-self.priors(slice(None)), kind="stable")
        order = order[: most_bytes // row_bytes(BY_CANDIDATE)]
        owners = np.searchsorted(arrays["candidates_ends"], order, "right")
        # The first candidate of a name pays for that name, and likewise for an entity.
        costs = np.full(len(order), row_bytes(BY_CANDIDATE))
        costs[np.unique(owners, return_index=True)[1]] += row_bytes(BY_NAME)
        entities, firsts = np.unique(arrays["candidates"][order], return_index=True)
        costs[firsts] += row_bytes(BY_ENTITY) + sum(
            arrays[f"{name}_ends"].itemsize + arrays[name].itemsize * self.bounds(name, entities)[1]
            for name in RUNS
        )
        count = np.searchsorted(costs.cumsum(), most_bytes, "right")

        places = np.sort(order[:count])
        names, sizes = np.unique(owners[:count], return_counts=True)
        entities, renumbered = np.unique(arrays["candidates"][places], return_inverse=True)
        kept = {name: arrays[name][places] for name in BY_CANDIDATE} | {"candidates": renumbered}
        kept |= {"keys": arrays["keys"][names], "candidates_ends": sizes.cumsum()}
        kept |= {name: arrays[name][entities] for name in BY_ENTITY}
        for name in RUNS:
            kept[name], sizes = self.runs(name, entities)
            kept[f"{name}_ends"] = sizes.cumsum()
        return replace(self, arrays={name: kept[name].astype(ARRAYS[name]) for name in ARRAYS})
