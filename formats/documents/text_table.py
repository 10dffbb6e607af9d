"""Whether a file to tag is a table of texts, one of tokens, or neither."""

import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from entitype.common.errors import InputError
from entitype.common.records.csv_files import FRAME, first_row, widest_separator
from entitype.common.records.fields import (
    Sample,
    columns_for_role,
    has_prose,
    is_nested,
    key_for,
    mostly,
    normalise_field_name,
    text_field,
    unclear_field_error,
)
from entitype.common.records.file import Record
from entitype.common.records.record_table import (
    PARQUET,
    RecordTable,
    csv_of_texts,
    first_lines,
    has_sure_header,
    no_header_error,
    open_table,
)
from entitype.formats.labelled.formats import detect_format
from entitype.formats.labelled.readers.arrow import dataset_records, is_dataset
from entitype.formats.labelled.readers.list_cells import is_list
from entitype.formats.labelled.readers.table_shapes import has_a_word_a_row
from entitype.formats.labelled.source import SentenceFile


class TextTable(NamedTuple):
    """A `RecordTable` and its text field. Without a `text_key`, it holds labelled sentences."""

    records: Callable[[], Iterator[Record]]
    sample: Sample
    description: str
    text_key: str | None

    @property
    def is_parquet(self) -> bool:
        return self.description == PARQUET

    @property
    def has_paragraphs(self) -> bool:
        return is_nested(self.sample.get(self.text_key or "", ()))

    @property
    def gains_text(self) -> bool:
        """Whether offsets refer to a text that is none of the records' own fields."""
        return not self.text_key or self.has_paragraphs


def detect_text_table(source: SentenceFile) -> tuple[TextTable | None, bool]:
    """The file's records if it has any, and whether it is plain text."""
    if is_dataset(source.path):
        table = RecordTable.of(lambda: dataset_records(source)[0], "a data set")
        return with_text(table, source), False
    if source.path.is_dir():
        return None, False
    family = detect_format(source)
    if family in ("json", "parquet"):
        try:
            table = open_table(source, family)
        except InputError as error:
            if source.options.format or source.options.columns or family == "parquet":
                raise
            raise InputError(f"{error} If this is plain text, pass --from text.") from None
        return with_text(table, source), False
    if family in ("text", "columns") and source.options.format != "text":
        if csv_file := _csv_table(source):
            # Lists of tokens in a CSV file look like prose to the readers of labelled files.
            source.options = source.options.model_copy(update={"format": "columns"})
            return csv_file, False
        if family == "text" and _has_csv_suffix(source) and first_lines(source, 1):
            raise no_header_error(source, ", or pass --from text to tag each line whole")
    return None, family == "text"


def may_be_a_header(line: str) -> bool:
    """Whether a line may be a CSV header. Prose differs by the space after each comma."""
    cells = first_row([line], separator := widest_separator(line))
    is_terse = f"{separator} " not in line or columns_for_role("id", cells)
    return bool(FRAME.match(line) or (cells[1:] and columns_for_role("text", cells) and is_terse))


def _has_csv_suffix(source: SentenceFile) -> bool:
    return bool(re.search(r"\.[ct]sv(\.gz|\.bz2)?$", source.path.name.lower()))


def _csv_table(source: SentenceFile) -> TextTable | None:
    options, is_named = source.options, _has_csv_suffix(source)
    is_told = is_named or options.format or options.separator or options.columns
    if not (is_told or any(map(may_be_a_header, first_lines(source, 1)))):
        return None
    if not (csv_file := csv_of_texts(source)):
        return None
    is_word_list = (
        len(csv_file.names) == 1 and not is_named and not has_prose(csv_file.sample.values())
    )
    if is_word_list and "text" not in options.columns:
        return None
    description = "a CSV file"
    if csv_file.header and "text" not in options.columns and not has_sure_header(csv_file):
        description += (
            f" with line {csv_file.line} as its header, unless you pass --columns text=NUMBER"
        )
    return with_text(RecordTable(csv_file.records, csv_file.sample, description), source)


def with_text(table: RecordTable, source: SentenceFile) -> TextTable | None:
    """The table with its text field. None if its records are not each a text or a sentence."""
    sample, given = table.sample, source.options.columns
    if "text" not in given and has_a_word_a_row(sample, source):
        return None
    if not (any(sample.values()) or any(record for _, record in table.records())):  # an empty part
        return TextTable(*table, key_for("text", *sample) or next(iter(sample), "text"))
    if not sample:  # its records are lists
        return None
    if "word" in given or _holds_records(sample, source) or _holds_tokens(sample, source):
        return TextTable(*table, None)
    key = text_field(sample, source)
    is_text = not is_nested(sample[key]) or _are_paragraphs(sample[key])
    return TextTable(*table, key if is_text else None)


def _holds_records(sample: Sample, source: SentenceFile) -> bool:
    """Whether the texts lie deeper, as in Label Studio's `data` or a document's `sentences`."""
    usual = [key for key in sample if key_for("text", key) or key_for("parts", key)]
    deeper = [key for key in usual if is_nested(sample[key]) and not _are_paragraphs(sample[key])]
    if given := source.options.columns.get("text"):
        return bool(deeper) and given not in sample
    own = [key for key in sample if not is_nested(sample[key]) or _are_paragraphs(sample[key])]
    if any(normalise_field_name(key) == "text" or key_for("body", key) for key in own):
        return False
    return bool(deeper) or (len(own) < len(sample) and not has_prose(sample[key] for key in own))


def _holds_tokens(sample: Sample, source: SentenceFile) -> bool:
    """Whether the records' tokens are to be tagged, which they never are beside a `text`.

    Beside other prose they may be keywords, so that is refused unless they have labels.
    """
    if "text" in source.options.columns or "text" in map(normalise_field_name, sample):
        return False
    lists = [key for key, values in sample.items() if mostly(values, _is_list)]
    if not (words := key_for("word", *lists)):
        return False
    prose = [key for key in sample if key not in lists and has_prose(sample[key][:50])]
    spelled = "".join(map(str, sample[words][0]))
    prose = [
        key
        for key in prose
        if isinstance(text := sample[key][0], str) and "".join(text.split()) != spelled
    ]
    labels = [key for key in lists if key_for("tag", key) or key_for("spans", key)]
    if prose and not any(_are_labels(sample[key], sample[words]) for key in labels):
        raise unclear_field_error(
            "text", [*prose, words], source, f", or pass --columns word={words}"
        )
    return True


def _are_labels(labels: Any, tokens: Any) -> bool:
    """Whether these are spans, or one label for each token."""
    pairs = list(zip(labels, tokens, strict=False))
    return mostly(pairs, lambda pair: len(pair[0]) == len(pair[1]) or not _are_words(pair[0]))


def _are_words(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], str)


def _is_list(value: Any) -> bool:
    return isinstance(value, list) or (isinstance(value, str) and is_list(value))


def _are_paragraphs(values: Any) -> bool:
    parts = [part for value in values if isinstance(value, list) for part in value]
    return mostly(parts, lambda part: isinstance(part, str) and has_prose([part]))
