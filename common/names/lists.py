"""A user's list of names and their types, as CSV, JSON or Parquet, or one name a line."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple
from unicodedata import normalize

from entitype.common.names.headerless_lists import is_comment, without_header
from entitype.common.names.list_columns import (
    ListColumns,
    columns_by_name,
    id_column,
    is_header,
    is_surely_a_header,
)
from entitype.common.names.list_types import are_repeated, are_tags, types_in
from entitype.common.records.csv_files import ONE_COLUMN, CsvFile, csv_with_header
from entitype.common.records.fields import SAMPLE_RECORDS, key_for, sample_of
from entitype.common.records.file import Record, RecordFile, quote_value
from entitype.common.records.record_table import first_lines, open_table, record_format
from entitype.common.records.type_spellings import TypeSpellings

_OPENS_A_LIST = re.compile(r'\s*\[\s*["\]]')
_SPACE = re.compile(r"\r\n|[^\S ]")
_MOST_FIELDS = 20
_SPELLINGS = {"ORTH", "TEXT", "LOWER", "NORM"}
_SHAPE = 'Write each entry as {"name": "Oslo", "type": "LOC"}, or as just the name.'


class Entry(NamedTuple):
    """A listed name and its line. A spaCy pattern that is not plain text has an empty `name`."""

    line: int
    name: str
    types: tuple[str, ...] = ()
    id: str = ""


def read_names(file: RecordFile, *, with_ids: bool = False) -> Iterator[Entry]:
    """Yield the list's entries, and then warn of anything odd in the file."""
    form = record_format(file)
    if not form and (
        ".jsonl" in file.path.suffixes or _OPENS_A_LIST.match("".join(first_lines(file, 2)))
    ):
        form = "json"
    entries = (
        _in_records(open_table(file, form).records(), file, with_ids)
        if form
        else _in_csv(file, with_ids)
    )
    first_uses: dict[tuple[str, ...], int] = {}
    for line, name, types, known in entries:
        first_uses.setdefault(types, line)
        name = name if name.isprintable() else _SPACE.sub(" ", name)
        yield Entry(line, normalize("NFC", name.strip()), types, known.strip())
    spellings = TypeSpellings(file.findings)
    for types, line in first_uses.items():
        for one in types:
            spellings.add(one, file.place(line))
    file.findings.warn()


def _in_csv(file: RecordFile, with_ids: bool) -> Iterator[tuple[int, str, tuple[str, ...], str]]:
    csv_file = csv_with_header(file, lambda cells: is_header(cells, file), is_surely_a_header)
    if csv_file and not _header_is_a_row(csv_file):
        sample = csv_file.sample | {key: [value] for key, value in file.partition.items()}
        columns = columns_by_name(sample, file)
    else:
        csv_file, columns = without_header(file)
    width, name_at = len(csv_file.names), columns.name
    id_at = id_column(columns, [*csv_file.names, *file.partition], file) if with_ids else None
    columns = columns._replace(types=[at for at in columns.types if at != id_at])
    partition = ["" if value is None else str(value) for value in file.partition.values()]
    # Further types may follow in columns that the header, or the first rows, do not have.
    takes_more = width - 1 in columns.types or not (csv_file.header or columns.types)
    has_several = not csv_file.header or csv_file.header[-1].endswith("s")
    may_split_names = (
        csv_file.separator == "," and not csv_file.padded and name_at + 1 in columns.types
    )
    for line, cells in csv_file.rows():
        if line <= columns.titles or ("#" in cells[0] and is_comment(cells)):
            continue
        row = cells
        more: Sequence[str] = ()
        if partition or len(cells) != width:
            more = list(filter(str.strip, cells[width:]))
            if more and not (takes_more and (has_several or are_tags(cells[width - 1 :]))):
                csv_file.check_width(line, cells)
            row = cells[:width] + [""] * (width - len(cells)) + partition
        if may_split_names and row[name_at + 1][:1] == " " and not are_tags([row[name_at + 1]]):
            message = f"{quote_value(','.join(cells))} does not fit the columns."
            raise file.error(line, f"{message} Put a name that holds a ',' in double quotes.")
        types = types_in(*map(row.__getitem__, columns.types), *more)
        if types[1:] and types[0][0] != "/" and " ".join(types) in map(str.strip, cells):
            detail = f"read as the types {', '.join(types)}. If it is one, join its words with _."
            file.report("cells of types separated by spaces", line, detail)
        yield line, row[name_at], types, "" if id_at is None else row[id_at]


