"""One input as records, whatever its format: plain text, a table of texts, or split sentences."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from entitype.common.errors import InputError
from entitype.common.records.fields import columns_for_role, given_key, normalise_field_name
from entitype.common.records.file import quote_value
from entitype.common.records.findings import Findings
from entitype.common.records.record_table import fields_of, text_of
from entitype.common.text import STANDARD_INPUT
from entitype.formats import limits
from entitype.formats.documents import plain
from entitype.formats.documents.records import ArrowRow, Fields, Record
from entitype.formats.documents.streaming import stream_lines, stream_records
from entitype.formats.documents.text_table import TextTable, detect_text_table
from entitype.formats.labelled.options import ReadOptions
from entitype.formats.labelled.reading import SentenceStream
from entitype.formats.labelled.source import SentenceFile

if TYPE_CHECKING:
    import pyarrow as pa

WITHOUT_TEXT = "records without text"
_OTHER_ID = re.compile(r".+_id|uu?id|guid")


class OutputNeeds(NamedTuple):
    """What the output format needs from the reader.

    It writes fields of its own under the `reserved` names. A `ranked` output keeps single records,
    which must then not keep their whole Arrow batch alive. An output that `streams` can write a
    record without knowing the fields or ids of later ones.
    """

    reserved: Callable[[str], bool] = lambda name: False
    as_arrow: bool = False
    paragraphs: bool = False
    ranked: bool = False
    streams: bool = False


class DocumentFile:
    """One input. With `names_file`, records without fields get the file's name as `file`."""

    def __init__(
        self, path: Path, options: ReadOptions, wanted: OutputNeeds, *, names_file: bool = False
    ) -> None:
        self.source = source = SentenceFile(path, options, Findings(), labelled=False)
        self._wanted = wanted
        self._names = lru_cache(maxsize=256)(self._free_names)
        is_input = path == STANDARD_INPUT
        self._lines = stream_lines(options) if is_input else None
        table = stream_records(source) if is_input and wanted.streams else None
        self.arriving = bool(self._lines or table)
        self.table, self.is_plain = (
            (table, not table) if self.arriving else detect_text_table(source)
        )
        if options.labels and (self.is_plain or (self.table and self.table.text_key)):
            raise InputError(
                f"--labels names the numbered tags of a labelled file, and {source.name} has none. "
                "To choose the types to look for, give --find and an encoder."
            )
        self.layout = ""  # for the user, once the first record is read
        is_empty = self.is_plain and not self._lines and not any(source.lines())
        has_name = names_file and not self.table and not is_empty
        self._shared = {"file": source.name} if has_name else {}
        self.id_key = _id_key(self.table, source) if self.table else next(iter(self._shared), None)

    @property
    def schema(self) -> "pa.Schema | None":
        """The schema of the records' fields, if it is known without reading them."""
        import pyarrow as pa

        from entitype.common.records.parquet import parquet_schema

        if not self.table:
            return pa.schema(dict.fromkeys([*self._shared, "text"], pa.string()))
        if not self.table.is_parquet:
            return None
        schema = parquet_schema(self.source)
        if (names := self._names(tuple(schema.names))) != schema.names:
            # The metadata of pandas and `datasets` would describe another column by that name.
            schema = pa.schema(map(pa.Field.with_name, schema, names))
        return schema.append(pa.field("text", pa.string())) if self.table.gains_text else schema

    def records(self) -> Iterator[Record]:
        """Read the records from the top of the file, and reset its findings."""
        source, table = self.source, self.table
        source.findings = Findings()
        if self.is_plain:
            lines: Iterable[str] = self._lines or source.lines(limits.TEXT_CHARACTERS)
            texts = plain.paragraphs(lines) if self._wanted.paragraphs else lines
            return (Record(t, {**self._shared, "text": t}, self._shared.get("file")) for t in texts)
        if not table or not table.text_key:
            return self._sentences()
        roles = {"text": table.text_key, "id": self.id_key}
        keys = ", ".join(f"{role} {quote_value(key)}" for role, key in roles.items() if key)
        self.layout = f"{table.description} ({keys})"
        if self._wanted.as_arrow and table.is_parquet and not table.gains_text:
            return self._arrow_rows(table.text_key)
        return self._texts(table, table.text_key)

    def _texts(self, table: TextTable, key: str) -> Iterator[Record]:
        paragraphs = table.has_paragraphs
        for line, row in self._rows():
            text, fields = self._text(row.get(key), line, paragraphs), self._kept(row, line)
            yield Record(text, {**fields, "text": text} if paragraphs else fields, self._id(row))

    def _rows(self) -> Iterator[tuple[int, Fields]]:
        for line, record in self.table.records() if self.table else ():
            yield line, fields_of(record, self.source, line)

    def _arrow_rows(self, key: str) -> Iterator[Record]:
        from entitype.common.records.parquet import parquet_batches, python_values

        line = 0
        for batch in parquet_batches(self.source):
            texts = python_values(batch[key])
            batch = batch.rename_columns(self._renamed(batch.schema.names, line + 1, len(batch)))
            for at, text in enumerate(texts):
                row = ArrowRow(batch.take([at]), 0) if self._wanted.ranked else ArrowRow(batch, at)
                yield Record(self._text(text, line := line + 1), row)

    def _sentences(self) -> Iterator[Record]:
        """A record for each tokenised sentence, with its own fields and the text of its offsets."""
        source = self.source
        reading = SentenceStream(source.path, source.options, labelled=False)
        sentences = iter(reading)
        try:
            first = list(islice(sentences, 1))
        except InputError as error:
            if source.options.format or source.unit == "row":
                raise
            raise InputError(f"{error} If this is plain text, pass --from text.") from None
        self.layout = reading.layout
        rows, line = self._rows(), 0
        row: Fields = self._shared
        for sentence in chain(first, sentences):
            while line < sentence.line and (following := next(rows, None)):
                line, row = following
            text = sentence.surface.text if sentence.surface else " ".join(sentence.tokens)
            fields = {**self._kept(row, line), "text": text}
            yield Record(sentence if sentence.tokens else text, fields, self._id(row))
        source.findings.extend(reading.findings)

    def _text(self, value: Any, line: int, paragraphs: bool = False) -> str:
        text = text_of(value, self.source, line, paragraphs=paragraphs)
        if len(text) > limits.TEXT_CHARACTERS:
            limit = f"{limits.TEXT_CHARACTERS:,} characters"
            raise self.source.error(line, f"the text is over {limit}, the limit. Split it.")
        if not text or text.isspace():
            self.source.report(WITHOUT_TEXT, line, "")
        return text

    def _id(self, row: Fields) -> Any:
        return row.get(self.id_key) if self.id_key else None

    def _kept(self, row: Fields, line: int) -> Fields:
        if (names := self._renamed(keys := list(row), line)) == keys:
            return row
        return dict(zip(names, row.values(), strict=True))

    def _renamed(self, keys: list[str], line: int, records: int = 1) -> list[str]:
        if (names := self._names(tuple(keys))) != keys:
            moves = (f"{quote_value(a)} as {quote_value(b)}" for a, b in zip(keys, names) if a != b)  # noqa: B905
            detail = f"the output needs the name of a field, and keeps {', '.join(moves)}."
            for _ in range(records):
                self.source.report("records with a renamed field", line, detail)
        return names

    def _free_names(self, keys: Sequence[str]) -> list[str]:
        text_key = self.table.text_key if self.table and not self.table.gains_text else None
        names: list[str] = []
        for key in keys:
            name = key
            is_taken = self._wanted.reserved(key) or (key == "text" and not text_key)
            if is_taken and not key == text_key == "text":
                while name in keys or name in names:
                    name = f"input_{name}"
            names.append(name)
        return names


def _id_key(table: TextTable, source: SentenceFile) -> str | None:
    if given := source.options.columns.get("document"):
        return None if given == "none" else given_key("document", list(table.sample), source)
    keys = [key for key in table.sample if key != table.text_key]
    usual = [keys[at] for role in ("id", "document") for at in columns_for_role(role, keys)]
    return next(
        chain(usual, (key for key in keys if _OTHER_ID.fullmatch(normalise_field_name(key)))), None
    )
