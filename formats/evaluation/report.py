"""Scores as a table or as JSON."""

import json
from collections.abc import Sequence

from entitype.formats.evaluation.scores import Scores
from entitype.formats.evaluation.thresholds import Threshold


def format_scores(scores: Scores, *, as_json: bool) -> str:
    if as_json:
        return json.dumps(scores.to_json())
    rows = [*scores.by_type.items(), ("all", scores)]
    rows += [("all, with ids", scores.ids)] if scores.ids else []
    width = max(len(name) for name, _ in [*rows, ("type", scores)])
    lines = [f"{'type':<{width}}  precision  recall      F1     gold  predicted  correct"]
    lines += [
        f"{name:<{width}}  {s.precision:9.2f}  {s.recall:6.2f}  {s.f1:6.2f}  "
        f"{s.gold:7,}  {s.predicted:9,}  {s.correct:7,}"
        for name, s in rows
    ]
    return "\n".join(lines)


def format_thresholds(thresholds: Sequence[Threshold]) -> str:
    """A table with a row for each threshold that keeps any entity."""
    lines = ["--min-score  precision  recall      F1  predicted  mean score"]
    lines += [
        f"{least:11.2f}  {s.precision:9.2f}  {s.recall:6.2f}  {s.f1:6.2f}  "
        f"{s.predicted:9,}  {mean_score:10.3f}"
        for least, s, mean_score in thresholds
        if mean_score is not None
    ]
    return "\n".join(lines)
