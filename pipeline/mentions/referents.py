"""The entities that a batch of articles mentions. A referent's id is its row."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from entitype.common.arrays import Integers
from entitype.pipeline.columns.strings import Columns, Flags, Strings

NO_ENTITY = -1


@dataclass(frozen=True)
class Referents(Columns):
    """The referents of a batch, as columns.

    `types` index `TypeSets.sets`, and only a referent from the catalog has a title and an entity. A
    `tracked` referent is its article's one record of an entity, whose other names are searched for.
    The others only give a type to some mentions. An article's subject is `primary`.
    """

    articles: Integers
    names: Strings
    types: Integers
    titles: Strings
    entities: Integers
    tracked: Flags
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
        tracked: bool = False,
    ) -> "Referents":
        columns = articles, names, types, titles, entities, tracked, False
        kinds: tuple[Any, ...] = int, object, int, object, int, bool, bool
        pairs = zip(columns, kinds, strict=True)
        return cls(*(np.full(len(types), column, kind) for column, kind in pairs))
