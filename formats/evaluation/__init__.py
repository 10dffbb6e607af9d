"""Scoring predicted entities against gold ones."""

from entitype.formats.evaluation.scores import Scores, score, score_surface_forms

__all__ = ["Scores", "score", "score_surface_forms"]
