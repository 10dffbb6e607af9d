"""A confidence interval for F1, over other text of the same kind."""

import math
from collections.abc import Sequence
from itertools import islice

import numpy as np

from entitype.formats.sentences import Sentence, Span, documents

_Z = 1.96
_FEWEST_DOCUMENTS = 5


def f1_interval(gold: Sequence[Sentence], predicted: Sequence[Sequence[Span]]) -> list[float]:
    """The two ends of a 95% interval, as percentages.

    F1 is 2J / (1 + J), where J is the share of all gold or predicted entities that are both. So
    this is Wilson's interval for J, which stays honest at 0 and 100, where a bootstrap has no
    width. Mistakes come in clusters, so the entities count for fewer, by Kish's design effect over
    documents, or over sentences if that is larger.
    """
    pairs = [(set(one.entities), set(spans)) for one, spans in zip(gold, predicted, strict=True)]
    counts = [(len(wanted & found), len(wanted | found)) for wanted, found in pairs]
    if not (size := sum(either for _, either in counts)):
        return [0.0, 100.0]
    share, remaining = sum(both for both, _ in counts) / size, iter(counts)
    by_document = [np.sum(list(islice(remaining, len(one))), axis=0) for one in documents(gold)]
    groupings = [counts, by_document] if len(by_document) >= _FEWEST_DOCUMENTS else [counts]
    effective = size / max(1.0, *(_design_effect(np.array(one), share) for one in groupings))

    pull = _Z**2 / effective
    middle = (share + pull / 2) / (1 + pull)
    reach = math.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    ends = max(0.0, middle - reach), min(1.0, middle + reach)
    return [200 * end / (1 + end) for end in ends]


def _design_effect(groups: np.ndarray, share: float) -> float:
    """The variance of J over these (groups, 2) counts, against that of independent entities."""
    if len(groups) < 2 or share in (0, 1):
        return 1.0
    both, either = groups.T
    spread = ((both - share * either) ** 2).sum() * len(groups) / (len(groups) - 1)
    return float(spread / (either.sum() * share * (1 - share)))
