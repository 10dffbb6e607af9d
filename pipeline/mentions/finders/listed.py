"""Labels the type tables' names in plain documents, where they take the place of links."""

import re
from collections.abc import Sequence

import numpy as np

from entitype.common.arrays import Integers
from entitype.common.names.spelling import is_common_noun
from entitype.pipeline.columns.strings import Flags, containing, holds, numbers, slices, strings
from entitype.pipeline.mentions.batch import AnnotationBatch, Spans
from entitype.pipeline.mentions.context import Context
from entitype.pipeline.mentions.finders.dates import DateFinder
from entitype.pipeline.mentions.gazetteer import GazetteerMatch
from entitype.pipeline.mentions.runs import CapitalisedRuns
from entitype.pipeline.mentions.sources import MentionSource

_CONNECTOR = re.compile(r"(?: [a-z&]+){1,2} ")


def mark_listed(
    context: Context,
    batch: AnnotationBatch,
    runs: CapitalisedRuns,
    listed: Sequence[GazetteerMatch],
    dates: DateFinder,
) -> None:
    starts, ends, entities = np.array([(start, end, one.id) for start, end, one in listed]).T
    places = batch.from_article_offsets(starts)
    found = batch.spans(places, places + ends - starts)
    wanted = holds(lambda text: len(text) > 1 and any(map(str.isalpha, text)), found.texts)
    titles = strings(one.entity.title for one in listed)
    names = np.flatnonzero(wanted & ~holds(is_common_noun, titles, among=wanted))
    wanted[names] = ~(
        holds(dates.is_date, found.texts[names])
        | _are_ordinary(context, batch, found[names])
        | _are_parts(batch, runs, found[names], _boundaries(batch, runs, found))
    )
    found, entities = found[wanted], entities[wanted]

    # A name that starts inside an earlier mention is no evidence that its entity is meant.
    counts, taken = np.zeros(len(found), bool), bytearray(batch.taken)
    for at, (start, end) in enumerate(zip(found.starts.tolist(), found.ends.tolist(), strict=True)):
        counts[at] = not taken[start]
        if taken.find(1, start, end) < 0:
            taken[start:end] = b"\1" * (end - start)
    found = found[counts]
    referents = context.referents(batch, found.articles, entities[counts])
    batch.record_links(referents, found.starts)
    batch.mark(found.starts, found.ends, MentionSource.LISTED, referents)


def _boundaries(batch: AnnotationBatch, runs: CapitalisedRuns, found: Spans) -> Integers:
    """Return the offsets at which a run divides into two listed names: `Ada Berg of Acme`."""
    starts = set(found.starts.tolist())
    gaps = (_CONNECTOR.match(batch.text, end) for end in found.ends[runs.within(found.ends)])
    return np.array([at for gap in gaps if gap and gap.end() in starts for at in gap.span()], int)


def _are_ordinary(context: Context, batch: AnnotationBatch, names: Spans) -> Flags:
    """Whether each name is an ordinary word here. Every common word is also some album's title."""
    never = context.word_lists.never_names
    barred = holds(lambda text: not text.isupper() and text.capitalize() in never, names.texts)
    may_owe_capital = batch.start_sentences(names.starts) & (not context.settings.common_nouns)
    return barred | batch.occur_in_lower_case(names.texts, names.articles, may_owe_capital)


def _are_parts(
    batch: AnnotationBatch, runs: CapitalisedRuns, names: Spans, boundaries: Integers
) -> Flags:
    """Whether each name is only part of a longer run of capitalised words."""
    late, early = (runs.within(at) & ~np.isin(at, boundaries) for at in (names.starts, names.ends))
    late[late] = ~_are_second(batch, names[late])
    return late | early


def _are_second(batch: AnnotationBatch, names: Spans) -> Flags:
    """Whether only a sentence's first word precedes each name in its run: `Yesterday Ada Berg`."""
    firsts = numbers(lambda start: batch.text.rfind(" ", 0, start - 1) + 1, names.starts)
    second = batch.has_at(names.starts - 1, " ") & batch.start_sentences(firsts)
    words = slices(batch.text, firsts, names.starts - 1)
    likely = containing(names.texts, " ") | batch.occur_in_lower_case(words, names.articles, second)
    return second & likely
