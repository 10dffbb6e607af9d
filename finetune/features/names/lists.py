"""A user's list of names as a name table. Each name counts as a title does in a corpus."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa

from entitype.common.errors import InputError
from entitype.common.names.cells import UNTYPED, Use, added_up
from entitype.common.names.counting import listed_cells
from entitype.common.names.keys import LONGEST_NAME, NAMES_AT_ONCE, Words
from entitype.common.names.table import NameTable, as_arrays
from entitype.common.progress import note, progress, warn
from entitype.common.tables import filled_lines
from entitype.finetune.features.names.entries import Entry
from entitype.finetune.features.names.json_lists import is_json, read_json
from entitype.finetune.features.names.sheets import read_sheet

MOST_TYPES = 1000  # each widens every token's vector
_TYPES_SHOWN = 8
_COMMENTS = ("# ", "##", "```")  # a name may be a hashtag


def read_list(path: Path) -> Iterator[Entry]:
    if lines := list(filled_lines(path, _COMMENTS)):
        yield from (read_json if is_json(path, lines[0][1]) else read_sheet)(path, lines)


def listed_names(path: Path) -> NameTable:
    """The table depends on neither the order of the entries nor how often one is repeated."""
    pairs = dict.fromkeys(_usable_pairs(path))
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


def _usable_pairs(path: Path) -> Iterator[tuple[str, str]]:
    """Each name with each of its types, or with an empty one."""
    entries, left_out = read_list(path), list[str]()
    with progress("Reading names", None) as advance:
        while part := list(islice(entries, NAMES_AT_ONCE)):
            words = Words.of([entry.name for entry in part])
            for entry, size in zip(
                part, np.diff(words.before(words.origins)).tolist(), strict=True
            ):
                if 0 < size <= LONGEST_NAME:
                    yield from ((entry.name, type_) for type_ in entry.types or [""])
                else:
                    left_out.append(entry.place)
            advance(len(part))
    if left_out:
        warn(
            f"{path}, {left_out[0]}: this is no name of 1 to {LONGEST_NAME} words, and is left out"
            + (f", as are {len(left_out) - 1:,} more." if left_out[1:] else ".")
        )
