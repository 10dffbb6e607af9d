"""Facts about titles: the rows that each task writes, and that are merged into the catalog."""

from collections.abc import Sequence
from enum import IntEnum

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from entitype.common.names.spelling import BRACKETS, split_qualifier
from entitype.pipeline.catalog.format import key_of, keys_of

MAX_NAME_LENGTH = 100
MOST_OPEN_LABELS = 8
SEPARATOR = "\t"


class Role(IntEnum):
    """What a row says about the title whose key it has."""

    TITLE = 0  # it is spelled `text`; `other` is its key without a "(qualifier)"
    ARTICLE = 1  # it is an article, which links to `targets`
    DISAMBIGUATION = 2  # it is a disambiguation page
    REDIRECT = 3  # it is spelled `text`, and redirects to the key `other`
    ANCHOR = 4  # `number` links to it show `text`, whose key is `other`
    TYPES = 5  # it has the types `text`, by the source whose rank is `number`
    OPEN_LABELS = 6  # it has the open labels `text`, by the source whose rank is `number`
    LOWER_CASE = 7  # a type table spells it `text`, in lower case


FACTS = pa.schema(
    [
        ("role", pa.uint8()),
        ("key", pa.uint64()),
        ("text", pa.large_string()),
        ("other", pa.uint64()),
        ("number", pa.int64()),
        ("targets", pa.list_(pa.uint64())),
    ]
)

FACTS_PER_BATCH = 50_000
# Ranks of type sources; the lowest wins. Tables and Wikidata count up from 0.
OWN_ARTICLE_RANK = 1 << 16
THROUGH_REDIRECT = 1 << 17


class Facts:
    """Buffers redirects, types and open labels until `take` returns them as a table."""

    def __init__(self) -> None:
        self._rows: list[tuple[int, int, str, int, int, None]] = []
        self._keys: dict[str, int] = {}

    def __len__(self) -> int:
        return len(self._rows)

    def add_redirect(self, title: str, target: str) -> None:
        self._rows.append((Role.REDIRECT, self._title(title), title, self._title(target), 0, None))

    def add_types(self, title: str, types: Sequence[str], rank: int) -> None:
        self._add_list(Role.TYPES, title, types, rank)

    def add_open_labels(self, title: str, labels: Sequence[str], rank: int) -> None:
        self._add_list(Role.OPEN_LABELS, title, labels, rank)

    def add_lower_case(self, title: str, spelled: str) -> None:
        self._rows.append((Role.LOWER_CASE, self._title(title), spelled, 0, 0, None))

    def take(self) -> pa.Table:
        rows, self._rows, self._keys = self._rows, [], {}
        if not rows:
            return FACTS.empty_table()
        return pa.table(list(map(list, zip(*rows, strict=True))), schema=FACTS)

    def _add_list(self, role: Role, title: str, items: Sequence[str], rank: int) -> None:
        if items:
            self._rows.append((role, self._title(title), SEPARATOR.join(items), 0, rank, None))

    def _title(self, title: str) -> int:
        if (key := self._keys.get(title)) is None:
            key = self._keys[title] = key_of(title)
            self._rows.append((Role.TITLE, key, title, _unqualified(title) or key, 0, None))
        return key


def type_facts(titles: Sequence[str], types: Sequence[Sequence[str]], rank: int) -> pa.Table:
    """Return the facts that `Facts.add_types` would give for each title, but vectorised."""
    texts = pa.array([*titles, *map(SEPARATOR.join, types)], pa.large_string())
    keys = keys_of(texts[: (size := len(titles))])
    columns = [
        np.repeat(np.array([Role.TITLE, Role.TYPES], np.uint8), size),
        np.tile(keys, 2),
        texts,
        np.pad(bare_keys(texts[:size], keys), (0, size)),
        np.repeat([0, rank], size),
        pa.nulls(2 * size, FACTS.field("targets").type),
    ]
    return pa.table(columns, schema=FACTS)


def bare_keys(titles: pa.Array, keys: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """The keys of the titles without a "(qualifier)"."""
    bare = keys.copy()
    qualified = pc.indices_nonzero(pc.or_(*(pc.ends_with(titles, end) for end in BRACKETS)))
    found = np.fromiter(map(_unqualified, titles.take(qualified).to_pylist()), np.uint64)
    bare[qualified.to_numpy()[found > 0]] = found[found > 0]
    return bare


def _unqualified(title: str) -> int:
    """The key of a title without its "(qualifier)", or 0 if it has none."""
    name = split_qualifier(title)[0]
    return key_of(name) if name != title else 0
