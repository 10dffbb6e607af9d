"""Precision and recall among the entities with at least some score."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any, NamedTuple

from entitype.formats.evaluation.scores import Scores
from entitype.formats.results import ScoredSpan
from entitype.formats.sentences import Sentence

MIN_SCORES = (0.0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)


class Threshold(NamedTuple):
    """The scores at one `--min-score`. If they are calibrated, `mean_score` matches precision."""

    min_score: float
    scores: Scores
    mean_score: float | None

    def to_json(self) -> dict[str, Any]:
        return {"min_score": self.min_score, **self.scores.figures(), "mean_score": self.mean_score}


def outcomes(
    gold: Sequence[Sentence], found: Sequence[Sequence[ScoredSpan]]
) -> list[tuple[ScoredSpan, bool]]:
    """Each predicted entity, and whether it is right."""
    pairs = zip((set(sentence.entities) for sentence in gold), found, strict=True)
    return [(one, one.span in wanted) for wanted, spans in pairs for one in spans]


def by_min_score(
    gold: Sequence[Sentence],
    found: Sequence[Sequence[ScoredSpan]],
    min_scores: Sequence[float] = MIN_SCORES,
) -> list[Threshold]:
    results, wanted = outcomes(gold, found), sum(len(set(s.entities)) for s in gold)

    def at(least: float) -> Threshold:
        kept = [one.score for one, _ in results if one.score >= least]
        correct = sum(is_right for one, is_right in results if one.score >= least)
        return Threshold(least, Scores(wanted, len(kept), correct), fmean(kept) if kept else None)

    return list(map(at, min_scores))
