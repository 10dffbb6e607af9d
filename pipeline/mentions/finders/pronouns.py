"""Pronouns that refer to the article's subject: those of its gender, while it is the topic."""

import numpy as np

from entitype.common.arrays import Integers
from entitype.pipeline.columns.strings import Flags, holds
from entitype.pipeline.mentions.batch import AnnotationBatch
from entitype.pipeline.mentions.context import Context
from entitype.pipeline.mentions.patterns import with_capitals
from entitype.pipeline.mentions.scanner import Scanner, edges_of_matches
from entitype.pipeline.mentions.sources import MentionSource
from entitype.pipeline.mentions.type_sets import UNTYPED
from entitype.pipeline.mentions.word_lists import WordLists
from entitype.pipeline.types.families import PERSON, PLACE

_OPENING = 1500
_REACH = 400
_PREAMBLE = 45  # as in "At the census of 2010, its ..."
_ARTICLE = 6
_VEHICLES = "product"  # a ship is "she"


class PronounFinder:
    def __init__(self, word_lists: WordLists) -> None:
        pronouns = word_lists.pronouns
        self._male, self._female, self._thing, self._group = (
            Scanner.of_words(with_capitals(words), unless=pronouns.empty)
            for words in (pronouns.male, pronouns.female, pronouns.thing, pronouns.group)
        )

    def mark(self, context: Context, batch: AnnotationBatch) -> None:
        """Label the pronouns. A subject's gender follows the pronouns at its article's start."""
        known = batch.referents
        subjects = known[known.primary & (known.types != UNTYPED)]
        articles, types = subjects.articles, subjects.types
        male, female, thing, group = (
            _count_in_openings(batch, articles, scanner)
            for scanner in (self._male, self._female, self._thing, self._group)
        )
        people = context.types.are(types, PERSON)
        people |= context.may_be_people(types) & (male + female > thing)
        ships = ~people & context.types.are(types, _VEHICLES) & (female > male + thing)
        women, things = ships | (people & (female > male)), ~people & ~ships
        groups = ~context.types.are(types, PLACE, _VEHICLES) & (group > thing + male + female)

        _mark_people(context, batch, articles[people & ~women], self._male)
        _mark_people(context, batch, articles[women], self._female)
        _mark_things(batch, articles[things], self._thing)
        _mark_things(batch, articles[things & groups], self._group)


def _count_in_openings(batch: AnnotationBatch, articles: Integers, scanner: Scanner) -> Integers:
    origins = batch.origins[articles]
    limits = np.minimum(origins + _OPENING, batch.limits[articles])
    starts, _ = edges_of_matches(scanner.matches(batch, origins, limits))
    return np.bincount(batch.articles_of(starts), minlength=len(batch.origins))[articles]


def _mark_people(
    context: Context, batch: AnnotationBatch, articles: Integers, scanner: Scanner
) -> None:
    """Label each pronoun, unless the last person named in its sentence is someone else."""
    starts, ends = _find(batch, articles, scanner)
    known = batch.referents
    is_person = known.primary | context.types.are(known.types, PERSON)
    people = batch.marks[is_person[batch.marks.referents]]
    people = people[np.argsort(people.starts)]
    last = np.searchsorted(people.starts, starts)
    named_until = np.append(0, people.ends)[last]
    is_other = np.append(False, ~known.primary[people.referents])[last]
    near = is_other & (starts - named_until < _REACH)
    taken = holds(
        lambda end, start: batch.sentence_end(end) >= start, named_until, starts, among=near
    )
    _mark(batch, starts[~taken], ends[~taken])


def _mark_things(batch: AnnotationBatch, articles: Integers, scanner: Scanner) -> None:
    """Label pronouns such as `it`, which can mean anything, only while the subject is the topic.

    The subject is the topic of a sentence that it opens, and of the next if the pronoun opens that.
    """
    starts, ends = _find(batch, articles, scanner)
    own = np.sort(batch.marks.starts[batch.referents.primary[batch.marks.referents]])
    own = np.append(0, own[_open_clause(batch, own)])
    latest = own[np.searchsorted(own, starts) - 1]
    latest = np.maximum(latest, batch.openings[batch.articles_of(starts)])

    topic, kept = 0, []
    columns = starts.tolist(), latest.tolist(), _open_clause(batch, starts).tolist()
    for at, (start, named, opens_clause) in enumerate(zip(*columns, strict=True)):
        topic = max(topic, named)
        if start - topic > _REACH:
            continue
        topic_end = batch.sentence_end(topic)
        if start > topic_end:
            if start - topic_end > _PREAMBLE or batch.sentence_end(topic_end + 2) < start:
                continue
            if not opens_clause and start - topic_end > _PREAMBLE // 3:
                continue
            topic = start
        kept.append(at)
    _mark(batch, starts[kept], ends[kept])


def _find(
    batch: AnnotationBatch, articles: Integers, scanner: Scanner
) -> tuple[Integers, Integers]:
    return edges_of_matches(scanner.matches(batch, batch.origins[articles], batch.limits[articles]))


def _mark(batch: AnnotationBatch, starts: Integers, ends: Integers) -> None:
    batch.mark(starts, ends, MentionSource.PRONOUN, batch.subjects[batch.articles_of(starts)])


def _open_clause(batch: AnnotationBatch, starts: Integers) -> Flags:
    """Whether mentions open their sentence or main clause, with at most an article before them."""
    before = np.maximum(starts[:, None] - 1 - np.arange(_ARTICLE), 0)
    return np.asarray(batch.has_at(before.ravel(), ".,\n。，").reshape(before.shape).any(axis=1))
