"""A shard's rows, checked against the corpus's word pieces, and their lengths in the cache."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from entitype.common.errors import InputError
from entitype.common.shards import CORPUS
from entitype.pretrain.run.plan import TrainingPlan

_ROWS_A_CHUNK = 4096
LENGTH = pa.field("length", pa.int32())  # a cached row's length in tokens


def read_shard(plan: TrainingPlan, path: Path, columns: Sequence[str]) -> Iterator[pa.RecordBatch]:
    """Read a shard in batches. The second of `columns` must hold word pieces."""
    for rows in plan.corpus.read(path, columns, _ROWS_A_CHUNK):
        if (pc.max(rows[columns[1]].flatten()).as_py() or 0) >= plan.pieces.size:
            raise InputError(
                f"The shard {path} is damaged (it has pieces that the corpus's tokenizer "
                f"lacks). Delete it and run `{CORPUS.made_by}` again."
            )
        yield rows


def with_lengths(rows: pa.RecordBatch, lengths: object) -> pa.RecordBatch:
    return rows.append_column(LENGTH, pa.array(lengths, LENGTH.type))
