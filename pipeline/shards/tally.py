"""Counts of rows, and a fingerprint of them, that add up the same however they are batched."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import xxhash
from numpy.typing import NDArray

from entitype.common.arrays import Integers
from entitype.common.arrow_lists import edges_of, shifted
from entitype.pipeline.columns.hashing import Hashes, span_hashes
from entitype.pipeline.columns.places import count_before, last_up_to

# The rows' hashes are the digits of one number, so shards' numbers can be joined in order.
_BASE, _MODULUS = 0x9E3779B97F4A7C15, (1 << 127) - 1


class Tally:
    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._by_type: Counter[str] = Counter()
        self._by_source: Counter[str] = Counter()
        self._digest = 0

    def add(self, table: pa.Table) -> None:
        for digit in _row_hashes(table):
            self._digest = (self._digest * _BASE + digit) % _MODULUS
        mentions = _whole(table["mentions"]).flatten()
        for counter, name in ((self._by_type, "type"), (self._by_source, "source")):
            values, counts = pc.value_counts(mentions.field(name)).flatten()
            counter.update(dict(zip(values.to_pylist(), counts.to_pylist(), strict=True)))
        kinds = _whole(table["open_mentions"]).flatten().field("kind")
        terms = pc.sum(pc.equal(kinds, "term"), min_count=0).as_py()
        self._counts.update(
            rows=len(table),
            pieces=pc.sum(pc.list_value_length(table["pieces"])).as_py(),
            mentions=len(mentions),
            untyped_names=pc.sum(pc.list_value_length(table["untyped"])).as_py(),
            open_names=len(kinds) - terms,
            term_mentions=terms,
            **_count_words(table),
        )

    def record(self) -> dict[str, Any]:
        return {
            "counts": self._counts,
            "by_type": self._by_type,
            "by_source": self._by_source,
            "digest": f"{self._digest:x}",
        }


def join_digests(records: Iterable[dict[str, Any]]) -> int:
    digest = 0
    for record in records:
        shift = pow(_BASE, record["counts"]["rows"], _MODULUS)
        digest = (digest * shift + int(record["digest"], 16)) % _MODULUS
    return digest


def _whole(column: pa.ChunkedArray) -> pa.Array:
    """`combine_chunks` copies even a single chunk."""
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def _row_hashes(table: pa.Table) -> Iterator[int]:
    rows = np.arange(len(table) + 1)
    parts = [part for column in table.columns for part in _hashes(_whole(column), rows)]
    return map(xxhash.xxh3_128_intdigest, np.stack(parts, axis=1))


def _hashes(values: pa.Array, edges: Integers) -> Iterator[Hashes]:
    """Of the values between each two edges, and of their lengths. Numbers count by 32 bits."""
    if pa.types.is_struct(values.type):
        for field in values.flatten():
            yield from _hashes(field, edges)
    elif pa.types.is_list(values.type):
        yield from _hashes(values.value_lengths(), edges)
        yield from _hashes(values.flatten(), edges_of(values)[edges])
    elif pa.types.is_string(values.type):
        yield from _hashes(pc.binary_length(values).fill_null(-1), edges)
        _, offsets, content = values.buffers()
        text, edges = memoryview(content), np.frombuffer(offsets, np.int32)[values.offset + edges]
        parts = (text[start:end] for start, end in pairwise(edges.tolist()))
        yield np.fromiter(map(xxhash.xxh3_64_intdigest, parts), np.uint64).view(np.int64)
    else:
        numbers = values.to_numpy(zero_copy_only=False)
        yield span_hashes(numbers.astype(np.uint32), edges[:-1], edges[1:])


def _count_words(table: pa.Table) -> dict[str, int]:
    """Words between white space: all, those that a mention touches, and those that a name does."""
    word_starts, word_ends, mentions = (
        _whole(table[name]) for name in ("word_starts", "word_ends", "mentions")
    )
    # A row's first word starts at 0, where no word ends.
    opens = word_starts.flatten().to_numpy()[1:] != word_ends.flatten().to_numpy()[:-1]
    origins = np.arange(len(table)) << 32
    starts = np.compress(np.append(True, opens), shifted(word_starts, origins))
    first = last_up_to(starts, shifted(mentions, origins, "start"))
    last = count_before(starts, shifted(mentions, origins, "end"))
    kinds = mentions.flatten().field("kind")
    is_name = pc.equal(kinds, "name").to_numpy(zero_copy_only=False)

    def touched(first: NDArray[Any], last: NDArray[Any]) -> int:
        return int((last - first).sum() - np.count_nonzero(first[1:] < last[:-1]))

    return {
        "words": len(starts),
        "labelled_words": touched(first, last),
        "name_words": touched(first[is_name], last[is_name]),
    }
