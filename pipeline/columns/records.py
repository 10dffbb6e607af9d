"""Many articles, and their mentions, as columns. Offsets count characters of `Articles.text`."""

from dataclasses import dataclass
from itertools import pairwise

import pyarrow as pa

from entitype.common.arrays import Integers
from entitype.pipeline.columns.strings import Columns, Strings


@dataclass(frozen=True)
class LinkColumns(Columns):
    """`targets` are in UTF-8, as which they are hashed."""

    starts: Integers
    ends: Integers
    targets: Strings


@dataclass(frozen=True)
class Articles:
    """`text` is every paragraph with a line break after it.

    `paragraph_starts`, and `first_paragraphs` by article, end with where one more would be.
    `bold` is (spans, 2), of those first paragraphs that come before any heading.
    """

    titles: Strings
    text: str
    paragraph_starts: Integers
    first_paragraphs: Integers
    links: LinkColumns
    bold: Integers

    def paragraphs(self) -> list[str]:
        return [self.text[a : b - 1] for a, b in pairwise(self.paragraph_starts.tolist())]


@dataclass(frozen=True)
class MentionColumns:
    """In order, and never overlapping. `details` has the other fields of a shard's mentions.

    A name whose `type` is null was seen, but could not be typed. `open` has the fields
    of a shard's open mentions. Each of those is a mention here, or overlaps none.
    """

    starts: Integers
    ends: Integers
    details: pa.StructArray
    open: "MentionColumns | None" = None
