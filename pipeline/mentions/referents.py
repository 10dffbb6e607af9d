"""The entities that a batch of articles mentions. A referent is known by its row."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from entitype.common.arrays import Integers
from entitype.pipeline.columns.strings import Columns, Flags, Strings

NO_ENTITY = -1


@dataclass(frozen=True)
class Referents(Columns):
    """Only what the catalog holds has a title and an entity. `types` number `TypeSets`.

    Those that are `noted` are their article's one record of something, whose other names are
    looked for. The rest serve some mentions only. The subject is `primary`.
    """

    articles: Integers
    names: Strings
    types: Integers
    titles: Strings
    entities: Integers
    noted: Flags
    primary: Flags

    @classmethod
    def of(
        cls,
        types: Integers,
        *,
        articles: Integers | int = 0,
        names: Strings | str = "",
        titles: Strings | None = None,
        entities: Integers | int = NO_ENTITY,
        noted: bool = False,
    ) -> "Referents":
        columns = articles, names, types, titles, entities, noted, False
        kinds: tuple[Any, ...] = int, object, int, object, int, bool, bool
        pairs = zip(columns, kinds, strict=True)
        return cls(*(np.full(len(types), column, kind) for column, kind in pairs))