def _header_is_a_row(csv_file: CsvFile) -> bool:
    """Whether the header is really an entry, such as `Motown,label`, or a title above columns."""
    if csv_file.separator == ONE_COLUMN:
        return any("\t" in cell for cell in csv_file.sample[csv_file.names[0]])
    if key_for("name", *csv_file.header):
        return False
    return any(name in cells for name, cells in csv_file.sample.items())


def _in_records(records: Iterator[Record], file: RecordFile, with_ids: bool) -> Iterator[Entry]:
    first = list(islice(records, SAMPLE_RECORDS))
    if len(first) == 1 and isinstance(whole := first[0][1], dict) and not _is_entry(whole, file):
        yield from (_entry(1, pair[0], pair[1:], file) for pair in _pairs(whole, file))
        return
    sample = sample_of(record for _, record in first)
    keys, columns = list(sample), columns_by_name(sample, file) if sample else ListColumns(0, [])
    # Few of spaCy's patterns may have an id, and none of the first.
    id_at = id_column(columns, keys, file) if with_ids and keys else None
    id_key = keys[id_at] if id_at is not None else "id" if with_ids and "id" not in keys else None
    # A joined file may have its names under two keys, but then no record has both.
    objects = [record for _, record in first if isinstance(record, dict) and record]
    beside = {key for record in objects if keys[columns.name] in record for key in record}
    for line, record in chain(first, records):
        if isinstance(record, dict) and keys:
            own = (key for key in record if key not in beside)
            key = keys[columns.name] if keys[columns.name] in record else key_for("name", *own)
            name = "" if record.get(key, "") is None else _spelled(record.get(key))
            types = [record.get(keys[at]) for at in columns.types if at != id_at]
            entry = _entry(line, name, types, file, record)
            yield entry._replace(id=_as_id(record[id_key])) if id_key in record else entry
        else:
            name, *types = _as_list(record) or [None]
            yield _entry(line, name, types, file, record)


def _is_entry(fields: dict[str, Any], file: RecordFile) -> bool:
    """Whether an object is one entry, and not a map from names such as `Page` to types."""
    keys = filter(str.islower, fields) if len(fields) <= _MOST_FIELDS else ()
    name = fields.get(file.options.columns.get("name") or key_for("name", *keys) or "Name")
    return isinstance(name, str) or (name is not None and bool(key_for("name_type", *fields)))


def _pairs(fields: dict[str, Any], file: RecordFile) -> Iterable[list[Any]]:
    """Each name with its type, from a map of names to types or the reverse, or a wrapped list."""
    lists = {key: value for key, value in fields.items() if isinstance(value, list) and value}
    if len(lists) == 1 and key_for("name", *lists):
        return ([name] for names in lists.values() for name in names)
    pairs = [[key, one] for key, value in fields.items() for one in _as_list(value) or [None]]
    keys, values = [key for key, _ in pairs], [str(one) for _, one in pairs if one]
    keys_are_types, values_are_types = (
        (are_tags(side), are_repeated(side)) for side in (keys, values)
    )
    if lists and keys_are_types == values_are_types:
        raise file.error(0, f"it is unclear whether its keys are names or types. {_SHAPE}")
    if lists and keys_are_types > values_are_types:
        return ([name, key] for key, name in pairs if name)
    return pairs


def _entry(line: int, name: Any, types: list[Any], file: RecordFile, record: Any = None) -> Entry:
    types = [one for value in types for one in _as_list(value) if one is not None]
    if not all(isinstance(one, str | int) for one in (name, *types)):
        what = quote_value(record or [name, *types])
        raise file.error(line, f"{what} is not a name with its types. {_SHAPE}")
    return Entry(line, str(name), types_in(*map(str, types)))


def _spelled(name: Any) -> Any:
    """The name in one of spaCy's patterns, such as `[{"LOWER": "san"}, {"LOWER": "jose"}]`."""
    if not isinstance(name, list) or not all(isinstance(token, dict) for token in name):
        return name
    tests = [(key.upper(), value) for token in name for key, value in token.items()]
    words = [value for key, value in tests if key in _SPELLINGS and isinstance(value, str)]
    return " ".join(words) if len(words) == len(tests) == len(name) else ""


def _as_id(value: Any) -> str:
    """An id as text. pandas may write integers as floats, and PubTator joins ids with bars."""
    if isinstance(value, float):
        return "" if math.isnan(value) else str(value).removesuffix(".0")
    if isinstance(value, list):
        return "|".join(map(_as_id, value))
    return "" if value is None else str(value)


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
