"""Where the sentences of many articles end, as `split_sentences` has it."""

from functools import cache, partial

import numpy as np
import regex

from entitype.common.abbreviations.stops import possible_abbreviations
from entitype.common.arrays import Integers
from entitype.common.words import CLOSERS, OPENERS, STOPS, WIDE_STOPS, ends_ordinal, is_inner_stop
from entitype.pipeline.columns.characters import Bytes, CharacterTable, Codes
from entitype.pipeline.columns.hashing import Hashes, is_in, span_hashes, string_hashes
from entitype.pipeline.columns.strings import holds
from entitype.pipeline.kernels import kernel

# Those from _BREAK on can end a sentence. A straight quote both opens and closes.
_OTHER, _MARK, _SMALL, _CAPITAL, _NUMBER, _OPENER, _QUOTE, _CLOSER = range(1, 9)
_SPACE, _BREAK, _STOP, _WIDE_STOP = range(9, 13)
_PATTERNS = {
    _BREAK: r"\n",
    _SPACE: r"\s",
    _STOP: f"[{STOPS}]",
    _WIDE_STOP: f"[{WIDE_STOPS}]",
    _CAPITAL: r"[\p{Lu}\p{Lo}]",
    _SMALL: r"\p{L}",
    _MARK: r"\p{M}",
    _NUMBER: r"\p{N}",
}
_TESTS = {kind: regex.compile(pattern).match for kind, pattern in _PATTERNS.items()}
_DOT, _ROMAN = ord("."), list(b"IVXL")


def _classify(character: str) -> int:
    if character in OPENERS:
        return _QUOTE if character in CLOSERS else _OPENER
    if character in CLOSERS:
        return _CLOSER
    return next((kind for kind, test in _TESTS.items() if test(character)), _OTHER)


_KINDS = CharacterTable(_classify)


def sentence_stops(text: str, codes: Codes) -> Integers:
    """The place after each line break, and after the last sign of every other sentence."""
    kinds = np.append(_KINDS.of(codes), np.uint8(_OTHER))
    signs = np.flatnonzero(kinds >= _BREAK)
    stops, words = np.zeros((2, len(signs)), np.int64)
    _find_stops(kinds, signs, stops, words)
    stops, words = stops[stops > 0], words[stops > 0]
    # Only these few stops can be an abbreviation's, and Python is slow to check each.
    sizes, is_small = stops - 1 - words, kinds[words] == _SMALL
    is_brief = (kinds[stops - 2] != _NUMBER) & ((sizes == 1) | ((sizes == 2) & ~is_small))
    is_listed = is_in(_abbreviations(), span_hashes(codes, words, stops - 1))
    is_short = holds(partial(is_inner_stop, text), stops, among=is_brief | is_listed)
    after_numeral = (kinds[stops - 2] == _NUMBER) | np.isin(
        codes.take(stops - 2, mode="clip"), _ROMAN
    )
    is_short |= holds(partial(ends_ordinal, text), stops, among=after_numeral)
    return np.compress(~(is_short & (codes[stops - 1] == _DOT)), stops)


@cache
def _abbreviations() -> Hashes:
    return string_hashes(list(possible_abbreviations()))


@kernel
def _find_stops(kinds: Bytes, signs: Integers, stops: Integers, words: Integers) -> None:
    """Also gives where the letters and digits before each stop's last character start."""
    for sign in range(len(signs)):
        end, kind = signs[sign] + 1, kinds[signs[sign]]
        if kind != _BREAK:
            if kinds[end] == kind:
                continue
            while _QUOTE <= kinds[end] <= _CLOSER:
                end += 1
        if kind == _STOP:
            at = end
            while _SPACE <= kinds[at] <= _BREAK:
                at += 1
            if at == end:
                continue
            while _OPENER <= kinds[at] <= _QUOTE:
                at += 1
            if not _CAPITAL <= kinds[at] <= _NUMBER:
                continue
        word = end - 1
        while word and _MARK <= kinds[word - 1] <= _NUMBER:
            word -= 1
        stops[sign], words[sign] = end, word
