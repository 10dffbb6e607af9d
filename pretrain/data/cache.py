"""The columns that training reads, copied once from Parquet into memory-mapped Arrow files.

The ranks of a node map the same files, so they share one copy in the page cache.
"""

import math
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from entitype.common.cache import cache_folder, cached
from entitype.common.errors import EntitypeError
from entitype.common.files import fingerprint
from entitype.common.manifest import Format
from entitype.common.progress import note
from entitype.common.shards import SCHEMA, SUBSETS, Subset
from entitype.common.windows import Integers
from entitype.pretrain.data.choosing import chosen_pieces, chosen_words, token_budget
from entitype.pretrain.data.parts import Passes, StoppedError, write_part
from entitype.pretrain.data.reading import LENGTH, read_shard, with_lengths
from entitype.pretrain.data.sentences import LABELLED_WORDS
from entitype.pretrain.data.size import cache_bytes
from entitype.pretrain.run.plan import TrainingPlan
from entitype.pretrain.run.signals import StopRequest

_CACHE = Format(
    "data-cache", version=4, made_by="entitype pretrain --prepare", checked=("*.arrow",)
)

_MENTION = SCHEMA.field("mentions").type.value_type
_MASKED_PARTS = [
    _MENTION.field(name)
    for name in ("piece_start", "piece_end", "label", "kind", "source", "primary")
]
_FOR_FRESH_MASKS = pa.schema(
    [SCHEMA.field("id"), SCHEMA.field("pieces"), ("mentions", pa.list_(pa.struct(_MASKED_PARTS)))]
)
_FOR_STORED_MASKS = pa.schema([SCHEMA.field(name) for name in ("id", "input_ids", "labels")])


class CachedRows:
    """One subset of a prepared cache. `lengths` is the only part that is held in memory."""

    def __init__(self, plan: TrainingPlan, subset: Subset) -> None:
        from datasets import Dataset, concatenate_datasets

        folder = _folder(plan)
        files = _CACHE.read(folder)["files"][subset]
        rows = concatenate_datasets([Dataset.from_file(str(folder / file)) for file in files])
        chunks = rows.data.column(LENGTH.name).chunks
        self.lengths: Integers = np.concatenate([np.zeros(0, np.int32), *chunks])
        self._rows = rows.remove_columns(LENGTH.name).with_format("arrow")

    def take(self, indices: Integers) -> pa.Table:
        if not len(indices):
            return self._rows.data.schema.empty_table()
        return self._rows[indices.tolist()].combine_chunks()


def prepare_cache(plan: TrainingPlan, stop: StopRequest) -> Path | None:
    """Fill the cache, or wait for whoever is filling it. Returns None if asked to stop first."""
    folder = _folder(plan)
    whole = cached(folder, _CACHE, lambda _: _fill(folder, plan, stop), stopped=lambda: stop.made)
    return folder if whole else None


def _folder(plan: TrainingPlan) -> Path:
    settings = plan.settings
    parts: list[Any] = [_CACHE.version, plan.corpus.fingerprint, settings.masking.fresh]
    if settings.selection.epochs:
        backbone = plan.backbone and plan.backbone.fingerprint
        parts += [settings.selection.model_dump(), settings.seed, token_budget(plan), backbone]
    return (settings.data_cache or cache_folder() / "corpora").expanduser() / fingerprint(*parts)


def _fill(folder: Path, plan: TrainingPlan, stop: StopRequest) -> dict[str, Any] | None:
    _announce(folder, plan)
    try:
        parts = {subset: _fill_subset(Passes(plan, subset, folder, stop)) for subset in SUBSETS}
    except StoppedError:
        return None
    except EntitypeError:
        if stop.made:  # a scheduler's TERM also reaches the workers
            return None
        raise
    for spent in set(folder.glob("*.arrow")).difference(*parts.values()):
        spent.unlink()
    return {"files": {subset: [part.name for part in parts[subset]] for subset in SUBSETS}}


def _announce(folder: Path, plan: TrainingPlan) -> None:
    read, shards = plan.steps * plan.tokens_a_step, len(plan.corpus.files("train"))
    size = cache_bytes(plan.settings, plan.corpus.total("pieces"), read) or 0
    free = shutil.disk_usage(folder).free
    there = sum(part.stat().st_size for part in folder.glob("*.arrow"))
    note(
        f"Filling the data cache at {folder} from {shards:,} shards. It will take about "
        f"{math.ceil(size / 1e6):,} MB, and {free / 1e6:,.0f} MB are free."
        + (f" Going on from the {there / 1e6:,.0f} MB that are there." if there else "")
    )


def _fill_subset(passes: Passes) -> list[Path]:
    plan, is_training = passes.plan, passes.subset == "train"
    is_stored = is_training and not plan.settings.masking.fresh
    schema = _FOR_STORED_MASKS if is_stored else _FOR_FRESH_MASKS

    def whole_rows(shard: Path) -> Iterator[pa.RecordBatch]:
        for rows in read_shard(plan, shard, schema.names):
            yield with_lengths(rows.cast(schema), rows[schema.names[1]].value_lengths())

    if plan.backbone:
        schema, parts = LABELLED_WORDS, chosen_words(passes)
    elif is_training and plan.settings.selection.epochs:
        parts = chosen_pieces(passes, schema)
    else:
        parts = passes.run("Caching shards", schema.append(LENGTH), whole_rows)
    return parts or [write_part(passes.folder / passes.subset, schema.append(LENGTH), [])]
