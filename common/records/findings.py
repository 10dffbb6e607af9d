"""Warnings about a file's content: a count of each kind, and the places of the first cases."""

from collections import Counter
from typing import NamedTuple

from entitype.common.progress import warn

_KEPT = 1000


class Finding(NamedTuple):
    place: str
    detail: str


class Findings:
    """Findings by kind. A kind is a plural phrase, such as "words without a tag"."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.examples: dict[str, list[Finding]] = {}

    def add(self, kind: str, place: str, detail: str) -> None:
        self.counts[kind] += 1
        if self.counts[kind] <= _KEPT:
            self.examples.setdefault(kind, []).append(Finding(place, detail))

    def extend(self, other: "Findings") -> None:
        self.counts.update(other.counts)
        for kind, examples in other.examples.items():
            self.examples[kind] = [*self.examples.get(kind, []), *examples][:_KEPT]

    def warn(self) -> None:
        """Print one line for each kind."""
        for kind, count in self.counts.items():
            place, detail = self.examples[kind][0]
            more = f" It is the first of {count:,} {kind}." if count > 1 else ""
            warn(f"{place}: {detail}{more}")
