"""Dates: the forms in the language's table, and years and ISO dates in any language."""

import re
from functools import partial

import numpy as np

from entitype.pipeline.columns.strings import holds
from entitype.pipeline.mentions.batch import AnnotationBatch
from entitype.pipeline.mentions.context import Context
from entitype.pipeline.mentions.letters import ALPHABETIC
from entitype.pipeline.mentions.patterns import LETTER, any_of, with_capitals
from entitype.pipeline.mentions.referents import Referents
from entitype.pipeline.mentions.scanner import Scanner, edges_of_matches
from entitype.pipeline.mentions.sources import MentionSource
from entitype.pipeline.mentions.word_lists import WordLists
from entitype.pipeline.types.families import DATE

_ISO = r"[12]\d{3}-[01]\d-[0-3]\d"
_UNITS = ("I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX", "X")
_ROMAN = [tens + units for tens in ("", "X", "XX") for units in _UNITS]
_NO_MORE_DIGITS = r"(?![.,:]\d)"


class DateFinder:
    def __init__(self, word_lists: WordLists) -> None:
        ordinal_ending = any_of(word_lists.ordinal_endings)
        parts = {
            "day": rf"(?:3[01]|[12]\d|0?[1-9])(?:{ordinal_ending})?(?!\d)",
            "month": any_of(word_lists.months),
            "weekday": any_of(word_lists.weekdays),
            "year": rf"[12]?\d{{3}}(?!\d){_NO_MORE_DIGITS}",
            "roman": any_of(_ROMAN),
            "era": any_of(word_lists.eras),
            "ordinal": rf"(?:\d\d?{ordinal_ending}|{any_of(word_lists.ordinals)})",
        }
        forms = [re.sub(r"<(\w+)>", lambda part: parts[part[1]], form) for form in word_lists.dates]
        counted = any_of(
            word_lists.all_units | word_lists.percent | word_lists.currencies | word_lists.scales
        )
        not_counting = rf"{_NO_MORE_DIGITS}(?! ?(?:%|{counted}(?!{LETTER})))"
        year = rf"(?<![$€£¥#])(?<!\d[.,])(?:1\d|20)\d\d{not_counting}"
        range_end = rf"(?<=\b[12]\d{{3}}[-–/])\d\d{not_counting}"
        after_cue = "|".join(
            rf"(?<=\b{re.escape(word)} )" for word in sorted(with_capitals(word_lists.before_years))
        )
        early_year = rf"(?=\d{{3}}\b)(?:{after_cue or '(?!)'})\d{{3}}{not_counting}(?! [a-z]+s\b)"

        body = "|".join([_ISO, *forms, year, range_end, early_year])
        words = word_lists.months | word_lists.weekdays | word_lists.eras | word_lists.ordinals
        openings = words.union(form for form in word_lists.dates if form[0].isalpha())
        if any(form.startswith("<roman>") for form in word_lists.dates):
            openings |= {
                number + ending for number in _ROMAN for ending in word_lists.ordinal_endings
            }
        self._scanner = Scanner(body, openings, digits=True)
        self.is_date = self._scanner.pattern.fullmatch

    def mark(self, context: Context, batch: AnnotationBatch) -> None:
        starts, ends = edges_of_matches(self._scanner.everywhere(batch))
        worded = batch.classes[starts] & batch.classes[ends - 1] & ALPHABETIC > 0
        kept = ~holds(partial(_is_part_of_name, batch.text), starts, ends, among=worded)
        a_date = batch.add(Referents.of(np.array([context.types.alone(DATE)])))
        batch.mark(starts[kept], ends[kept], MentionSource.DATE, a_date.repeat(kept.sum()))


def _is_part_of_name(text: str, start: int, end: int) -> bool:
    """Whether this is a lone month beside a capitalised word, as in `Theresa May`."""
    if not (text[start:end].isalpha() and text[start:end].istitle()):
        return False
    before = text[max(0, start - 20) : start - 1].rpartition(" ")[2]
    named_before = len(before) > 3 and before.istitle() and before.isalpha()
    return named_before or (text[end] == " " and text[end + 1].isupper())
