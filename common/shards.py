"""A corpus on disk: Parquet shards of rows, typed titles, a name table and a tokenizer.

A row is consecutive paragraphs of one article, joined by line breaks. `start` and `end` count
characters of its text, `piece_start` and `piece_end` count its unmasked pieces, and every end is
exclusive. A mention's `label` is the place of its `type` in the manifest's `labels`.

`open_mentions` are the names that have open labels, which are words such as `film actor`, and
lower-case terms such as `ephedrine`.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import pyarrow as pa
import pyarrow.parquet as pq

from entitype.common.errors import InputError
from entitype.common.manifest import Format
from entitype.common.pieces import TOKENIZER_FILE, WordPieces

CORPUS = Format("corpus", version=3, made_by="entitype corpus build")

Subset = Literal["train", "validation"]
SUBSETS: tuple[Subset, ...] = ("train", "validation")

_INTEGERS = pa.list_(pa.int32())
_CHARACTERS = [("start", pa.int32()), ("end", pa.int32())]
_PIECES = [("piece_start", pa.int32()), ("piece_end", pa.int32())]
_MENTION = pa.struct(
    [
        *_CHARACTERS,
        *_PIECES,
        ("type", pa.string()),
        ("label", pa.int32()),
        ("candidates", pa.list_(pa.string())),
        ("entity", pa.string()),
        ("kind", pa.string()),
        ("source", pa.string()),
        ("primary", pa.bool_()),
    ]
)
OPEN_MENTION = pa.struct(
    [
        *_CHARACTERS,
        ("kind", pa.string()),  # "name" or "term"
        ("entity", pa.string()),
        ("type", pa.string()),
        ("labels", pa.list_(pa.string())),  # surest first; a term that has a type may have none
    ]
)
SCHEMA = pa.schema(
    [
        ("id", pa.int64()),  # a hash of the title and `position`
        ("title", pa.string()),
        ("position", pa.int32()),  # among the article's rows
        ("text", pa.string()),
        ("word_starts", _INTEGERS),
        ("word_ends", _INTEGERS),
        ("word_pieces", _INTEGERS),  # where each word's pieces start
        ("sentence_ends", _INTEGERS),  # in words
        ("mentions", pa.list_(_MENTION)),
        ("untyped", pa.list_(pa.struct([*_CHARACTERS, *_PIECES]))),  # names that got no type
        ("open_mentions", pa.list_(OPEN_MENTION)),  # since format version 3
        ("pieces", _INTEGERS),
        ("input_ids", _INTEGERS),  # `pieces` after masking
        ("labels", _INTEGERS),  # one for each of `input_ids`
    ]
)

# Typed titles, whether or not a row mentions them. `last_word` is where that starts in `pieces`.
NAMES_FILE = "names.parquet"
NAMES_SCHEMA = pa.schema([("label", pa.int32()), ("pieces", _INTEGERS), ("last_word", pa.int32())])

NAME_TABLE_FOLDER = "name-table"  # since format version 2

# Every open label with its number of mentions, the commonest first. Since format version 3.
OPEN_LABELS_FILE = "open-labels.parquet"
OPEN_LABELS_SCHEMA = pa.schema([("label", pa.string()), ("mentions", pa.int64())])


@dataclass(frozen=True)
class Corpus:
    """A finished corpus folder.

    Beside its counts, the manifest holds `fingerprint` (of the rows), `labels`, `max_pieces`,
    `masking`, and `shards`: for each subset, a list of `{"file", "rows", "pieces"}`.
    """

    folder: Path
    manifest: dict[str, Any]

    @classmethod
    def open(cls, folder: Path) -> "Corpus":
        corpus = cls(folder, CORPUS.read(folder))
        for path in (path for subset in SUBSETS for path in corpus.files(subset)):
            if not path.is_file():
                raise InputError(f"The shard {path} is missing. Run `{CORPUS.made_by}` again.")
        return corpus

    @property
    def labels(self) -> list[str]:
        return list(self.manifest["labels"])

    @property
    def fingerprint(self) -> str:
        return str(self.manifest["fingerprint"])

    def word_pieces(self) -> WordPieces:
        return WordPieces.load(self.folder / TOKENIZER_FILE)

    def names(self) -> pa.Table:
        return self._table(NAMES_FILE, NAMES_SCHEMA)

    def open_labels(self) -> pa.Table:
        """Each `label` and its number of `mentions`, the commonest first."""
        if not self._has_open_labels:
            return OPEN_LABELS_SCHEMA.empty_table()
        return self._table(OPEN_LABELS_FILE, OPEN_LABELS_SCHEMA)

    @property
    def _has_open_labels(self) -> bool:
        return bool(self.manifest["format_version"] >= 3)

    def _table(self, file: str, schema: pa.Schema) -> pa.Table:
        path = self.folder / file
        try:
            return pq.read_table(path, schema=schema)
        except (pa.ArrowException, OSError):
            raise InputError(
                f"{path} is missing or damaged. Delete it and run `{CORPUS.made_by}` again."
            ) from None

    def titles(self) -> list[str]:
        """The typed titles as text, decoded from their pieces."""
        return self.word_pieces().texts(self.names()["pieces"].to_pylist())

    def files(self, subset: Subset) -> list[Path]:
        return [self.folder / shard["file"] for shard in self.manifest["shards"][subset]]

    def total(self, count: Literal["rows", "pieces"]) -> int:
        """The number of rows or pieces in the training subset."""
        return sum(shard[count] for shard in self.manifest["shards"]["train"])

    def rows(
        self, columns: Sequence[str] | None = None, subsets: Sequence[Subset] = SUBSETS
    ) -> Iterator[dict[str, Any]]:
        """Stream rows, each article's in order."""
        for batch in self.batches(columns, subsets):
            yield from batch.to_pylist()

    def batches(
        self, columns: Sequence[str] | None, subsets: Sequence[Subset]
    ) -> Iterator[pa.RecordBatch]:
        for path in (path for subset in subsets for path in self.files(subset)):
            yield from self.read(path, columns)

    def read(
        self, shard: Path, columns: Sequence[str] | None, rows: int = 256
    ) -> Iterator[pa.RecordBatch]:
        """A shard's rows in batches.

        An older corpus's rows get an empty list of `open_mentions`.
        """
        wanted = list(SCHEMA.names if columns is None else columns)
        try:
            for batch in pq.ParquetFile(shard).iter_batches(rows, columns=columns):
                if "open_mentions" in wanted and "open_mentions" not in batch.schema.names:
                    field = SCHEMA.field("open_mentions")
                    place = min(wanted.index(field.name), batch.num_columns)
                    empty = pa.array([[]] * len(batch), field.type)
                    batch = batch.add_column(place, field, empty)
                yield batch
        except (pa.ArrowException, OSError) as error:
            raise InputError(
                f"The shard {shard} is damaged ({error}). "
                f"Delete it and run `{CORPUS.made_by}` again."
            ) from None
