"""Parsed articles on disk, so that wikitext is parsed once however often labels change."""

import numpy as np
import pyarrow as pa

from entitype.common.arrow_lists import edges_of, shifted
from entitype.pipeline.catalog.format import key_of
from entitype.pipeline.columns.records import Articles, LinkColumns
from entitype.pipeline.columns.strings import lengths, strings
from entitype.pipeline.paragraphs import Paragraphs
from entitype.pipeline.records import Article

_INTEGERS = pa.list_(pa.int32())

# What labelling needs. Offsets count characters of `text`, in which a line break ends each
# paragraph, and each span of `links` and `bold` is two numbers.
ARTICLES = pa.schema(
    [
        ("key", pa.uint64()),
        ("title", pa.string()),
        ("text", pa.string()),
        ("paragraph_sizes", _INTEGERS),
        ("links", _INTEGERS),
        ("targets", pa.list_(pa.binary())),
        ("bold", _INTEGERS),
    ]
)
_BYTES_A_LINK = 30


class ArticleBatch:
    """Buffers parsed articles until `take` returns them as a table."""

    def __init__(self) -> None:
        self._rows: list[tuple[object, ...]] = []
        self.size = 0

    def add(self, article: Article) -> None:
        """Add an article. It is encoded now, so that an encoding error loses only this page."""
        found, title = Paragraphs.of(article.paragraphs), article.title
        sizes = lengths(found.texts).astype(np.int32) + 1
        origins = sizes.cumsum(dtype=np.int32) - sizes
        links = (found.links[:, 1:] + origins[found.links[:, :1]]).ravel()
        in_opening = (found.bold[:, 0] == 0) & (found.sections[:1] == [""])
        bold = found.bold[in_opening, 1:].ravel()
        text, targets = "\n".join([*found.texts, ""]).encode(), list(map(str.encode, found.targets))
        self._rows.append((key_of(title), title.encode(), text, sizes, links, targets, bold))
        self.size += len(text) + _BYTES_A_LINK * (len(targets) + 1)

    def take(self) -> pa.Table:
        columns = list(zip(*self._rows, strict=True)) or [()] * len(ARTICLES)
        self._rows, self.size = [], 0
        return pa.table(columns, schema=ARTICLES)


def unpack(stored: pa.Table) -> Articles:
    sizes, links, targets, bold = (
        stored[name].combine_chunks() for name in ("paragraph_sizes", "links", "targets", "bold")
    )
    starts = np.append(0, np.cumsum(sizes.flatten().to_numpy(), dtype=np.int64))
    origins = starts[firsts := edges_of(sizes)]
    edges = shifted(links, origins)
    return Articles(
        titles=strings(stored["title"].to_pylist()),
        text="".join(stored["text"].to_pylist()),
        paragraph_starts=starts,
        first_paragraphs=firsts,
        links=LinkColumns(
            edges[::2], edges[1::2], targets.flatten().to_numpy(zero_copy_only=False)
        ),
        bold=shifted(bold, origins).reshape(-1, 2),
    )
