"""The columns that training reads, copied once from Parquet into memory-mapped Arrow files.

The ranks of a node map the same file, so they share one copy in the page cache.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from entitype.common.cache import cache_folder, cached
from entitype.common.files import atomic, fingerprint
from entitype.common.manifest import Format
from entitype.common.shards import SCHEMA, SUBSETS, Subset
from entitype.common.windows import Integers
from entitype.pretrain.data.choosing import chosen_pieces, chosen_words, token_budget
from entitype.pretrain.data.reading import read_shards
from entitype.pretrain.data.sentences import LABELLED_WORDS
from entitype.pretrain.run.plan import TrainingPlan
from entitype.pretrain.run.signals import StopRequest

_CACHE = Format(
    "data-cache", version=3, made_by="entitype pretrain --prepare", checked=("*.arrow", "*.npy")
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
        from datasets import Dataset

        folder = _folder(plan)
        self.lengths: Integers = np.load(folder / f"{subset}.lengths.npy")
        self._rows = Dataset.from_file(str(folder / f"{subset}.arrow")).with_format("arrow")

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
    for subset in SUBSETS:
        is_stored = subset == "train" and not plan.settings.masking.fresh
        schema = _FOR_STORED_MASKS if is_stored else _FOR_FRESH_MASKS
        if plan.backbone:
            schema, parts = LABELLED_WORDS, chosen_words(plan, subset, stop)
        elif subset == "train" and plan.settings.selection.epochs:
            parts = chosen_pieces(plan, schema, stop)
        else:
            parts = _whole_rows(plan, subset, schema, stop)
        lengths = [np.zeros(0, np.int32)]
        with (
            atomic(folder / f"{subset}.arrow") as draft,
            draft.open("wb") as file,
            pa.ipc.new_stream(file, schema) as writer,
        ):
            for rows, sizes in parts:
                writer.write_batch(rows)
                lengths.append(sizes.astype(np.int32))
        if stop.made:
            return None
        with atomic(folder / f"{subset}.lengths.npy") as draft, draft.open("wb") as file:
            np.save(file, np.concatenate(lengths))
    return {}


def _whole_rows(
    plan: TrainingPlan, subset: Subset, schema: pa.Schema, stop: StopRequest
) -> Iterator[tuple[pa.RecordBatch, Integers]]:
    for batch in read_shards(plan, subset, schema.names, stop, title="Caching shards"):
        rows = batch.cast(schema)
        yield rows, rows.column(1).value_lengths().to_numpy()
