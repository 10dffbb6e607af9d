"""The pattern for runs of capitalised words, as in `Bank of St. John's College` or `Apollo 11`."""

import re

from entitype.pipeline.mentions.patterns import LETTER, NOTHING, UPPER, any_of, with_capitals
from entitype.pipeline.mentions.word_lists import WordLists

# What follows a word's capital: the rest of `U.S.`, or of `Jean-Paul`, `O'Neil` and `B-52`.
_REST = (
    rf"(?:\.(?:{UPPER}\.)++|{LETTER}*+(?:[\u0300-\u036f]{LETTER}*+)*+"
    rf"(?:(?:[-'’&]{UPPER}|-\d){LETTER}*+){{0,4}}+)"
)


def run_pattern(word_lists: WordLists) -> re.Pattern[str]:
    """Up to 13 capitalised words and a number. The month of `May 5` does not continue a run."""
    elisions = [word for word in sorted(word_lists.function_words) if word.endswith(("'", "’"))]
    not_elided = "".join(rf"(?!(?<={word[0].upper()}){word[1:]})" for word in elisions)
    first = rf"{UPPER}(?<!{LETTER}.){not_elided}{_REST}"
    later = rf"(?={UPPER})(?!{any_of(word_lists.months)} \d){UPPER}{_REST}"
    return re.compile(rf"{first}(?:{_gap(word_lists)}{later}){{0,12}}+{_number(word_lists)}?")


def _gap(word_lists: WordLists) -> str:
    """What may stand between two words: a space, a connector, a full stop or a possessive."""
    connector = any_of(word_lists.connectors | word_lists.particles | {"&"})
    abbreviations = (rf"(?<=\b{re.escape(word)})" for word in sorted(word_lists.abbreviations))
    shortened = rf"(?:(?<=\b{UPPER})|{'|'.join(abbreviations) or NOTHING})"
    function_word = rf"{any_of(with_capitals(word_lists.function_words))}\b(?!\.)"
    return (
        rf"(?: (?:{connector}(?: |(?<=['’-])))?"
        rf"|(?=\. ){shortened}\. (?!{function_word})"
        rf"|{any_of(word_lists.possessives)} (?={any_of(word_lists.last_word_types)}\b))"
    )


def _number(word_lists: WordLists) -> str:
    """A short number is part of the name, unless it counts something or is part of a date."""
    counted = any_of(word_lists.months | word_lists.all_units | word_lists.scales)
    not_month = "".join(rf"(?<!\b{re.escape(month)})" for month in sorted(word_lists.months))
    return rf"(?:(?= \d{{1,3}}(?![\w%°]|[-–.,:/]\d| {counted}\b)){not_month} \d+)"
