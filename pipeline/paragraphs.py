"""An article's paragraphs as columns, which spares the job an object for each link."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from entitype.pipeline.records import Link, Paragraph

# A row holds a paragraph's number, and a start and an end in that paragraph.
SpanRows = NDArray[np.int32]


@dataclass(frozen=True, eq=False)
class Paragraphs(Sequence[Paragraph]):
    """A sequence of `Paragraph`s that builds those objects only when one is asked for."""

    texts: list[str]
    sections: list[str]
    links: SpanRows
    targets: list[str]
    bold: SpanRows

    @classmethod
    def of(cls, records: Sequence[Paragraph]) -> "Paragraphs":
        if isinstance(records, Paragraphs):
            return records
        return cls(
            [one.text for one in records],
            [one.section for one in records],
            _spans([(n, *link[:2]) for n, one in enumerate(records) for link in one.links]),
            [link.target for one in records for link in one.links],
            _spans([(n, *span) for n, one in enumerate(records) for span in one.bold]),
        )

    def only(self, kept: list[bool]) -> "Paragraphs":
        if all(kept):
            return self
        flags = np.array(kept)
        numbers = flags.cumsum() - 1
        has_link = flags[self.links[:, 0]]
        links, bold = self.links[has_link], self.bold[flags[self.bold[:, 0]]]
        links[:, 0], bold[:, 0] = numbers[links[:, 0]], numbers[bold[:, 0]]
        texts, sections = list(compress(self.texts, kept)), list(compress(self.sections, kept))
        targets = list(compress(self.targets, has_link.tolist()))
        return Paragraphs(texts, sections, links, targets, bold)

    def anchors(self) -> list[str]:
        """Return the text of each link."""
        texts, spans = self.texts, zip(*self.links.T.tolist(), strict=True)
        return [texts[number][start:end] for number, start, end in spans]

    def __len__(self) -> int:
        return len(self.texts)

    def __iter__(self) -> Iterator[Paragraph]:
        return iter(self._records)

    def __getitem__(self, place: int | slice) -> Any:
        return self._records[place]

    @cached_property
    def _records(self) -> list[Paragraph]:
        records = list(map(Paragraph, self.texts, self.sections))
        for (number, start, end), target in zip(self.links.tolist(), self.targets, strict=True):
            records[number].links.append(Link(start, end, target))
        for number, start, end in self.bold.tolist():
            records[number].bold.append((start, end))
        return records


def _spans(rows: list[tuple[int, ...]]) -> SpanRows:
    return np.array(rows, np.int32).reshape(-1, 3)
