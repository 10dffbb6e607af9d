"""One pass over a corpus, which leaves a file for each shard and so goes on after a kill.

A file's name holds the range of its rows in the corpus, and its own checksum.
"""

from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import accumulate, pairwise
from pathlib import Path

import pyarrow as pa

from entitype.common.files import checksum, draft_for, flush
from entitype.common.machine import processors
from entitype.common.progress import progress
from entitype.common.shards import Subset
from entitype.common.workers import worker_pool
from entitype.pretrain.run.plan import TrainingPlan
from entitype.pretrain.run.signals import StopRequest

_PIECES_A_WORKER = 20_000_000  # fewer are not worth a process

ShardReader = Callable[[Path], Iterable[pa.RecordBatch]]


class StoppedError(Exception):
    """A signal asked the run to stop."""


@dataclass(frozen=True)
class Passes:
    plan: TrainingPlan
    subset: Subset
    folder: Path
    stop: StopRequest

    def run(self, title: str, schema: pa.Schema, read: ShardReader) -> list[Path]:
        """Write what `read` gives for each shard to a file, unless a sound one exists already."""
        corpus, kind = self.plan.corpus, title.partition(" ")[0].lower()
        shards, listed = corpus.files(self.subset), corpus.manifest["shards"][self.subset]
        edges = pairwise(accumulate((shard["rows"] for shard in listed), initial=0))
        stems = [f"{self.subset}-{kind}-{first}-{end}" for first, end in edges]
        there = {path.name.partition(".")[0]: path for path in self.folder.glob("*.arrow")}

        def make(number: int) -> Path:
            if old := there.get(stems[number]):
                if old.name.split(".")[1] == checksum(old):
                    return old
                old.unlink()
            return write_part(self.folder / stems[number], schema, read(shards[number]))

        pieces = sum(shard["pieces"] for shard in listed)
        workers = min(processors(), len(shards), pieces // _PIECES_A_WORKER)
        parts: list[Path] = []
        with (
            progress(title, len(shards)) as advance,
            closing(_each(make, len(shards), workers)) as made,
        ):
            while not self.stop.made:
                if not (part := next(made, None)):
                    return parts
                parts.append(part)
                advance()
        raise StoppedError


def write_part(stem: Path, schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> Path:
    with draft_for(stem) as draft:
        with draft.open("wb") as file, pa.ipc.new_stream(file, schema) as writer:
            for batch in batches:
                writer.write_batch(batch)
        flush(draft)
        return draft.replace(f"{stem}.{checksum(draft)}.arrow")


def read_parts(parts: Iterable[Path]) -> Iterator[pa.RecordBatch]:
    for part in parts:
        with pa.OSFile(str(part)) as file:
            yield from pa.ipc.open_stream(file)


def _each(make: Callable[[int], Path], count: int, workers: int) -> Generator[Path, None, None]:
    """The workers are forks, as the loader's are, and so share the counts of an earlier pass."""
    if workers < 2:
        yield from map(make, range(count))
        return
    remedy = "Run the same command again; the data cache keeps its finished shards."
    with worker_pool(workers, make, remedy=remedy, fork=True) as pool:
        yield from pool.starmap(zip(range(count)))
