"""Defaults that follow from the number of labelled sentences. The settings' own suit thousands."""

from typing import Any

_FEW = 1000
# An epoch is a few dozen steps at least, or the weights hardly move between two judgements.
_LEAST_STEPS, _LEAST_BATCH, _USUAL_BATCH = 25, 4, 32
_JUDGES, _MOST_SHARE, _USUAL_SHARE = 100, 1 / 3, 0.1


def suited_to(sentences: int) -> dict[str, Any]:
    if sentences >= _FEW:
        return {}
    batch = min(_USUAL_BATCH, max(_LEAST_BATCH, sentences // _LEAST_STEPS))
    return {
        "held_out_share": min(_MOST_SHARE, max(_USUAL_SHARE, _JUDGES / max(1, sentences))),
        "training": {"batch": batch, "patience": 12},
    }
