"""The type tables' names in a plain document, where they do what links do in a wiki."""

import re
from collections.abc import Sequence

from entitype.pipeline.mentions.context import Context
from entitype.pipeline.mentions.finders.dates import Dates
from entitype.pipeline.mentions.listing import Listed, is_common_noun
from entitype.pipeline.mentions.runs import Runs
from entitype.pipeline.mentions.sheet import Sheet

_CONNECTOR = re.compile(r"(?: [a-z&]+){1,2} ")


def mark_listed(
    context: Context, sheet: Sheet, runs: Runs, listed: Sequence[Listed], dates: Dates
) -> None:
    spans = [(sheet.starts[at] + start, sheet.starts[at] + end) for at, start, end, _ in listed]
    # `Ada Berg of Acme` is one run of capitals, but two names if both are listed.
    starts = {start for start, _ in spans}
    gaps = (_CONNECTOR.match(sheet.text, end) for _, end in spans if runs.within[end])
    joints = {edge for gap in gaps if gap and gap.end() in starts for edge in gap.span()}

    for (start, end), entity in zip(spans, (one.entity for one in listed), strict=True):
        text = sheet.text[start:end]
        if sheet.taken[start] or len(text) < 2 or not any(map(str.isalpha, text)):
            continue
        if not is_common_noun(entity.title):
            if dates.is_date(text) or _is_ordinary(context, sheet, text, start):
                continue
            if runs.within[end] and end not in joints:
                continue
            if runs.within[start] and start not in joints and not _is_second(sheet, text, start):
                continue
        referent = context.referent(sheet, entity)
        referent.places.append(start)
        sheet.mark(start, end, "name", "listed", referent)


def _is_ordinary(context: Context, sheet: Sheet, text: str, start: int) -> bool:
    """Every common word is also some album's title."""
    if not text.isupper() and text.capitalize() in context.word_lists.never_names:
        return True
    may_owe_capital = sheet.opens_sentence(start) and not context.settings.common_nouns
    return may_owe_capital and sheet.has_in_lower_case(text)


def _is_second(sheet: Sheet, text: str, start: int) -> bool:
    """Whether its run only begins earlier with a sentence's first word: `Yesterday Ada Berg`."""
    first = sheet.text.rfind(" ", 0, start - 1) + 1
    is_likely = " " in text or sheet.has_in_lower_case(sheet.text[first : start - 1])
    return sheet.text[start - 1] == " " and sheet.opens_sentence(first) and is_likely
