"""Platt scaling: fitting a tagger's scores to how often its entities are right on dev data."""

from collections.abc import Sequence, Set
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from entitype.finetune.models.examples import Examples
from entitype.finetune.models.network import TaggerNetwork
from entitype.finetune.training.missing_labels import types_in
from entitype.finetune.training.plan import Plan
from entitype.formats.evaluation.thresholds import by_min_score, outcomes
from entitype.formats.results import ScoredSpan
from entitype.formats.sentences import Sentence
from entitype.runtime.decoding.calibration import Calibration, calibrated, log_odds

# The Gaussian prior of the slope and the intercept, roughly as measured on dev sets.
_USUAL, _DEVIATION = (0.5, -0.75), (0.25, 0.5)
_LEAST_SLOPE = 0.05
_NEWTON_STEPS = 25
_REPORTED_MIN_SCORE = 0.7


class Predictions(NamedTuple):
    """Labelled sentences and a network's entities in them, with the CRF's own probabilities."""

    gold: list[Sentence]
    found: list[list[ScoredSpan]]

    @classmethod
    def of(cls, network: TaggerNetwork, examples: Examples) -> "Predictions":
        assessed = network.crf.decoder().assess(network.tag_scores(examples), examples.lengths)
        found = [assessed[number].spans for number in examples.chosen]
        return cls(*examples.gold_and_predicted(found))

    def before_and_after(self, calibration: Calibration) -> dict[str, Any]:
        """Return the mean score and the precision of confident entities, for the metrics."""
        sides = {"before": self.found, "after": [calibrated(s, calibration) for s in self.found]}
        return {
            name: by_min_score(self.gold, found, [_REPORTED_MIN_SCORE])[0].to_json()
            for name, found in sides.items()
        }


def calibrate(plan: Plan, dev: Predictions) -> tuple[Calibration, int]:
    """Fit one scaling for all the trained types. Also return how many entities it rests on.

    Types with frozen layers keep their scaling. Nothing is fitted on automatic labels, since
    agreeing with them is not the same as being right.
    """
    part, frozen = plan.parts["dev"], plan.frozen_types
    former = plan.base_tagger.tagger.calibration if plan.base_tagger else {}
    kept = {kind: scaling for kind, scaling in former.items() if kind in frozen}
    if part.is_automatic:
        return kept, 0
    seen = plan.seen if "dev_seen_before" in plan.leakage else set()
    fair = [at for at, number in enumerate(part.chosen.tolist()) if number not in seen]
    unscored_types = frozen | (set(plan.tagger.settings.supply) - types_in(part.file))
    results = outcomes([dev.gold[at] for at in fair], [dev.found[at] for at in fair])
    evidence = [
        (one.score, is_right) for one, is_right in results if one.type not in unscored_types
    ]
    trained = [kind for kind in plan.tagger.vocabulary.types if kind not in frozen]
    return kept | dict.fromkeys(trained, fit_scaling(evidence)), len(evidence)


def carry_over_calibration(
    calibration: Calibration, frozen: Set[str], first: Predictions, second: Predictions
) -> Calibration:
    """Adapt a calibration to a network that was retrained on all the sentences.

    That network has no held-out sentences to be fitted on, and is more confident than the first.
    The training sentences overstate the ratio of their log-odds, so the slope shrinks by only the
    square root of that ratio.
    """
    sizes = [
        [abs(log_odds(s.score)) for spans in side.found for s in spans if s.type not in frozen]
        for side in (first, second)
    ]
    share = min(1.0, fmean(sizes[0]) / fmean(sizes[1])) ** 0.5 if all(map(any, sizes)) else 1.0
    return {
        kind: (slope if kind in frozen else share * slope, intercept)
        for kind, (slope, intercept) in calibration.items()
    }


def fit_scaling(evidence: Sequence[tuple[float, bool]]) -> tuple[float, float]:
    """Return the MAP slope and intercept, given each entity's probability and correctness.

    The prior dominates where entities are few. The slope stays positive, to keep their order.
    """
    inputs = np.array([(log_odds(probability), 1) for probability, _ in evidence]).reshape(-1, 2)
    right = np.array([is_right for _, is_right in evidence], np.float64)
    prior = np.diag(np.power(_DEVIATION, -2))
    for free, weights in ((slice(0, 2), np.zeros(2)), (slice(1, 2), np.array([_LEAST_SLOPE, 0]))):
        for _ in range(_NEWTON_STEPS):
            scores = (1 + np.tanh(inputs @ weights / 2)) / 2
            gradient = inputs.T @ (scores - right) + prior @ (weights - _USUAL)
            hessian = inputs.T * (scores * (1 - scores)) @ inputs + prior
            weights[free] -= np.linalg.solve(hessian[free, free], gradient[free])
        if weights[0] >= _LEAST_SLOPE:
            break
    return float(weights[0]), float(weights[1])
