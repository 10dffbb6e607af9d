"""Selecting a run's sentences and caching them, in three passes over the shards."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from entitype.common.arrays import Integers
from entitype.common.arrow_lists import edges_of
from entitype.common.errors import InputError
from entitype.common.progress import note
from entitype.common.shards import CORPUS
from entitype.pretrain.data.labelled_words import (
    LABELLED_WORDS,
    SPAN_COLUMNS,
    TEXT_COLUMNS,
    LabelledWords,
)
from entitype.pretrain.data.parts import Passes, read_parts
from entitype.pretrain.data.reading import LENGTH, read_shard, with_lengths
from entitype.pretrain.data.selection import RANKS, Selection, lowest_rank, slots
from entitype.pretrain.data.sentences import SCORED_COLUMNS, Sentences
from entitype.pretrain.run.plan import TrainingPlan
from entitype.pretrain.settings import SelectionSettings

# English has about this many of BERT's pieces per word. An error only changes the number of epochs.
_PIECES_A_WORD = 1.2
# A transformer is validated on a fixed draw of the held-out sentences that have names.
_VALIDATION_TOKENS, _VALIDATION_DRAW = 20_000, SelectionSettings(power=0)

# The first two passes keep a shard's count and cost in tokens, for each slot or for each rank.
_SUMS = pa.schema([(name, pa.int32()) for name in ("place", "count", "cost")])

S = TypeVar("S", bound=Sentences)


def token_budget(plan: TrainingPlan) -> int:
    return round(max(1, plan.steps) * plan.tokens_a_step / (plan.settings.selection.epochs or 1))


def chosen_pieces(passes: Passes, schema: pa.Schema) -> list[Path]:
    def form(some: Sentences, chosen: NDArray[np.bool_]) -> pa.RecordBatch:
        return with_lengths(some.as_pieces(chosen, schema), some.pieces[chosen])

    def read(shard: Path, _with_text: bool) -> Iterator[Sentences]:
        return map(Sentences, read_shard(passes.plan, shard, SCORED_COLUMNS))

    return _choose(passes, schema, read, lambda some: some.pieces, form)


def chosen_words(passes: Passes) -> list[Path]:
    from entitype.common.tensors.backbone import Backbone

    assert passes.plan.backbone
    backbone = Backbone(passes.plan.backbone)
    frame = len(backbone.frame.opening) + len(backbone.frame.closing)

    def cost(some: Sentences) -> Integers:
        return frame + (_PIECES_A_WORD * some.words).round().astype(np.int64)

    def read(shard: Path, with_text: bool) -> Iterator[LabelledWords]:
        for rows in read_shard(passes.plan, shard, SPAN_COLUMNS + TEXT_COLUMNS * with_text):
            yield LabelledWords(rows, passes.plan.corpus.labels)

    def form(some: LabelledWords, chosen: NDArray[np.bool_]) -> pa.RecordBatch:
        rows = some.as_words(chosen)
        words = rows["words"].flatten().dictionary_encode()
        sizes = np.fromiter(map(len, backbone.cut(words.dictionary.to_pylist())), np.int64)
        ends = np.append(0, np.cumsum(sizes[words.indices.to_numpy()]))
        return with_lengths(rows, frame + np.diff(ends[edges_of(rows["words"])]))

    return _choose(passes, LABELLED_WORDS, read, cost, form)


def _choose(
    passes: Passes,
    schema: pa.Schema,
    read: Callable[[Path, bool], Iterator[S]],
    cost: Callable[[S], Integers],
    form: Callable[[S, NDArray[np.bool_]], pa.RecordBatch],
) -> list[Path]:
    plan = passes.plan
    settings, seed, budget = plan.settings.selection, plan.settings.seed, token_budget(plan)
    if passes.subset == "validation":
        settings, seed, budget = _VALIDATION_DRAW, 0, _VALIDATION_TOKENS
    selection = Selection(settings, seed=seed)

    def counted(shard: Path) -> Iterator[pa.RecordBatch]:
        return (_summed(slots(some)) for some in read(shard, False))

    def weighed(shard: Path) -> Iterator[pa.RecordBatch]:
        return (_summed(selection.ranks(some), cost(some)) for some in read(shard, False))

    def kept(shard: Path) -> Iterator[pa.RecordBatch]:
        for some in read(shard, True):
            if (chosen := selection.ranks(some) >= lowest).any():
                yield form(some, chosen)

    for sums in read_parts(passes.run("Counting entities", _SUMS, counted)):
        selection.count(sums["place"].to_numpy(), sums["count"].to_numpy())
    counts, costs = np.zeros((2, RANKS), np.int64)
    for sums in read_parts(passes.run("Weighing sentences", _SUMS, weighed)):
        ranks = sums["place"].to_numpy()
        counts[ranks] += sums["count"].to_numpy()
        costs[ranks] += sums["cost"].to_numpy()
    lowest = lowest_rank(costs, budget)
    if passes.subset == "train":
        if not (taken := counts[lowest:].sum()):
            raise InputError(
                f"The corpus at {plan.corpus.folder} has no sentence with a name. "
                f"Run `{CORPUS.made_by}` on a larger dump, or with a type table."
            )
        note(f"Chose {taken:,} of {counts.sum():,} sentences.")
    return passes.run("Caching sentences", schema.append(LENGTH), kept)


def _summed(places: Integers, costs: Integers | None = None) -> pa.RecordBatch:
    distinct, which, counts = np.unique(places, return_inverse=True, return_counts=True)
    return pa.record_batch([distinct, counts, np.bincount(which, costs)], _SUMS.names).cast(_SUMS)
