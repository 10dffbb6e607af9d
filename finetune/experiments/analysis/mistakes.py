"""The kinds of a system's mistakes over its seeds, with examples."""

import random
from collections import Counter
from collections.abc import Sequence
from statistics import fmean
from typing import Any

from entitype.finetune.experiments.analysis.breakdowns import Predicted
from entitype.formats.evaluation.mistakes import KINDS, find_mistakes
from entitype.formats.sentences import Sentence

_EXAMPLES_A_KIND = 10


def describe_mistakes(gold: Sequence[Sentence], seeds: Sequence[Predicted]) -> dict[str, Any]:
    """Return each kind's mean count over the seeds, and a sample of the first seed's mistakes."""
    found = [list(find_mistakes(gold, predicted)) for predicted in seeds]
    counts = [Counter(mistake.kind for mistake in mistakes) for mistakes in found]
    described = {}
    for kind in KINDS:
        mistakes = [mistake for mistake in found[0] if mistake.kind == kind]
        some = random.Random(0).sample(mistakes, min(len(mistakes), _EXAMPLES_A_KIND))
        described[kind] = {
            "count": fmean(count[kind] for count in counts),
            "examples": [mistake.to_json() for mistake in some],
        }
    return described
