"""A user's list of names as a name table. Each name counts as a title does in a corpus."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa

from entitype.common.errors import InputError
from entitype.common.names.cells import added_up
from entitype.common.names.counting import listed_cells
from entitype.common.names.keys import LONGEST_NAME, NAMES_AT_ONCE, Words
from entitype.common.names.lists import read_names
from entitype.common.names.table import NameTable, as_arrays
from entitype.common.names.uses import UNTYPED, Use
from entitype.common.progress import note, progress, warn
from entitype.common.records.file import RecordFile
from entitype.common.records.folders import files_in
from entitype.common.records.options import RecordOptions

MOST_TYPES = 1000  # each widens every token's vector
_TYPES_SHOWN = 8


def listed_names(path: Path, options: RecordOptions) -> NameTable:
    """The table depends on neither the order of the entries nor how often one is repeated."""
    parts = files_in(path)[0] if path.is_dir() else [path]
    pairs = dict.fromkeys(pair for part in parts for pair in _usable_pairs(part, options))
    if not pairs:
        raise InputError(f"{path} lists no names. Write one on each line.")
    uses = Counter(type_ for _, type_ in pairs if type_)
    if len(uses) > MOST_TYPES:
        raise InputError(
            f"{path} has {len(uses):,} types, such as {min(uses)[:60]!r}, and the limit is "
            f"{MOST_TYPES:,}. Check which column is called `type`, or join rare types."
        )
    shown = [f"{type_} ({count:,})" for type_, count in uses.most_common(_TYPES_SHOWN)]
    shown += [f"and {len(uses) - _TYPES_SHOWN} more"] * (len(uses) > _TYPES_SHOWN)
    typed = f"of the types {', '.join(shown)}" if uses else "without types"
    note(f"{path}: {len({name for name, _ in pairs}):,} names, {typed}.")
    numbers, rest = {type_: number for number, type_ in enumerate(sorted(uses))}, iter(pairs)

    def cells() -> Iterator[pa.Table]:
        while part := list(islice(rest, NAMES_AT_ONCE)):
            labels = [numbers.get(type_, UNTYPED) for _, type_ in part]
            yield from listed_cells([name for name, _ in part], Use.TITLE, labels)

    return NameTable(list(numbers), as_arrays(added_up(cells())))


def _usable_pairs(path: Path, options: RecordOptions) -> Iterator[tuple[str, str]]:
    """Each name with each of its types, or with an empty one."""
    file = RecordFile(path, options)
    entries, left_out = read_names(file), list[str]()
    with progress("Reading names", None) as advance:
        while part := list(islice(entries, NAMES_AT_ONCE)):
            words = Words.of([entry.name for entry in part])
            for entry, size in zip(
                part, np.diff(words.before(words.origins)).tolist(), strict=True
            ):
                if 0 < size <= LONGEST_NAME:
                    yield from ((entry.name, type_) for type_ in entry.types or [""])
                else:
                    left_out.append(file.place(entry.line))
            advance(len(part))
    if left_out:
        warn(
            f"{left_out[0]}: this is no name of 1 to {LONGEST_NAME} words, and is left out"
            + (f", as are {len(left_out) - 1:,} more." if left_out[1:] else ".")
        )
