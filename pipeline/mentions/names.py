"""The names that each article's entities go by, and the search for them in its text."""

from dataclasses import dataclass
from itertools import chain, pairwise

import numpy as np
from ahocorasick_rs import AhoCorasick, Implementation, MatchKind

from entitype.common.arrays import Integers, ranges, run_starts
from entitype.common.names.spelling import looks_like_name
from entitype.pipeline.columns.hashing import grouped, is_in, numbered, string_hashes
from entitype.pipeline.columns.strings import (
    Columns,
    Flags,
    Strings,
    containing,
    holds,
    lengths,
    strings,
)
from entitype.pipeline.mentions.batch import AnnotationBatch
from entitype.pipeline.mentions.context import Context
from entitype.pipeline.mentions.runs import CapitalisedRuns
from entitype.pipeline.mentions.sources import MentionSource

LONGEST_NAME = 120
_MAX_PROPOSALS = 8
_FAR = 1 << 32


@dataclass(frozen=True)
class _NameCandidates(Columns):
    """Proposed names, each with its referent and the finder that proposed it."""

    names: Strings
    referents: Integers
    sources: Integers
    only_if_new: Flags


class EntityNames:
    """Collects names from the finders, most reliable first. `mark` labels them all in one pass."""

    def __init__(self, context: Context, batch: AnnotationBatch) -> None:
        self._context, self._batch = context, batch
        self._proposals = _NameCandidates(
            strings([]), np.zeros(0, int), np.zeros(0, int), np.zeros(0, bool)
        )

    def add(
        self,
        names: Strings,
        referents: Integers,
        source: MentionSource,
        *,
        only_if_new: bool = False,
    ) -> None:
        """Propose names. With `only_if_new`, a name that its article already has is ignored."""
        size = len(names)
        self._proposals += _NameCandidates(
            names, referents, np.full(size, source), np.full(size, only_if_new)
        )

    def mark(self, runs: CapitalisedRuns) -> None:
        batch, excluded = self._batch, self._context.word_lists.never_aliases
        proposals = self._proposals[
            holds(lambda one: _can_be_name(one, excluded), self._proposals.names)
        ]
        articles = batch.referents.articles[proposals.referents]
        proposed, distinct = numbered(grouped(string_hashes(proposals.names), articles))
        starts, ends, numbers = _search(batch, proposals.names[distinct], articles[distinct])
        whole = self._are_whole(starts, ends, runs)
        starts, ends, numbers = starts[whole], ends[whole], numbers[whole]

        titled = is_in(runs.starts[runs.titled], starts)
        places, picked = self._choose(_proposals_of(proposals, proposed, numbers), starts, titled)
        starts, ends, chosen = starts[places], ends[places], proposals[picked]
        unsure = batch.start_sentences(starts) & ~batch.referents.primary[chosen.referents]
        unsure[unsure] = ~containing(chosen.names[unsure], " ")
        kept = ~batch.occur_in_lower_case(chosen.names, batch.articles_of(starts), unsure)
        batch.mark(starts[kept], ends[kept], chosen.sources[kept], chosen.referents[kept])

    def _are_whole(self, starts: Integers, ends: Integers, runs: CapitalisedRuns) -> Flags:
        batch, word_lists = self._batch, self._context.word_lists
        whole = ~batch.taken[starts]
        for edges in (starts, ends):
            whole &= ~(runs.within(edges) | batch.words.splits_word(edges))
        if word_lists.spaced or not word_lists.last_word_types:
            return whole
        text, heads, countries = batch.text, tuple(word_lists.last_word_types), word_lists.countries

        def ends_there(start: int, end: int) -> bool:
            return not text.startswith(heads, end) and text[start : end + 1] not in countries

        return holds(ends_there, starts, ends, among=whole)

    def _choose(
        self, options: tuple[Integers, Integers, Integers], starts: Integers, titled: Flags
    ) -> tuple[Integers, Integers]:
        """Choose each match's referent: the subject, or else the entity with the nearest link."""
        places, proposals, referents = options
        known = self._batch.referents
        fits = ~titled[places] | self._context.may_be_people(known.types[referents])
        places, proposals, referents = places[fits], proposals[fits], referents[fits]
        distances = self._distances(referents, starts[places])
        order = np.lexsort((np.where(known.primary[referents], -1, distances), places))
        best = order[run_starts(places)]
        return places[best], proposals[best]

    def _distances(self, referents: Integers, starts: Integers) -> Integers:
        """Return the distance to each referent's nearest link. Earlier links beat later ones."""
        batch = self._batch
        links = np.sort(
            np.append(batch.link_referents * _FAR + batch.link_starts, [-1, _FAR << 30])
        )
        origins = referents * _FAR
        following = np.searchsorted(links, origins + starts)
        before, after = links[following - 1] - origins, links[following] - origins
        distances: Integers = np.where(before >= 0, starts - before, np.minimum(after, _FAR))
        return distances


def _search(
    batch: AnnotationBatch, names: Strings, articles: Integers
) -> tuple[Integers, Integers, Integers]:
    """Start, end and index of each leftmost, longest match of a name in its own article."""
    order = np.argsort(articles, kind="stable")
    firsts = np.searchsorted(articles[order], np.arange(len(batch.edges)))
    ordered, matches = names[order].tolist(), []
    for (first, last), (start, end) in zip(pairwise(firsts), pairwise(batch.edges), strict=True):
        # Each automaton searches one short text, so it should be quick to build.
        automaton = AhoCorasick(
            ordered[first:last],
            matchkind=MatchKind.LeftmostLongest,
            store_patterns=False,
            implementation=Implementation.NoncontiguousNFA,
        )
        matches.append(automaton.find_matches_as_indexes(batch.text[start:end]))
    owners = np.arange(len(matches)).repeat(lengths(matches))
    flat = np.fromiter(chain.from_iterable(chain.from_iterable(matches)), np.int64)
    numbers, starts, ends = flat.reshape(-1, 3).T
    origins = batch.edges[owners]
    return starts + origins, ends + origins, order[numbers + firsts[owners]]


def _proposals_of(
    proposals: _NameCandidates, proposed: Integers, found: Integers
) -> tuple[Integers, Integers, Integers]:
    """Pair each match with every proposal of its name, as (match, proposal, referent) arrays."""
    counts = ~proposals.only_if_new
    counts[numbered(proposed)[1]] = True
    standing = np.flatnonzero(counts)
    standing = standing[numbered(grouped(proposed[standing], proposals.referents[standing]))[1]]
    standing = standing[np.argsort(proposed[standing], kind="stable")]
    sizes = np.bincount(proposed[standing])
    firsts, sizes = (np.cumsum(sizes) - sizes)[found], np.minimum(sizes[found], _MAX_PROPOSALS)
    chosen = standing[ranges(firsts, sizes)]
    return np.arange(len(found)).repeat(sizes), chosen, proposals.referents[chosen]


def _can_be_name(name: str, excluded: frozenset[str]) -> bool:
    is_tidy = 1 < len(name) <= LONGEST_NAME and name == name.strip()
    return is_tidy and name not in excluded and looks_like_name(name)
