"""Pieces of regular expressions, shaped so that `re` scans long texts quickly."""

import re
from collections.abc import Iterable
from itertools import groupby

NOTHING = "(?!)"
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
UPPER = "[{}]".format("".join(c for c in map(chr, range(0x2000)) if c.isupper() or c.istitle()))

# A letter or digit of a script that puts spaces between its words.
LETTER = rf"[^\W{UNSPACED}]"


def any_of(words: Iterable[str]) -> str:
    """Return a pattern for the longest of `words`. It is a trie, as `re` tries branches in turn."""
    ordered = sorted(set(words))
    if not ordered:
        return NOTHING
    branches: list[str] = [
        re.escape(first) + any_of(word[1:] for word in group)
        for first, group in groupby(filter(None, ordered), key=lambda word: word[0])
    ]
    if not branches:
        return ""
    if ordered[0] and len(branches) == 1:
        return branches[0]
    return f"(?:{'|'.join(branches)}){'' if ordered[0] else '?'}"


def with_capitals(words: Iterable[str]) -> list[str]:
    """Return each word as it is, and with a capital."""
    return [form for word in words for form in (word, word[:1].upper() + word[1:])]
