"""Splitting text into sentences and words, as character offsets.

The pipeline's rows are split by kernels that follow the same rules, from the same constants.
"""

import regex

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}"
LETTER = rf"[[\p{{L}}\p{{N}}\p{{M}}]--[{_UNSPACED}]]"
_WORD = regex.compile(rf"\d+(?:[.,]\d+)+|{LETTER}+|\S\p{{M}}*", regex.V1)

STOPS, WIDE_STOPS, CLOSERS, OPENERS = ".!?…", "。！？", "\"'”’»)]）」』", "\"'“‘«„([¿¡"
ABBREVIATIONS = [
    "Mr",
    "Mrs",
    "Ms",
    "Dr",
    "Prof",
    "St",
    "Mt",
    "Ft",
    "Jr",
    "Sr",
    "Sra",
    "Dra",
    "Gen",
    "Col",
    "Lt",
    "Capt",
    "Sgt",
    "Gov",
    "Sen",
    "Rep",
    "Rev",
    "Hon",
    "No",
    "Nr",
    "Vol",
    "Op",
    "Co",
    "Bros",
    "Mme",
    "Mlle",
    "vs",
    "ca",
    "cf",
    "pp",
    "approx",
    "bzw",
    "núm",
    "Jan",
    "Feb",
    "Aug",
    "Sep",
    "Sept",
    "Oct",
    "Nov",
    "Dec",
]
_CLOSING, _OPENING = (f"[{regex.escape(signs)}]*+" for signs in (CLOSERS, OPENERS))
_SENTENCE_END = regex.compile(
    rf"[{STOPS}]++{_CLOSING}(?=\s++{_OPENING}[\p{{Lu}}\p{{Lo}}\p{{N}}])"
    rf"|[{WIDE_STOPS}]++{_CLOSING}|\n"
)
_ABBREVIATION = regex.compile(rf"(?r)(?<![\p{{L}}\p{{N}}])(?:\p{{L}}|{'|'.join(ABBREVIATIONS)})\.")


def split_words(text: str) -> list[tuple[int, int]]:
    """Runs of letters and digits, and single other characters. A Chinese character is a word."""
    return [match.span() for match in _WORD.finditer(text)]


def split_sentences(text: str) -> list[tuple[int, int]]:
    """Sentences without the white space around them. A line break always ends one."""
    stops = (match.end() for match in _SENTENCE_END.finditer(text))
    ends = [end for end in stops if not ends_abbreviation(text, end)]
    sentences = []
    for start, end in zip([0, *ends], [*ends, len(text)], strict=True):
        if stripped := text[start:end].strip():
            first = text.index(stripped[0], start)
            sentences.append((first, first + len(stripped)))
    return sentences


def ends_abbreviation(text: str, end: int) -> bool:
    """Whether `text[:end]` ends with an initial or a common abbreviation, and its full stop."""
    return bool(_ABBREVIATION.match(text, max(0, end - 8), end))
