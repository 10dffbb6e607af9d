"""A run's chosen sentences, with their lengths in tokens, after three passes over the shards."""

from collections.abc import Callable, Iterator

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from entitype.common.arrays import edges_of
from entitype.common.errors import InputError
from entitype.common.progress import note
from entitype.common.shards import CORPUS, Subset
from entitype.common.windows import Integers
from entitype.pretrain.data.reading import read_shards
from entitype.pretrain.data.selection import Selection
from entitype.pretrain.data.sentences import SCORED_COLUMNS, WORD_COLUMNS, Sentences
from entitype.pretrain.run.plan import TrainingPlan
from entitype.pretrain.run.signals import StopRequest
from entitype.pretrain.settings import SelectionSettings

# English has about so many in BERT's pieces. A wrong guess only changes the number of epochs.
_PIECES_A_WORD = 1.2
# A transformer is validated on a fixed draw of the held-out sentences that have names.
_VALIDATION_TOKENS, _VALIDATION_DRAW = 20_000, SelectionSettings(power=0)

Sized = Iterator[tuple[pa.RecordBatch, Integers]]


def token_budget(plan: TrainingPlan) -> int:
    return round(max(1, plan.steps) * plan.tokens_a_step / (plan.settings.selection.epochs or 1))


def chosen_pieces(plan: TrainingPlan, schema: pa.Schema, stop: StopRequest) -> Sized:
    for sentences, chosen in _chosen(plan, "train", [], lambda some: some.pieces, stop):
        yield sentences.as_pieces(chosen, schema), sentences.pieces[chosen]


def chosen_words(plan: TrainingPlan, subset: Subset, stop: StopRequest) -> Sized:
    from entitype.common.tensors.backbone import Backbone

    assert plan.backbone
    backbone = Backbone(plan.backbone)
    frame = len(backbone.opening) + len(backbone.closing)

    def cost(some: Sentences) -> Integers:
        return frame + (_PIECES_A_WORD * some.words).round().astype(np.int64)

    for sentences, chosen in _chosen(plan, subset, WORD_COLUMNS, cost, stop):
        rows = sentences.as_words(chosen)
        words = rows["words"].flatten().dictionary_encode()
        sizes = np.fromiter(map(len, backbone.cut(words.dictionary.to_pylist())), np.int64)
        ends = np.append(0, np.cumsum(sizes[words.indices.to_numpy()]))
        yield rows, frame + np.diff(ends[edges_of(rows["words"])])


def _chosen(
    plan: TrainingPlan,
    subset: Subset,
    more_columns: list[str],
    cost: Callable[[Sentences], Integers],
    stop: StopRequest,
) -> Iterator[tuple[Sentences, NDArray[np.bool_]]]:
    def sentences(title: str, columns: list[str] = SCORED_COLUMNS) -> Iterator[Sentences]:
        return map(Sentences, read_shards(plan, subset, columns, stop, title=title))

    settings, seed, budget = plan.settings.selection, plan.settings.seed, token_budget(plan)
    if subset == "validation":
        settings, seed, budget = _VALIDATION_DRAW, 0, _VALIDATION_TOKENS
    selection = Selection(settings, types=len(plan.corpus.labels), seed=seed)
    for some in sentences("Counting entities"):
        selection.count(some)
    costed = ((some, cost(some)) for some in sentences("Weighing sentences"))
    lowest, taken, seen = selection.lowest_rank(costed, budget), 0, 0
    for some in sentences("Caching sentences", SCORED_COLUMNS + more_columns):
        chosen = selection.ranks(some) >= lowest
        taken, seen = taken + int(chosen.sum()), seen + len(chosen)
        if chosen.any():
            yield some, chosen
    if subset == "train" and not stop.made:
        if not taken:
            raise InputError(
                f"The corpus at {plan.corpus.folder} has no sentence with a name. "
                f"Run `{CORPUS.made_by}` on a larger dump, or with a type table."
            )
        note(f"Chose {taken:,} of {seen:,} sentences.")
