"""Repairs the brackets around words that were left out, such as a pronunciation."""

import re

from entitype.pipeline.wikitext.marks import FORMULA, GAP, HOLE, UNKNOWN, UNKNOWN_START

_BRACKETS = re.compile(rf"([(（])(?=[^()（）{HOLE}]{{0,400}}+{HOLE})([^()（）]{{1,400}}+)(?=[)）])")
_PART = re.compile(r"[^;,；，]+")
_LABEL_ALONE = re.compile(rf"[^:：]++[:：][ /{GAP}{HOLE}]++")
_SMALL_WORDS = re.compile(rf"[a-z $£€/{GAP}{HOLE}]{{1,40}}")


def has_holes(wikitext: str) -> bool:
    return UNKNOWN_START in wikitext or HOLE in wikitext or FORMULA in wikitext


def close_holes(wikitext: str) -> str:
    """`(Spanish: ␣; born 1950)` becomes `(; born 1950)`, which `tidy` then finishes."""
    wikitext = UNKNOWN.sub(HOLE, wikitext).replace(FORMULA, HOLE)
    repaired = _BRACKETS.sub(lambda found: found[1] + _PART.sub(_drop_if_empty, found[2]), wikitext)
    return repaired.replace(f" {HOLE};", ";").replace(HOLE, GAP)


def _drop_if_empty(part: re.Match[str]) -> str:
    words = part[0]
    is_empty = HOLE in words and (_LABEL_ALONE.fullmatch(words) or _SMALL_WORDS.fullmatch(words))
    return "" if is_empty and words.count("[") == words.count("]") else words
