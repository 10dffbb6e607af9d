"""One input as records, whatever its form: plain text, a table of texts, or split sentences."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from entitype.common.errors import InputError
from entitype.common.records.file import shown
from entitype.common.records.findings import Findings
from entitype.common.text import STANDARD_INPUT
from entitype.finetune.data import limits
from entitype.finetune.data.formats import detect_format
from entitype.finetune.data.options import ReadOptions
from entitype.finetune.data.readers.arrow import is_dataset
from entitype.finetune.data.readers.names import given_key, named, simplified
from entitype.finetune.data.reading import Reading
from entitype.finetune.data.source import Source
from entitype.finetune.documents import plain, sheets, tables
from entitype.finetune.documents.records import ArrowRow, Fields, Record, Table

if TYPE_CHECKING:
    import pyarrow as pa

WITHOUT_TEXT = "records without text"
_OTHER_ID = re.compile(r".+_id|uu?id|guid")


class Wanted(NamedTuple):
    """What the output needs of records. It writes fields of its own under the `reserved` names."""

    reserved: Callable[[str], bool] = lambda name: False
    as_arrow: bool = False
    paragraphs: bool = False


class DocumentFile:
    """With `names_file`, what has no fields of its own gets the file's name as one."""

    def __init__(
        self, path: Path, options: ReadOptions, wanted: Wanted, *, names_file: bool = False
    ) -> None:
        self.source = source = Source(path, options, Findings(), labelled=False)
        self._wanted = wanted
        self._names = lru_cache(maxsize=256)(self._free_names)
        self.arriving = plain.arriving_lines(options) if path == STANDARD_INPUT else None
        self.table, self.is_plain = (None, True) if self.arriving else _recognise(source)
        self.layout = ""  # for the user, once the first record is read
        is_empty = self.is_plain and not self.arriving and not any(source.lines())
        has_name = names_file and not self.table and not is_empty
        self._shared = {"file": source.name} if has_name else {}
        self.id_key = _id_key(self.table, source) if self.table else next(iter(self._shared), None)

    @property
    def schema(self) -> "pa.Schema | None":
        """That of the records' fields, where it is known without reading them."""
        import pyarrow as pa

        if not self.table:
            return pa.schema(dict.fromkeys([*self._shared, "text"], pa.string()))
        if (schema := self.table.schema) is None:
            return None
        if (names := self._names(tuple(schema.names))) != schema.names:
            # The metadata of pandas and `datasets` would describe another column by that name.
            schema = pa.schema(map(pa.Field.with_name, schema, names))
        return schema if self.table.text_key else schema.append(pa.field("text", pa.string()))

    def records(self) -> Iterator[Record]:
        """From the top, with fresh findings."""
        source, table = self.source, self.table
        source.findings = Findings()
        if self.is_plain:
            lines: Iterable[str] = self.arriving or source.lines(limits.TEXT_CHARACTERS)
            texts = plain.paragraphs(lines) if self._wanted.paragraphs else lines
            return (Record(t, {**self._shared, "text": t}, self._shared.get("file")) for t in texts)
        if not table or not table.text_key:
            return self._sentences()
        roles = {"text": table.text_key, "id": self.id_key}
        keys = ", ".join(f"{role} {shown(key)}" for role, key in roles.items() if key)
        self.layout = f"{table.description} ({keys})"
        if self._wanted.as_arrow and table.batches:
            return self._arrow_rows(table.batches(), table.text_key)
        return (
            Record(self._text(row.get(table.text_key), line), self._kept(row, line), self._id(row))
            for line, row in table.rows()
        )

    def _arrow_rows(self, batches: Iterator["pa.RecordBatch"], key: str) -> Iterator[Record]:
        line = 0
        for batch in batches:
            texts = batch[key].to_pylist()
            batch = batch.rename_columns(self._renamed(batch.schema.names, line + 1, len(batch)))
            for place, text in enumerate(texts):
                yield Record(self._text(text, line := line + 1), ArrowRow(batch, place))

    def _sentences(self) -> Iterator[Record]:
        """Each gains the text that its offsets refer to, and keeps the fields of its record."""
        source = self.source
        reading = Reading(source.path, source.options, labelled=False)
        sentences = iter(reading)
        try:
            first = list(islice(sentences, 1))
        except InputError as error:
            if source.options.format or source.unit == "row":
                raise
            raise InputError(f"{error} If this is plain text, pass --from text.") from None
        self.layout = reading.layout
        rows, line = self.table.rows() if self.table else iter(()), 0
        row: Fields = self._shared
        for sentence in chain(first, sentences):
            while line < sentence.line and (following := next(rows, None)):
                line, row = following
            text = sentence.surface.text if sentence.surface else " ".join(sentence.tokens)
            fields = {**self._kept(row, line), "text": text}
            yield Record(sentence if sentence.tokens else text, fields, self._id(row))
        source.findings.absorb(reading.findings)

    def _text(self, value: Any, line: int) -> str:
        if isinstance(value, list | dict | bytes):
            remedy = "Correct the record, or name another field with --columns text=NAME."
            raise self.source.error(line, f"{shown(value)} is no text. {remedy}")
        text = value if isinstance(value, str) else ""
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
            moves = (f"{shown(a)} as {shown(b)}" for a, b in zip(keys, names) if a != b)  # noqa: B905
            detail = f"the output needs the name of a field, and keeps {', '.join(moves)}."
            for _ in range(records):
                self.source.report("records with a renamed field", line, detail)
        return names

    def _free_names(self, keys: Sequence[str]) -> list[str]:
        text_key = self.table.text_key if self.table else None
        names: list[str] = []
        for key in keys:
            name = key
            is_taken = self._wanted.reserved(key) or (key == "text" and not text_key)
            if is_taken and not key == text_key == "text":
                while name in keys or name in names:
                    name = f"input_{name}"
            names.append(name)
        return names


def _recognise(source: Source) -> tuple[Table | None, bool]:
    """The file's records if it has any, and whether it is plain text."""
    if is_dataset(source.path):
        return tables.dataset_table(source), False
    if source.path.is_dir():
        return None, False
    family = detect_format(source)
    if family in ("json", "parquet"):
        try:
            return (tables.json_table if family == "json" else tables.parquet_table)(source), False
        except InputError as error:
            if source.options.format or source.options.columns or family == "parquet":
                raise
            raise InputError(f"{error} If this is plain text, pass --from text.") from None
    if source.options.format == "text" or family not in ("text", "columns"):
        return None, family == "text"
    table = sheets.sheet_table(source)
    if not table and family == "text" and sheets.is_named_a_sheet(source) and any(source.lines()):
        raise source.error(
            0,
            f"no column has a usual name for texts (the first row: {sheets.columns_of(source)}). "
            "Name it with --columns text=NAME, or pass --from text to tag each line whole.",
        )
    if table:  # lists of tokens in a sheet look like prose to the readers of labelled files
        source.options = source.options.model_copy(update={"format": "columns"})
    return table, not table and family == "text"


def _id_key(table: Table, source: Source) -> str | None:
    if given := source.options.columns.get("document"):
        return None if given == "none" else given_key("document", table.keys, source)
    keys = [key for key in table.keys if key != table.text_key]
    usual = [keys[at] for role in ("id", "document") for at in named(role, keys)]
    return next(chain(usual, (key for key in keys if _OTHER_ID.fullmatch(simplified(key)))), None)
