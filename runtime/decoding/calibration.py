"""From a CRF's probability of an entity to the share of such entities that are right."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from entitype.formats.results import ScoredSpan

Calibration = Mapping[str, tuple[float, float]]
"""By type, the slope and the intercept of Platt's (1999) scaling. Other types keep their scores."""

# Nearer to 0 or 1 than this, a probability is mostly rounding.
_EDGE = 1e-12


def read_calibration(config: Mapping[str, Any]) -> Calibration:
    """The calibration in a tagger's config.json, which may have none."""
    stored = dict(config.get("calibration", {}))
    return {kind: (float(slope), float(intercept)) for kind, (slope, intercept) in stored.items()}


def log_odds(probability: float) -> float:
    return math.log(max(probability, _EDGE) / max(1 - probability, _EDGE))


def calibrated(spans: Sequence[ScoredSpan], calibration: Calibration) -> list[ScoredSpan]:
    """The same entities, each with the score sigmoid(slope * log odds + intercept)."""
    result = []
    for start, end, kind, score in spans:
        if kind in calibration:
            slope, intercept = calibration[kind]
            score = (1 + math.tanh((slope * log_odds(score) + intercept) / 2)) / 2
        result.append(ScoredSpan(start, end, kind, score))
    return result
