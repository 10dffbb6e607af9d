"""Defaults that follow from the number of labelled sentences. The settings' own suit thousands."""

from typing import Any

_FEW = 1000
# An epoch needs a few dozen steps, or the weights hardly move between two judgements.
_LEAST_STEPS, _USUAL_BATCH = 25, 32
# Features that start from nothing gain from more steps. Pretrained ones only take longer.
_LEAST_BATCH, _LEAST_PRETRAINED_BATCH = 4, 8
_JUDGES, _MOST_SHARE, _USUAL_SHARE = 100, 1 / 3, 0.1


def suited_to(sentences: int, *, is_pretrained: bool) -> dict[str, Any]:
    if sentences >= _FEW:
        return {}
    least = _LEAST_PRETRAINED_BATCH if is_pretrained else _LEAST_BATCH
    return {
        "held_out_share": min(_MOST_SHARE, max(_USUAL_SHARE, _JUDGES / max(1, sentences))),
        "network": {"shared_tags": True},
        "training": {"batch": min(_USUAL_BATCH, max(least, sentences // _LEAST_STEPS))},
    }
