"""Splitting text into sentences and words, as character offsets.

The pipeline's rows are split by kernels that follow the same rules, from the same constants.
"""

import regex

from entitype.common.abbreviations.stops import CONTEXT_WORDS, UNIVERSAL, ends_sentence

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}"
LETTER = rf"[[\p{{L}}\p{{N}}\p{{M}}]--[{_UNSPACED}]]"
# In these scripts an apostrophe is a part of the spelling, as in Ukrainian `м'яч`.
SPELT_WITH_APOSTROPHES, APOSTROPHE = r"[[\p{Cyrillic}\p{Hebrew}]&&\p{L}]", "['’׳״]"
_WITHIN = rf"(?<={SPELT_WITH_APOSTROPHES}){APOSTROPHE}(?={SPELT_WITH_APOSTROPHES})"
_WORD = regex.compile(rf"\d+(?:[.,]\d+)+|{LETTER}+(?:{_WITHIN}{LETTER}+)*|\S\p{{M}}*", regex.V1)

STOPS, WIDE_STOPS, CLOSERS, OPENERS = ".!?…", "。！？", "\"'”’»)]）」』", "\"'“‘«„([¿¡"
_CLOSING, _OPENING = (f"[{regex.escape(signs)}]*+" for signs in (CLOSERS, OPENERS))
_SENTENCE_END = regex.compile(
    rf"[{STOPS}]++{_CLOSING}(?=\s++{_OPENING}[\p{{Lu}}\p{{Lo}}\p{{N}}])"
    rf"|[{WIDE_STOPS}]++{_CLOSING}|\n"
)
# How many characters around a full stop are read for its neighbours, and to detect the language.
_NEAR, _CONTEXT = 18, 6 * CONTEXT_WORDS
_LETTER_OR_MARK = regex.compile(r"[\p{L}\p{M}]")
_ABBREVIATION = regex.compile(
    rf"(?r)(?<![\p{{L}}\p{{M}}\p{{N}}])(?:\p{{L}}|{'|'.join(sorted(UNIVERSAL))})\."
)

# A German ordinal shows by the article before it, or by the noun after it.
_ARTICLE = (
    "[Dd](?:er|ie|as|en|em|es)|[AaIi]m|[Vv]om|[Zz]u[mr]|[Bb]eim|[Ii]ns"
    "|(?:[Ss]ein|[Ii]hr|[Ee]in|[Jj]ed|[Dd]ies)(?:e[mnrs]?)?"
)
_COUNTED = (
    "Januar|Jänner|Februar|März|April|Mai|Juni|Juli|August|September|Oktober|November|Dezember"
    "|Jahrhundert|Jahrtausend|Jh|Weltkrieg|Liga|Bundesliga|Spieltag|Platz|Auflage|Geburtstag"
)
_NUMERAL = r"(?:\d{1,3}|[IVXL]{2,7})\."
_ORDINAL = regex.compile(
    rf"(?<=\b(?:{_ARTICLE}) (?:{_NUMERAL}(?:,? (?:und |bis |oder )?|[/–-])){{0,4}}{_NUMERAL})"
    rf"|(?<=(?:^|[\s(/*†]|\.[–-])\d{{1,3}}\.) (?:{_COUNTED})(?:e?s)?\b"
)


def split_words(text: str) -> list[tuple[int, int]]:
    """Runs of letters and digits, and single other characters. A Chinese character is a word."""
    return [match.span() for match in _WORD.finditer(text)]


def split_sentences(text: str) -> list[tuple[int, int]]:
    """Sentences without the white space around them. A line break always ends one."""
    stops = (match.end() for match in _SENTENCE_END.finditer(text))
    ends = [end for end in stops if not (is_inner_stop(text, end) or ends_ordinal(text, end))]
    sentences = []
    for start, end in zip([0, *ends], [*ends, len(text)], strict=True):
        if stripped := text[start:end].strip():
            first = text.index(stripped[0], start)
            sentences.append((first, first + len(stripped)))
    return sentences


def ends_abbreviation(text: str, end: int) -> bool:
    """Whether `text[:end]` ends with an initial or a common abbreviation, and its full stop."""
    return bool(_ABBREVIATION.match(text, max(0, end - 8), end))


def is_inner_stop(text: str, end: int) -> bool:
    """Whether `text[:end]` ends with an abbreviation's full stop, and its sentence goes on."""
    if text[end - 1] != "." or not _LETTER_OR_MARK.match(text[end - 2 : end - 1]):
        return False
    before = _WORD.findall(text[max(0, end - _NEAR) : end].rpartition("\n")[2])
    after = _WORD.findall(text[end : end + _NEAR].partition("\n")[0])

    def context() -> list[str]:
        first = max(0, end - _CONTEXT)
        start, stop = text.rfind("\n", first, end) + 1, text.find("\n", end, end + _CONTEXT)
        return text[max(first, start) : end + _CONTEXT if stop < 0 else stop].split()

    return ends_sentence(before + after, len(before) - 1, context) is False


def ends_ordinal(text: str, end: int) -> bool:
    """Whether the full stop before `end` makes an ordinal, as in `am 3. Tag` or `3. Mai`."""
    return bool(_ORDINAL.match(text, end))
