"""The scan for runs of capitalised words, such as `Bank of St. John's College` and `Apollo 11`."""

from typing import Any, NamedTuple

import numpy as np

from entitype.common.arrays import Integers
from entitype.pipeline.columns.characters import Bytes, Codes
from entitype.pipeline.columns.hashing import Slots
from entitype.pipeline.columns.strings import Flags
from entitype.pipeline.columns.trie import Trie, longest
from entitype.pipeline.kernels import kernel
from entitype.pipeline.mentions.letters import CAPITAL, DIGIT, LETTER, SPACE, WORD
from entitype.pipeline.mentions.patterns import with_capitals
from entitype.pipeline.mentions.word_lists import WordLists

_MOST_WORDS, _MOST_PARTS, _MOST_DIGITS = 12, 4, 3
_FIRST_ACCENT, _LAST_ACCENT = 0x300, 0x36F
_DOT, _HYPHEN = map(ord, ".-")
_JOINERS = tuple(map(ord, "-'’&"))
_NUMBER_SIGNS, _NUMBER_JOINERS = tuple(map(ord, "%°")), tuple(map(ord, "-–.,:/"))

# The groups of the trie. numba would compile a function again for each plain `int` it is given.
_GROUPS: Any = np.arange(8)
_ELISION, _GAP, _ABBREVIATION, _FUNCTION, _POSSESSIVE, _HEAD, _MONTH, _COUNTED = _GROUPS


class _Text(NamedTuple):
    """A batch's text and the trie of word lists, as the kernels take them.

    The text ends with a line break and a space, so that looking ahead stays inside it.
    """

    codes: Codes
    classes: Bytes
    slots: Slots
    is_whole: Flags
    reach: int  # of the longest abbreviation or month


class CapitalsScanner:
    def __init__(self, word_lists: WordLists) -> None:
        connectors = word_lists.connectors | word_lists.particles | {"&"}
        attached = [word for word in connectors if word.endswith(("'", "’", "-"))]
        elisions = [word for word in word_lists.function_words if word.endswith(("'", "’"))]
        self._reach = max(map(len, word_lists.abbreviations | word_lists.months), default=0)
        self._trie = Trie.of_lists(
            [
                [word[0].upper() + word[1:] for word in elisions],
                [" ", *(f" {word} " for word in connectors), *(f" {word}" for word in attached)],
                word_lists.abbreviations,
                with_capitals(word_lists.function_words),
                [f"{word} " for word in word_lists.possessives],
                word_lists.last_word_types,
                word_lists.months,
                word_lists.months | word_lists.all_units | word_lists.scales,
            ]
        )

    def find(self, codes: Codes, classes: Bytes) -> tuple[Integers, Integers]:
        """Return the start and the end of each run."""
        text = _Text(codes, classes, self._trie.slots, self._trie.is_whole, self._reach)
        starts = np.flatnonzero(classes & CAPITAL > 0)
        starts = starts[classes[starts - 1] & LETTER == 0]
        ends = np.zeros_like(starts)
        _find_ends(text, starts, ends)
        return starts[ends > 0], ends[ends > 0]


@kernel
def _find_ends(text: _Text, starts: Integers, ends: Integers) -> None:
    """Write to `ends` where the run from each capital in `starts` ends, or leave 0 if none does."""
    end = 0
    for run in range(len(starts)):
        word = starts[run]
        if word < end or _listed(text, _ELISION, word, len(text.codes)):
            continue
        for _ in range(_MOST_WORDS + 1):
            end = _word_end(text.codes, text.classes, word + 1)
            word = _next_word(text, end)
            if not word:
                break
        if text.codes[end] == SPACE and text.classes[end + 1] & DIGIT:
            end = _number_end(text, end)
        ends[run] = end


@kernel
def _word_end(codes: Codes, classes: Bytes, at: int) -> int:
    """Return the end of a word such as `U.S.`, `O'Neil` or `B-52`, whose capital is before `at`."""
    if codes[at] == _DOT:
        end = at + 1
        while classes[end] & CAPITAL and codes[end + 1] == _DOT:
            end += 2
        return end if end > at + 1 else at
    while classes[at] & LETTER or _FIRST_ACCENT <= codes[at] <= _LAST_ACCENT:
        at += 1
    for _ in range(_MOST_PARTS):
        goes_on = classes[at + 1] & (CAPITAL | DIGIT if codes[at] == _HYPHEN else CAPITAL)
        if not goes_on or codes[at] not in _JOINERS:
            break
        at += 2
        while classes[at] & LETTER:
            at += 1
    return at


@kernel
def _next_word(text: _Text, end: int) -> int:
    """Return the start of the run's next word, or 0 if it has none.

    A run continues after a space, a connector, an initial or a possessive.
    """
    codes = text.codes
    at = _listed(text, _GAP, end, len(text.codes))
    while at:
        if _is_capital(text, at):
            return at
        at = _listed(text, _GAP, end, at - 1)
    if codes[end] == _DOT and codes[end + 1] == SPACE and _is_capital(text, end + 2):
        is_initial = text.classes[end - 1] & CAPITAL and _is_edge(text.classes, end - 1)
        is_short = is_initial or _ends_with(text, _ABBREVIATION, end)
        if is_short and not _starts_with(text, _FUNCTION, end + 2, _DOT):
            return end + 2
    at = _listed(text, _POSSESSIVE, end, len(text.codes))
    while at:
        if _is_capital(text, at) and _starts_with(text, _HEAD, at, -1):
            return at
        at = _listed(text, _POSSESSIVE, end, at - 1)
    return 0


@kernel
def _number_end(text: _Text, end: int) -> int:
    """Extend a run over a short number, unless that counts something or is part of a date."""
    codes, classes, at = text.codes, text.classes, end + 1
    while classes[at] & DIGIT and at <= end + _MOST_DIGITS:
        at += 1
    if classes[at] & WORD or codes[at] in _NUMBER_SIGNS:
        return end
    if codes[at] in _NUMBER_JOINERS and classes[at + 1] & DIGIT:
        return end
    if codes[at] == SPACE and _starts_with(text, _COUNTED, at + 1, -1):
        return end
    return end if _ends_with(text, _MONTH, end) else at


@kernel
def _is_capital(text: _Text, start: int) -> bool:
    """Whether a capitalised word starts here, other than the month of `May 5`."""
    if not text.classes[start] & CAPITAL:
        return False
    at = _listed(text, _MONTH, start, len(text.codes))
    while at:
        if text.codes[at] == SPACE and text.classes[at + 1] & DIGIT:
            return False
        at = _listed(text, _MONTH, start, at - 1)
    return True


@kernel
def _starts_with(text: _Text, group: int, start: int, unless: int) -> bool:
    """Whether a whole word of the group starts here, without the character `unless` after it."""
    at = _listed(text, group, start, len(text.codes))
    while at:
        if _is_edge(text.classes, at) and text.codes[at] != unless:
            return True
        at = _listed(text, group, start, at - 1)
    return False


@kernel
def _ends_with(text: _Text, group: int, end: int) -> bool:
    start = end - 1
    while start > 0 and start >= end - text.reach:
        if _is_edge(text.classes, start) and _listed(text, group, start, end) == end:
            return True
        start -= 1
    return False


@kernel
def _is_edge(classes: Bytes, at: int) -> bool:
    return bool((classes[at - 1] ^ classes[at]) & WORD)


@kernel
def _listed(text: _Text, group: int, start: int, limit: int) -> int:
    """Return the end of the group's longest entry that starts here and ends by `limit`, or 0."""
    return longest(text.slots, text.is_whole, group, text.codes, start, limit)
