"""Precision, recall and F1 over whole entities, as percentages."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence, Set
from dataclasses import dataclass, field, replace
from typing import Any

from entitype.formats.sentences import Sentence, Span

# Entities as their type and what tells them apart, such as their sentence, start and end.
_Typed = Set[tuple[str, Hashable]]
_Placed = set[tuple[str, tuple[int, int, int]]]


@dataclass(frozen=True, slots=True)
class Scores:
    """How many entities are in the gold data, were predicted, and are in both."""

    gold: int
    predicted: int
    correct: int
    by_type: dict[str, "Scores"] = field(default_factory=dict)
    ids: "Scores | None" = None

    @property
    def precision(self) -> float:
        return _percent(self.correct, self.predicted)

    @property
    def recall(self) -> float:
        return _percent(self.correct, self.gold)

    @property
    def f1(self) -> float:
        return _percent(2 * self.correct, self.gold + self.predicted)

    def to_json(self) -> dict[str, Any]:
        by_type = {name: scores.figures() for name, scores in self.by_type.items()}
        ids = {"ids": self.ids.to_json()} if self.ids else {}
        return {**self.figures(), "by_type": by_type, **ids}

    def figures(self) -> dict[str, float]:
        names = ("precision", "recall", "f1", "gold", "predicted", "correct")
        return {name: getattr(self, name) for name in names}


def score(gold: Sequence[Sentence], predicted: Sequence[Sequence[Span]]) -> Scores:
    """conlleval's measure: an entity is correct if its start, end and type all are."""
    wanted, found = _placed(gold, (s.entities for s in gold)), _placed(gold, predicted)
    return _compare(wanted, found, wanted & found)


def score_surface_forms(gold: Sequence[Sentence], predicted: Sequence[Sequence[Span]]) -> Scores:
    """WNUT 2017's measure, in which each wording of an entity counts once however often it occurs.

    A form is correct if it was found, in the right place, at least once.
    """

    def forms(entities: _Placed) -> _Typed:
        return {(kind, tuple(gold[at].tokens[start:end])) for kind, (at, start, end) in entities}

    wanted, found = _placed(gold, (s.entities for s in gold)), _placed(gold, predicted)
    return _compare(forms(wanted), forms(found), forms(wanted & found))


def with_ids(
    scores: Scores, gold: Sequence[Sentence], predicted: Sequence[Sequence[Span]]
) -> Scores:
    """Add scores for the entities with ids, if the gold has any. There the id must be right too."""
    wanted, found = (
        {
            (span.type, (at, span.start, span.end, span.id))
            for at, spans in enumerate(side)
            for span in spans
            if span.id
        }
        for side in ([sentence.entities for sentence in gold], predicted)
    )
    return replace(scores, ids=_compare(wanted, found, wanted & found)) if wanted else scores


def _placed(gold: Sequence[Sentence], entities: Iterable[Sequence[Span]]) -> _Placed:
    numbered = zip(range(len(gold)), entities, strict=True)
    return {(span.type, (at, span.start, span.end)) for at, spans in numbered for span in spans}


def _compare(gold: _Typed, predicted: _Typed, correct: _Typed) -> Scores:
    groups = (gold, predicted, correct)
    wanted, found, right = (Counter(kind for kind, _ in group) for group in groups)
    by_type = {name: Scores(wanted[name], found[name], right[name]) for name in wanted | found}
    return Scores(wanted.total(), found.total(), right.total(), dict(sorted(by_type.items())))


def _percent(part: int, whole: int) -> float:
    return 100 * part / whole if whole else 0.0
