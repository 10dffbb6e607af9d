"""CSV files that hold a sentence in each row, and records that hold a word each."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain, islice, zip_longest

from entitype.common.records.fields import Sample, columns_for_role, has_prose, key_for, mostly
from entitype.common.records.file import Record, quote_value
from entitype.common.records.findings import Findings
from entitype.common.records.quoting import Row
from entitype.common.records.record_table import csv_of_texts
from entitype.formats.labelled.readers.columns import read_columns
from entitype.formats.labelled.readers.fields import split_tags
from entitype.formats.labelled.readers.list_cells import is_list, parse_list
from entitype.formats.labelled.readers.objects import LabelNames, read_objects
from entitype.formats.labelled.readers.token_table import TokenTable, open_token_table, split_by
from entitype.formats.labelled.source import SentenceFile
from entitype.formats.sentences import Sentence
from entitype.formats.tags import is_tag


def read_table(source: SentenceFile) -> Iterator[Sentence]:
    if (csv_file := csv_of_texts(source)) and not has_a_word_a_row(csv_file.sample, source):
        table = TokenTable(
            csv_file.rows, split_by(csv_file.separator), names=csv_file.header and csv_file.names
        )
    else:
        table = open_token_table(source)
    rows = [cells for _, cells in islice(_data_rows(table), 50)]
    columns = [[cell.strip() for cell in cells] for cells in zip_longest(*rows, fillvalue="")]
    # Most texts may have no entities, and so an empty cell.
    filled = [list(filter(None, cells)) if table.names else cells for cells in columns]
    lists = [at for at, cells in enumerate(filled) if mostly(cells, is_list)]
    lists += [
        at
        for at in columns_for_role("spans", table.names)
        if filled[at:] and mostly(filled[at], _is_object)
    ]
    tags = [at for at, cells in enumerate(columns) if mostly(cells, _is_tags)]
    has_texts = "text" in source.options.columns or (
        columns_for_role("text", table.names)
        and not columns_for_role("word", table.names)
        and not source.wants_labels
    )
    has_texts = has_texts and not any(mostly(cells, is_tag) for cells in columns)
    if table.separator == " " or not (tags or has_texts or len(lists) > (not table.names)):
        return read_columns(table if table.separator else open_token_table(source), source)
    names = list(table.names)
    if not names:
        names = [str(number) for number in range(1, len(columns) + 1)]
        others = [at for at in range(len(columns)) if at not in tags]
        if not source.options.columns and others:
            longest = max(others, key=lambda at: len("".join(columns[at])))
            names[lists[0] if lists else longest] = "tokens" if lists else "text"
            names[(tags or lists)[-1]] = "tags"
    source.layout.append(f"a sentence a row, {table.description}")
    return read_objects(_records(table, names, lists, source), source)


def read_records(
    open_records: Callable[[SentenceFile], tuple[Iterator[Record], LabelNames]],
    source: SentenceFile,
) -> Iterator[Sentence]:
    records, names = open_records(source)
    sample = list(islice(records, 20))
    keys = list(sample[0][1]) if sample and isinstance(sample[0][1], dict) else []
    word = key_for("word", *keys) or source.options.columns.get("word")
    values = [record.get(word) for _, record in sample if isinstance(record, dict)]
    if not mostly(values, lambda value: isinstance(value, str) and " " not in value):
        return read_objects(chain(sample, records), source, names)

    def rows() -> Iterator[Row]:
        for line, record in open_records(replace(source, findings=Findings(), layout=[]))[0]:
            found = map(record.get, keys) if isinstance(record, dict) else [quote_value(record)]
            yield line, ["" if value is None else str(value) for value in found]

    labels = next(
        (names[keys[at]] for at in columns_for_role("tag", keys) if keys[at] in names), ()
    )
    return read_columns(TokenTable(rows, "with a word a record", names=keys), source, labels)


def has_a_word_a_row(sample: Sample, source: SentenceFile) -> bool:
    """Whether each row is one word: it has a tag, or a column of single words and no text."""
    words = source.options.columns.get("word") or key_for("word", *sample)
    cells = sample.get(words) or sample.get(key_for("text", *sample), ())
    if not mostly(cells, lambda cell: isinstance(cell, str) and not is_list(cell)):
        return False
    are_single = mostly(cells, lambda cell: " " not in str(cell))
    if any(mostly(own, lambda c: isinstance(c, str) and is_tag(c)) for own in sample.values()):
        return are_single or bool(words) or source.wants_labels
    return (
        bool(words)
        and are_single
        and not has_prose(sample[k] for k in sample if key_for("text", k))
    )


def _data_rows(table: TokenTable) -> Iterator[Row]:
    return (row for row in table.rows() if "".join(row[1]).strip())


def _is_object(cell: str) -> bool:
    return cell[0] + cell[-1] == "{}"


def _is_tags(cell: str) -> bool:
    return len(tags := split_tags(cell)) > 1 and all(map(is_tag, tags))


def _records(
    table: TokenTable, names: list[str], lists: list[int], source: SentenceFile
) -> Iterator[Record]:
    for line, cells in _data_rows(table):
        if "".join(cells[len(names) :]).strip():
            message = f"the row has {len(cells)} cells, not {len(names)}. Put its text in quotes."
            raise source.error(line, message)
        values = [parse_list(c, source, line) if at in lists else c for at, c in enumerate(cells)]
        yield line, dict(zip(names, values, strict=False))
