"""Scores as a table or as JSON."""

import json

from entitype.formats.evaluation.scores import Scores


def format_scores(scores: Scores, *, as_json: bool) -> str:
    if as_json:
        return json.dumps(scores.to_json())
    rows = [*scores.by_type.items(), ("all", scores)]
    width = max(len(name) for name, _ in [*rows, ("type", scores)])
    lines = [f"{'type':<{width}}  precision  recall      F1     gold  predicted  correct"]
    lines += [
        f"{name:<{width}}  {s.precision:9.2f}  {s.recall:6.2f}  {s.f1:6.2f}  "
        f"{s.gold:7,}  {s.predicted:9,}  {s.correct:7,}"
        for name, s in rows
    ]
    return "\n".join(lines)
