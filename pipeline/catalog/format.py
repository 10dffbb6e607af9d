"""The catalog on disk: one flat array per file, which the workers of a node memory-map.

Titles and names are looked up by a 64-bit hash, their *key*. An entity's id is the index of its key
in the sorted `keys`. An array `x_ends` holds the offset at which each item's slice of `x` ends.
"""

import mmap
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import xxhash
from numpy.typing import NDArray

from entitype.common.errors import EntitypeError, InputError
from entitype.common.files import fingerprint
from entitype.common.manifest import Format

CATALOG = Format("catalog", version=2, made_by="entitype corpus build")

ARRAYS = {
    # by entity
    "keys": "<u8",
    "title_ends": "<u4",
    "type_set": "<u4",
    "in_links": "<u4",
    "disambiguation": "u1",
    "alias_ends": "<u4",
    "link_ends": "<u4",
    "open_labels_ends": "<u4",
    # by redirect
    "redirect_keys": "<u8",
    "redirect_entities": "<i4",
    # by alias
    "alias_text_ends": "<u4",
    "alias_counts": "<u4",
    "alias_is_redirect": "u1",
    # by pair of name and entity
    "name_keys": "<u8",
    "name_entities": "<i4",
    "name_counts": "<u4",
    # the slices that the `_ends` arrays delimit
    "title": "u1",
    "alias_text": "u1",
    "link": "<i4",
    "open_labels": "u1",  # an entity's are joined by tabs
}
SINCE_VERSION_2 = ("open_labels_ends", "open_labels")


def key_of(text: str) -> int:
    return xxhash.xxh3_64_intdigest(text.encode(errors="replace"))


def keys_of(texts: pa.Array) -> NDArray[np.uint64]:
    encoded = texts.cast(pa.large_binary()).to_numpy(zero_copy_only=False)
    return np.fromiter(map(xxhash.xxh3_64_intdigest, encoded), np.uint64, len(encoded))


def array_file(name: str) -> str:
    return f"{name}.bin"


def map_array(folder: Path, name: str, length: int) -> NDArray[Any]:
    path, dtype = folder / array_file(name), np.dtype(ARRAYS[name])
    if not path.is_file() or path.stat().st_size != length * dtype.itemsize:
        raise InputError(f"{path} is missing or cut short. Run `{CATALOG.made_by}` again.")
    if not length:
        return np.empty(0, dtype)
    with path.open("rb") as file:
        return np.frombuffer(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ), dtype)


def as_stored(arrays: Mapping[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
    return {name: array.astype(ARRAYS[name], copy=False) for name, array in arrays.items()}


def text_arrays(name: str, texts: pa.Array) -> dict[str, NDArray[Any]]:
    """Return texts as the arrays `name` and `name_ends`.

    `texts` must start at the first byte of their buffer, as the result of a `take` does.
    """
    sizes = pc.binary_length(texts).to_numpy()
    content = np.frombuffer(texts.buffers()[2], np.uint8, sizes.sum())
    return {name: content, f"{name}_ends": sizes.cumsum()}


class CatalogWriter:
    """Appends to the arrays, so that none of them needs to fit in memory."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.lengths = dict.fromkeys(ARRAYS, 0)
        self._hashes = {name: xxhash.xxh3_64() for name in ARRAYS}
        self._ends: Counter[str] = Counter()
        folder.mkdir(parents=True, exist_ok=True)
        for name in ARRAYS:
            (folder / array_file(name)).write_bytes(b"")

    def append(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        """Append to each array. Offsets in `_ends` arrays start at 0, and are shifted here."""
        for name, values in arrays.items():
            if name.endswith("_ends") and len(values):
                values = values.astype(np.int64) + self._ends[name]
                self._ends[name] = int(values[-1])
                if self._ends[name] >= 1 << 32:  # several times English Wikipedia
                    raise EntitypeError(f"The catalog's {name} have outgrown their 32 bits.")
            array = np.ascontiguousarray(values, dtype=ARRAYS[name])
            with (self.folder / array_file(name)).open("ab") as file:
                file.write(array.data)
            self._hashes[name].update(array.data)
            self.lengths[name] += len(array)

    def read(self, name: str) -> NDArray[Any]:
        return map_array(self.folder, name, self.lengths[name])

    def finish(self, type_sets: list[list[str]], counts: dict[str, int]) -> None:
        digests = [digest.hexdigest() for digest in self._hashes.values()]
        CATALOG.write(
            self.folder,
            {
                "fingerprint": fingerprint(digests, type_sets),
                "counts": counts,
                "lengths": self.lengths,
                "type_sets": type_sets,
            },
        )
