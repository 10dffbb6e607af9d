"""The columns that training reads, copied once from Parquet into memory-mapped Arrow files.

The ranks of a node map the same files, so they share one copy in the page cache.
"""

import math
import shutil
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from entitype.common.arrays import Integers
from entitype.common.cache import cache_folder, cached
from entitype.common.errors import EntitypeError
from entitype.common.files import fingerprint
from entitype.common.manifest import Format
from entitype.common.progress import note, progress
from entitype.common.shards import SCHEMA, SUBSETS, Subset
from entitype.pretrain.data.label_table import LabelTable, count_labels
from entitype.pretrain.data.labelled_words import LABELLED_WORDS
from entitype.pretrain.data.parts import Passes, StoppedError, read_parts, write_part
from entitype.pretrain.data.reading import LENGTH, read_shard, with_lengths
from entitype.pretrain.data.selection_passes import chosen_pieces, chosen_words, token_budget
from entitype.pretrain.data.size import cache_bytes
from entitype.pretrain.run.plan import TrainingPlan
from entitype.pretrain.run.signals import StopRequest

_CACHE = Format(
    "data-cache", version=5, made_by="entitype pretrain --prepare", checked=("*.arrow", "*.npy")
)

_LABEL_VECTORS_FILE = "label-vectors.npy"
_LABELS_A_PASS = 256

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


def cached_labels(plan: TrainingPlan) -> LabelTable:
    """Load the label table from a transformer's prepared cache."""
    folder = _folder(plan)
    vectors = np.load(folder / _LABEL_VECTORS_FILE, mmap_mode="r")
    return LabelTable.of(plan.corpus.labels, _CACHE.read(folder)["labels"], vectors)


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
        labels = _fill_labels(folder, plan, parts, stop) if plan.backbone else None
    except StoppedError:
        return None
    except EntitypeError:
        if stop.made:  # a scheduler's TERM also reaches the workers
            return None
        raise
    for spent in set(folder.glob("*.arrow")).difference(*parts.values()):
        spent.unlink()
    files = {subset: [part.name for part in parts[subset]] for subset in SUBSETS}
    return {"files": files, "labels": labels}


def _fill_labels(
    folder: Path, plan: TrainingPlan, parts: dict[Subset, list[Path]], stop: StopRequest
) -> dict[str, Any]:
    """Labels are embedded once, so a step's cost does not depend on how many there are."""
    from entitype.pretrain.encoder.label_model import LabelModel

    assert plan.backbone

    def batches(files: list[Path]) -> Iterator[pa.RecordBatch]:
        with progress("Counting labels", len(files)) as advance:
            for file in files:
                if stop.made:
                    raise StoppedError
                yield from read_parts([file])
                advance()

    columns = count_labels(batches([*chain(*parts.values())]), plan.corpus.labels)
    model, labels = LabelModel(plan.backbone), columns["labels"]
    shape = len(labels), model.width
    vectors = np.lib.format.open_memmap(folder / _LABEL_VECTORS_FILE, "w+", np.float32, shape)
    by_length = np.argsort([len(label) for label in labels], kind="stable")
    with progress("Embedding labels", len(labels)) as advance:
        for some in np.split(by_length, range(_LABELS_A_PASS, len(labels), _LABELS_A_PASS)):
            if stop.made:
                raise StoppedError
            vectors[some] = model.embed([labels[number] for number in some]).cpu().numpy()
            advance(len(some))
    vectors.flush()
    return columns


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
