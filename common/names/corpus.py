"""A corpus's name table. A corpus of format version 1 has none, and gets one in the cache."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa

from entitype.common.cache import cache_folder, cached
from entitype.common.files import fingerprint
from entitype.common.names.cells import sum_cells
from entitype.common.names.counting import ROW_COLUMNS, NamedRows, listed_cells, phrase_keys
from entitype.common.names.index import KeyIndex
from entitype.common.names.merge import merge_cells
from entitype.common.names.table import NAME_TABLE, NameTable
from entitype.common.names.uses import Use
from entitype.common.progress import progress
from entitype.common.shards import NAME_TABLE_FOLDER, SUBSETS, Corpus

# A corpus has fewer cells than this share of its pieces.
_CELLS_A_PIECE = 0.2


def name_table(corpus: Corpus) -> NameTable:
    if corpus.manifest["format_version"] > 1:
        return NameTable.open(corpus.folder / NAME_TABLE_FOLDER)
    folder = cache_folder() / "name-tables" / fingerprint(NAME_TABLE.version, corpus.fingerprint)
    cached(folder, NAME_TABLE, lambda _: _count(corpus, folder))
    return NameTable.open(folder)


def _count(corpus: Corpus, folder: Path) -> dict[str, Any]:
    """Build the name table from the corpus's rows and typed titles, in this process."""

    def shards(title: str) -> Iterator[Iterator[NamedRows]]:
        files = [(path, subset) for subset in SUBSETS for path in corpus.files(subset)]
        with progress(title, len(files)) as advance:
            for path, subset in files:
                yield (NamedRows(rows, subset) for rows in corpus.read(path, ROW_COLUMNS))
                advance()

    def titles() -> Iterator[pa.Table]:
        yield from listed_cells(corpus.titles(), Use.TITLE, corpus.names()["label"].to_numpy())

    def names() -> Iterator[pa.Table]:
        yield from titles()
        for shard in shards("Gathering names"):
            yield from (cells for rows in shard for cells in rows.cells())

    def all_cells(known: KeyIndex) -> Iterator[pa.Table]:
        yield from titles()
        for shard in shards("Counting names"):
            yield sum_cells(
                c for rows in shard for c in (*rows.cells(), rows.plain.phrase_cells(known))
            )

    size = round(corpus.total("pieces") * _CELLS_A_PIECE)
    return merge_cells(all_cells(KeyIndex(phrase_keys(names()))), corpus.labels, folder, cells=size)
