"""Prefixes and suffixes that some corpora add to every word, and that reading removes."""

import re
from collections.abc import Sequence
from itertools import pairwise

from entitype.formats.labelled.source import SentenceFile

# Weibo's 京1 has its place in a word, and WikiANN's en:Oslo its language.
_PLACE, _LANGUAGE = re.compile(r"(?<=.)[0-9]{1,9}$"), re.compile(r"^[a-z]{2,6}(?:-[a-z]+)*:(?=.)")

Affix = re.Pattern[str] | None


def find_affix(words: Sequence[str]) -> Affix:
    if len(words) > 1 and all(map(_LANGUAGE.match, words)):
        return _LANGUAGE
    places = [int(place[0]) for place in map(_PLACE.search, words) if place]
    steps = sum(after in (0, 1, before + 1) for before, after in pairwise(places))
    is_placed = len(places) == len(words) > 2 and steps > 0.9 * (len(words) - 1)
    return _PLACE if is_placed and not "".join(words).isascii() else None


def report_affix(affix: Affix, source: SentenceFile) -> None:
    if affix:
        detail = "every word carries its language or its position, which is taken off."
        source.report("files with marks on their words", 0, detail)


def without_affix(words: list[str], affix: Affix) -> list[str]:
    return [affix.sub("", word) for word in words] if affix else words
