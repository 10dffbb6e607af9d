"""The type tables' names in a plain document, where they do what links do in a wiki."""

import re
from collections.abc import Sequence

import numpy as np

from entitype.common.arrays import Integers
from entitype.common.names.spelling import is_common_noun
from entitype.pipeline.columns.strings import Flags, containing, holds, numbers, slices, strings
from entitype.pipeline.mentions.context import Context
from entitype.pipeline.mentions.finders.dates import Dates
from entitype.pipeline.mentions.listing import Listed
from entitype.pipeline.mentions.runs import Runs
from entitype.pipeline.mentions.sheet import Sheet, Spans
from entitype.pipeline.mentions.sources import Source

_CONNECTOR = re.compile(r"(?: [a-z&]+){1,2} ")


def mark_listed(
    context: Context, sheet: Sheet, runs: Runs, listed: Sequence[Listed], dates: Dates
) -> None:
    starts, ends, entities = np.array([(start, end, one.id) for start, end, one in listed]).T
    places = sheet.places_of(starts)
    found = sheet.spans(places, places + ends - starts)
    wanted = holds(lambda text: len(text) > 1 and any(map(str.isalpha, text)), found.texts)
    titles = strings(one.entity.title for one in listed)
    names = np.flatnonzero(wanted & ~holds(is_common_noun, titles, among=wanted))
    wanted[names] = ~(
        holds(dates.is_date, found.texts[names])
        | _are_ordinary(context, sheet, found[names])
        | _are_parts(sheet, runs, found[names], _joints(sheet, runs, found))
    )
    found, entities = found[wanted], entities[wanted]

    # A name that starts inside one that was labelled before it is no sign of its entity.
    counts, taken = np.zeros(len(found), bool), bytearray(sheet.taken)
    for at, (start, end) in enumerate(zip(found.starts.tolist(), found.ends.tolist(), strict=True)):
        counts[at] = not taken[start]
        if taken.find(1, start, end) < 0:
            taken[start:end] = b"\1" * (end - start)
    found = found[counts]
    referents = context.referents(sheet, found.articles, entities[counts])
    sheet.note_links(referents, found.starts)
    sheet.mark(found.starts, found.ends, Source.LISTED, referents)


def _joints(sheet: Sheet, runs: Runs, found: Spans) -> Integers:
    """`Ada Berg of Acme` is one run of capitals, but two names if both are listed."""
    starts = set(found.starts.tolist())
    gaps = (_CONNECTOR.match(sheet.text, end) for end in found.ends[runs.within(found.ends)])
    return np.array([at for gap in gaps if gap and gap.end() in starts for at in gap.span()], int)


def _are_ordinary(context: Context, sheet: Sheet, names: Spans) -> Flags:
    """Every common word is also some album's title."""
    never = context.word_lists.never_names
    barred = holds(lambda text: not text.isupper() and text.capitalize() in never, names.texts)
    may_owe_capital = sheet.open_sentences(names.starts) & (not context.settings.common_nouns)
    return barred | sheet.in_lower_case(names.texts, names.articles, may_owe_capital)


def _are_parts(sheet: Sheet, runs: Runs, names: Spans, joints: Integers) -> Flags:
    late, early = (runs.within(at) & ~np.isin(at, joints) for at in (names.starts, names.ends))
    late[late] = ~_are_second(sheet, names[late])
    return late | early


def _are_second(sheet: Sheet, names: Spans) -> Flags:
    """Whether its run only begins earlier with a sentence's first word: `Yesterday Ada Berg`."""
    firsts = numbers(lambda start: sheet.text.rfind(" ", 0, start - 1) + 1, names.starts)
    second = sheet.has_at(names.starts - 1, " ") & sheet.open_sentences(firsts)
    words = slices(sheet.text, firsts, names.starts - 1)
    likely = containing(names.texts, " ") | sheet.in_lower_case(words, names.articles, second)
    return second & likely
