"""A tagger's errors, each a group of gold and predicted entities that overlap but differ."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any, NamedTuple

from entitype.formats.sentences import Sentence, Span

KINDS = ("missed", "spurious", "wrong type", "wrong boundary")


class Confusion(NamedTuple):
    """A kind of mistake, and the gold and predicted types in it. Either side may be empty."""

    kind: str
    gold: str
    predicted: str


class Mistake(NamedTuple):
    sentence: Sentence
    gold: list[Span]
    predicted: list[Span]

    @property
    def kind(self) -> str:
        if not self.predicted:
            return "missed"
        if not self.gold:
            return "spurious"
        same_words = [span[:2] for span in self.gold] == [span[:2] for span in self.predicted]
        return "wrong type" if same_words else "wrong boundary"

    @property
    def confusion(self) -> Confusion:
        sides = (sorted({span.type for span in side}) for side in (self.gold, self.predicted))
        return Confusion(self.kind, *map(" + ".join, sides))

    def to_json(self) -> dict[str, Any]:
        return {
            "place": PurePath(self.sentence.place).name,
            "tokens": self.sentence.tokens,
            "gold": [span._asdict() for span in self.gold],
            "predicted": [span._asdict() for span in self.predicted],
        }


def find_mistakes(
    gold: Sequence[Sentence], predicted: Sequence[Sequence[Span]]
) -> Iterator[Mistake]:
    for sentence, spans in zip(gold, predicted, strict=True):
        groups: list[Mistake] = []
        reach, found = 0, set(spans)
        for span in sorted(found.symmetric_difference(sentence.entities)):
            if span.start >= reach:
                groups.append(Mistake(sentence, [], []))
            (groups[-1].predicted if span in found else groups[-1].gold).append(span)
            reach = max(reach, span.end)
        yield from groups


@dataclass(frozen=True)
class Errors:
    """All mistakes by their confusion, the commonest first, and each in the order of the file."""

    groups: dict[Confusion, list[Mistake]]

    @classmethod
    def of(cls, gold: Sequence[Sentence], predicted: Sequence[Sequence[Span]]) -> "Errors":
        groups = defaultdict(list)
        for mistake in find_mistakes(gold, predicted):
            groups[mistake.confusion].append(mistake)
        return cls(dict(sorted(groups.items(), key=lambda group: (-len(group[1]), group[0]))))

    @property
    def kinds(self) -> Counter[str]:
        return Counter(mistake.kind for group in self.groups.values() for mistake in group)

    def to_json(self) -> list[dict[str, Any]]:
        return [
            {**confusion._asdict(), "count": len(group), "mistakes": [m.to_json() for m in group]}
            for confusion, group in self.groups.items()
        ]
