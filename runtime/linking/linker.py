"""Choosing among a name's candidates.

A candidate's weight is its count of links, times factors for its spelling, for the mention's type,
and for the document's other entities. Its score is its share of the name's weights.
"""

import re
from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from entitype.common.arrays import Integers, find, ranges, run_starts
from entitype.common.links.format import find_link_table
from entitype.common.links.keys import link_keys, spellings_of
from entitype.common.links.table import LinkTable
from entitype.formats.results import Entity
from entitype.runtime.linking.relatedness import DocumentEntities, relatedness
from entitype.runtime.linking.surnames import Mention, full_names
from entitype.runtime.linking.types import TypeFit

OTHER_SPELLING, RELATED = 0.5, 30.0
UNSEEN = 1.0  # the weight of an entity that the table lacks
MOST_CANDIDATES = 32
LEAST_SHARE = 0.03  # of the best weight; context cannot help a candidate that has less

# By language, what is stripped from a name that is not in the table, for a second try.
_AFFIXES = {"en": re.compile(r"^the\s+|['’]?s$", re.IGNORECASE)}

Weights = NDArray[np.float64]


class _Candidates(NamedTuple):
    """Candidate entities, sorted by `owners`, which are the numbers of their mentions."""

    owners: Integers
    entities: Integers
    weights: Weights

    def best(self) -> Integers:
        """The position of each mention's best candidate. The first wins a tie."""
        most = np.maximum.reduceat(self.weights, starts := run_starts(self.owners))
        tops = np.flatnonzero(self.weights == most.repeat(np.diff(starts, append=len(self.owners))))
        return tops[run_starts(self.owners[tops])]


class Linker:
    def __init__(self, table: LinkTable) -> None:
        self._table, self._fit = table, TypeFit(table)

    @classmethod
    def load(cls, corpus: str | Path) -> Self:
        return cls(LinkTable.open(find_link_table(corpus)))

    @property
    def wiki(self) -> str | None:
        """The base URL of titles, if the wiki is known."""
        return self._table.host and f"https://{self._table.host}/wiki/"

    def link_parts(self, parts: Iterable[tuple[Sequence[Entity], int | None]]) -> None:
        """As `link`, for parts of documents.

        Adjacent parts with the same number are one document.
        """
        documents: list[list[Entity]] = []
        before = None
        for entities, number in parts:
            if number is None or number != before:
                documents.append([])
            documents[-1] += entities
            before = number
        self.link(documents)

    def link(self, documents: Sequence[Sequence[Entity]]) -> None:
        """Set each entity's `title`, `link_score` and `wikidata_id`. Its type may be empty."""
        mentions = [entity for document in documents for entity in document]
        if not mentions:
            return
        sizes = list(map(len, documents))
        names, found = self._candidates(mentions)
        found = self._in_context(found, np.arange(len(sizes)).repeat(sizes), names)

        best, arrays = found.best(), self._table.arrays
        owners, entities = found.owners[best], found.entities[best]
        scores = found.weights[best] / (np.bincount(found.owners, found.weights)[owners] + UNSEEN)
        links: list[tuple[str | None, float, str | None]] = [(None, 0.0, None)] * len(mentions)
        ids = (f"Q{one}" if one else None for one in arrays["wikidata_ids"][entities].tolist())
        chosen = zip(self._table.titles(entities), scores.tolist(), ids, strict=True)
        for owner, own in zip(owners.tolist(), chosen, strict=True):
            links[owner] = own

        linked = np.zeros(len(mentions), np.uint8)
        linked[owners] = arrays["families"][entities]
        sorts = [
            Mention(entity.text, self._fit.meaning(entity.type).families, families)
            for entity, families in zip(mentions, linked.tolist(), strict=True)
        ]
        for start, end in pairwise([0, *accumulate(sizes)]):
            for surname, full in full_names(sorts[start:end]) if end - start > 1 else ():
                links[start + surname] = links[start + full]
        for entity, link in zip(mentions, links, strict=True):
            entity.title, entity.link_score, entity.wikidata_id = link

    def _candidates(self, mentions: Sequence[Entity]) -> tuple[Integers, _Candidates]:
        """Each mention's name in the table, and those of its candidates that suit its type."""
        table, texts = self._table, [entity.text for entity in mentions]
        names, is_known = find(table.arrays["keys"], link_keys(texts))
        if affixes := _AFFIXES.get(table.language):
            for place in (unknown := np.flatnonzero(~is_known)).tolist():
                texts[place] = affixes.sub("", texts[place])
            shorter = link_keys(texts[place] for place in unknown.tolist())
            names[unknown], is_known[unknown] = find(table.arrays["keys"], shorter)

        starts, sizes = table.bounds("candidates", names[is_known])
        places = ranges(starts, sizes := np.minimum(sizes, MOST_CANDIDATES))
        owners, entities = (
            np.flatnonzero(is_known).repeat(sizes),
            table.arrays["candidates"][places],
        )
        is_same = table.arrays["spellings"][places] == spellings_of(texts)[owners]
        weights = table.priors(places) * np.where(is_same, 1, OTHER_SPELLING)
        firsts = run_starts(owners, entities)
        owners, entities = owners[firsts], entities[firsts].astype(np.int64)

        types: dict[str, int] = {}
        kinds = np.array([types.setdefault(entity.type, len(types)) for entity in mentions])
        factors = self._fit.factors(list(types), kinds[owners], entities)
        weights, fits = np.add.reduceat(weights, firsts) * factors, factors > 0
        return names, _Candidates(owners[fits], entities[fits], weights[fits])

    def _in_context(self, found: _Candidates, documents: Integers, names: Integers) -> _Candidates:
        """Raise the weights of candidates that are related to their document's other entities.

        Those are the best candidate of each other name, at its first mention.
        """
        best, least = found.best(), np.zeros(len(names))
        least[found.owners[best]] = LEAST_SHARE * found.weights[best]
        pairs = documents << 32 | names
        distinct, firsts = np.unique(pairs[found.owners[best]], return_index=True)
        names, best = np.searchsorted(distinct, pairs), best[firsts]
        others = np.bincount(distinct >> 32, minlength=documents[-1] + 1)[documents] - 1

        rivals = np.flatnonzero(found.weights >= least[found.owners])
        owners = found.owners[rivals]
        rivals = rivals[(np.bincount(owners)[owners] > 1) & (others[owners] > 0)]
        if not len(rivals):
            return found
        asking, context = (
            DocumentEntities(
                found.entities[one], documents[found.owners[one]], names[found.owners[one]]
            )
            for one in (rivals, best)
        )
        cosines, weights = relatedness(self._table, asking, context), found.weights.copy()
        weights[rivals] *= 1 + RELATED * cosines / np.sqrt(others[found.owners[rivals]])
        return found._replace(weights=weights)
