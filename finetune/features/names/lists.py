"""A user's list of names as a name table. Each name counts as a title does in a corpus."""

from collections import Counter
from itertools import islice
from pathlib import Path

import pyarrow as pa

from entitype.common.names.cells import CELLS, sum_cells
from entitype.common.names.counting import listed_cells
from entitype.common.names.keys import NAMES_AT_ONCE
from entitype.common.names.list_files import ListFile
from entitype.common.names.spelling import needed_case
from entitype.common.names.table import NameTable, as_arrays
from entitype.common.names.uses import UNTYPED, Use
from entitype.common.progress import note
from entitype.common.records.options import RecordOptions
from entitype.runtime.features.names import NameMatches

_TYPES_SHOWN = 8


def listed_names(path: Path, options: RecordOptions) -> NameMatches:
    """The tables depend on neither the order of the entries nor how often one is repeated."""
    entries = (entry for batch, _ in ListFile(path).entries(options) for entry in batch)
    pairs = dict.fromkeys((entry.name, type_) for entry in entries for type_ in entry.types or [""])
    uses = Counter(type_ for _, type_ in pairs if type_)
    shown = [f"{type_} ({count:,})" for type_, count in uses.most_common(_TYPES_SHOWN)]
    shown += [f"and {len(uses) - _TYPES_SHOWN} more"] * (len(uses) > _TYPES_SHOWN)
    typed = f"of the types {', '.join(shown)}" if uses else "without types"
    note(f"{path}: {len({name for name, _ in pairs}):,} names, {typed}.")
    numbers, rest = {type_: number for number, type_ in enumerate(sorted(uses))}, iter(pairs)
    titles, cases = list[pa.Table](), list[pa.Table]()
    while part := list(islice(rest, NAMES_AT_ONCE)):
        names, labels = [name for name, _ in part], [numbers.get(t, UNTYPED) for _, t in part]
        whole, words = listed_cells(names, Use.TITLE, labels)
        titles += [whole, words]
        needed = pa.array(map(needed_case, names), pa.uint8())
        cases.append(whole.set_column(CELLS.get_field_index("use"), "use", needed))
    return NameMatches(
        *(NameTable(list(numbers), as_arrays(sum_cells(one))) for one in (titles, cases))
    )
