"""The facts that articles and their links give, computed in batches."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from entitype.pipeline.catalog.facts import FACTS, Role, bare_keys
from entitype.pipeline.catalog.format import keys_of
from entitype.pipeline.paragraphs import Paragraphs
from entitype.pipeline.records import Article


class LinkFacts:
    """Buffers articles until `take` returns their facts as a table."""

    def __init__(self) -> None:
        self._start()

    def _start(self) -> None:
        self._titles: list[str] = []
        self._disambiguation: list[bool] = []
        self._link_edges = [0]
        self._targets: list[str] = []
        self._anchors: list[str] = []

    def __len__(self) -> int:
        return len(self._titles) + len(self._targets)

    def add(self, article: Article) -> None:
        paragraphs = Paragraphs.of(article.paragraphs)
        self._targets += paragraphs.targets
        self._anchors += paragraphs.anchors()
        self._titles.append(article.title)
        self._disambiguation.append(article.disambiguation)
        self._link_edges.append(len(self._targets))

    def take(self) -> pa.Table:
        """Return the facts and empty the buffer.

        Most anchors are also titles, so all texts share one dictionary and are hashed once.
        """
        encoded = pa.array(self._titles + self._targets + self._anchors, pa.large_string())
        encoded = encoded.dictionary_encode()
        texts, numbers = encoded.dictionary, encoded.indices.to_numpy().astype(np.int64)
        keys = keys_of(texts)
        linked = len(self)
        titles, targets, anchors = np.split(numbers, [len(self._titles), linked])
        named = numbers[:linked].max(initial=-1) + 1  # numbers are given in order of appearance
        pairs, counts = np.unique(targets << 32 | anchors, return_counts=True)
        targets_of = pa.ListArray.from_arrays(self._link_edges, keys[targets])
        shown = pairs & 0xFFFFFFFF
        bare = bare_keys(texts[:named], keys[:named])
        parts = [
            _rows(Role.TITLE, keys[:named], text=texts[:named], other=bare),
            _rows(Role.DISAMBIGUATION, keys[titles[self._disambiguation]]),
            _rows(Role.ARTICLE, keys[titles], targets=targets_of),
            _rows(
                Role.ANCHOR,
                keys[pairs >> 32],
                text=texts.take(shown),
                other=keys[shown],
                number=counts,
            ),
        ]
        self._start()
        return pa.concat_tables(parts)


def _rows(role: Role, keys: NDArray[np.uint64], **given: Any) -> pa.Table:
    values = {"role": role, "text": "", "other": 0, "number": 0, "targets": None}
    columns = {
        name: pa.repeat(pa.scalar(value, FACTS.field(name).type), len(keys))
        for name, value in values.items()
    }
    return pa.table(columns | given | {"key": keys}, schema=FACTS)
