"""One pass over a corpus's shards, which shows progress and heeds a request to stop."""

from collections.abc import Iterator, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from entitype.common.errors import InputError
from entitype.common.progress import progress
from entitype.common.shards import CORPUS, Subset
from entitype.pretrain.run.plan import TrainingPlan
from entitype.pretrain.run.signals import StopRequest

_ROWS_A_CHUNK = 8192


def read_shards(
    plan: TrainingPlan, subset: Subset, columns: Sequence[str], stop: StopRequest, *, title: str
) -> Iterator[pa.RecordBatch]:
    """The second of `columns` holds pieces."""
    with progress(title, len(files := plan.corpus.files(subset))) as advance:
        for path in files:
            if stop.made:
                return
            for rows in plan.corpus.read(path, columns, _ROWS_A_CHUNK):
                if (pc.max(rows[columns[1]].flatten()).as_py() or 0) >= plan.pieces.size:
                    raise InputError(
                        f"The shard {path} is damaged (it has pieces that the corpus's tokenizer "
                        f"lacks). Delete it and run `{CORPUS.made_by}` again."
                    )
                yield rows
            advance()
