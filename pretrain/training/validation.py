"""Loss and type accuracy on the held-out articles, always under the same masks."""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from entitype.common.arrays import Integers
from entitype.common.masking import NO_LABEL, mask_rows
from entitype.pretrain.data.batches import NO_ROWS, MaskedBatch
from entitype.pretrain.data.cache import CachedRows
from entitype.pretrain.data.draws import RowDraws
from entitype.pretrain.data.label_table import LabelCandidates
from entitype.pretrain.data.loader import StepBatches, rank_rows
from entitype.pretrain.data.word_batches import WordBatcher
from entitype.pretrain.model.places import ALONE, FIRST
from entitype.pretrain.run.plan import TrainingPlan
from entitype.pretrain.training.engine import Engine
from entitype.pretrain.training.objective import summed_loss

# The same for every run, so that runs with different seeds can be compared.
_MASK_SEED = 0
_COUNTS = ("rows", "loss", "labelled", "masked", "masked_right", "unmasked", "unmasked_right")


def validate(
    engine: Engine, plan: TrainingPlan, batches: StepBatches, rows: CachedRows
) -> dict[str, Any]:
    """Score each row on exactly one rank. A mention is right if its first piece is."""
    if not len(rows.lengths):
        return {}
    ranks, batcher = engine.ranks, batches.batcher
    counts: Counter[str] = Counter()
    tables = map(rows.take, rank_rows(rows.lengths, ranks.place, batches.limit))
    if isinstance(batcher, WordBatcher):
        candidates = batcher.table.candidates(rows.take(np.arange(len(rows.lengths))), [_MASK_SEED])
        scored = (_score_words(engine, batcher, table, candidates) for table in tables)
    else:
        scored = (_score(engine, plan, table) for table in tables)
    for own in scored:
        counts.update(own)
    totals = dict(zip(_COUNTS, ranks.sum([counts[name] for name in _COUNTS]), strict=True))
    scores = {"rows": int(totals["rows"]), "loss": _ratio(totals["loss"], totals["labelled"])}
    for kind in ("masked", "unmasked"):
        scores[f"{kind}_mentions"] = int(totals[kind])
        scores[f"{kind}_accuracy"] = _ratio(100 * totals[f"{kind}_right"], totals[kind])
    return scores


def _score_words(
    engine: Engine, batcher: WordBatcher, table: pa.Table, candidates: LabelCandidates
) -> dict[str, Any]:
    """Score a transformer's batch. Nothing is masked, and the loss is that of training."""
    zeros = np.zeros(len(table), np.int64)
    batch = replace(batcher, case=0)(table, RowDraws(_MASK_SEED, zeros, zeros), candidates)
    batch = batch.to(engine.ranks.device)
    loss, scores = engine.predict(batch)
    starts_span = (batch.labels != NO_LABEL) & ((batch.places == FIRST) | (batch.places == ALONE))
    return {
        "rows": len(table),
        "loss": float(loss),
        "labelled": batch.labelled,
        "unmasked": int(starts_span.sum()),
        "unmasked_right": int((scores.argmax(1) == batch.labels)[starts_span].sum()),
    }


def _score(engine: Engine, plan: TrainingPlan, table: pa.Table) -> dict[str, Any]:
    settings, mask_id = plan.settings, plan.pieces.mask_id
    masked = NO_ROWS
    if len(table):
        masked = mask_rows(table, rates=settings.masking, mask_id=mask_id, seed=_MASK_SEED)
    batch = MaskedBatch.of(masked, window=settings.model.window).to(engine.ranks.device)
    _, scores = engine.predict(batch)  # a rank with no rows predicts too, as ZeRO 3 needs
    if not len(table):
        return {}

    is_mask = masked.input_ids[masked.labels != NO_LABEL] == mask_id
    firsts = _first_pieces(table, is_mask)
    is_right = (scores.argmax(1) == batch.labels)[batch.labels != NO_LABEL].cpu().numpy()[firsts]
    is_hidden = is_mask[firsts]
    return {
        "rows": len(table),
        "loss": float(summed_loss(scores, batch.labels)),
        "labelled": batch.labelled,
        "masked": is_hidden.sum(),
        "masked_right": is_right[is_hidden].sum(),
        "unmasked": (~is_hidden).sum(),
        "unmasked_right": is_right[~is_hidden].sum(),
    }


def _first_pieces(table: pa.Table, is_mask: NDArray[np.bool_]) -> Integers:
    """Return where each mention starts among the labelled tokens. A masked mention is one token."""
    mentions = table["mentions"].combine_chunks().flatten()
    sizes = mentions.field("piece_end").to_numpy() - mentions.field("piece_start").to_numpy()
    firsts = [0]
    for size in sizes.tolist():
        firsts.append(firsts[-1] + (1 if is_mask[firsts[-1]] else size))
    return np.array(firsts[:-1], np.int64)


def _ratio(part: float, whole: float) -> float | None:
    return part / whole if whole else None
