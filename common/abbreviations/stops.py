"""Whether the full stop after an abbreviation or a single letter also ends the sentence.

It does if a capitalised function word follows, as in `kinase A. The drug`, and otherwise not.
"""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import filterfalse

import regex

from entitype.common.abbreviations.table import load_table

# These stand before a name, and so end no sentence.
_BEFORE_NAMES = (
    *("Mr", "Mrs", "Ms", "Dr", "Prof", "St", "Mt", "Ft", "Sr", "Sra", "Dra", "Mme", "Mlle"),
    *("Gen", "Col", "Lt", "Capt", "Sgt", "Gov", "Sen", "Rep", "Rev", "Hon", "vs", "cf", "bzw"),
    *("Проф", "проф", "акад", "Св", "св", "ул", "вул", "डॉ", "प्रो", "श्री", "पं", "ডা", "মো", "د"),
)
# Abbreviations in any language. Do not add to them: stored segmenters have learned how their
# corpora depart from this very list.
UNIVERSAL = frozenset(
    (
        *_BEFORE_NAMES,
        *("Jr", "No", "Nr", "Vol", "Op", "Co", "Bros", "ca", "pp", "approx", "núm"),
        *("Jan", "Feb", "Aug", "Sep", "Sept", "Oct", "Nov", "Dec"),
    )
)
_NEVER_LAST = {*_BEFORE_NAMES, "v"}
# Pairs such as "e.g." and "z. B." end no sentence either, though "5 p.m." may.
_PAIR = regex.compile(r"\p{Ll}\.\p{L}\.")

CONTEXT_WORDS = 20  # on each side, from which the language is detected
_LAST_WORD = regex.compile(r"(?r)(?<![\p{L}\p{M}\p{N}'’])[\p{L}\p{M}]+")
_QUOTE_OR_BRACKET = regex.compile(r"""["'`\p{Ps}\p{Pe}\p{Pi}\p{Pf}¿¡]+|-[LR][RSC]B-""")

Context = Callable[[], Sequence[str]]


def is_quote_or_bracket(word: str) -> bool:
    return not word.isalnum() and bool(_QUOTE_OR_BRACKET.fullmatch(word))


@cache
def possible_abbreviations() -> frozenset[str]:
    """Every word of three letters or more for which `ends_sentence` may have an answer."""
    listed = load_table().abbreviations
    capitalised = {word.capitalize() for word in listed}
    return frozenset({*UNIVERSAL, *listed, *capitalised, *(f"{word}s" for word in capitalised)})


def ends_sentence(words: Sequence[str], at: int, context: Context | None = None) -> bool | None:
    """Whether the full stop that `words[at]` is, or ends in, also ends the sentence.

    None if the stop follows no abbreviation. The language is detected from the nearby `words`,
    unless `context` gives others.
    """
    first = at - 1 if at and words[at] == "." else at
    written = words[first] if first < at else words[at][:-1]
    word = written if written.isalpha() else _last_word(written)
    if not word or (len(word) > 2 and word not in possible_abbreviations()):
        return None
    previous = words[first - 1] if first else ""
    after = filterfalse(is_quote_or_bracket, words[at + 1 : at + 8])
    following = next(after, "")
    next_has_stop = following.isalpha() and next(after, "") == "."
    precedes_initial = next_has_stop and len(following) == 1

    def is_in(languages: set[str] | None) -> bool:
        """Whether the text is in one of these. The next word is ignored, as it may be a name."""
        if not languages:
            return False
        nearby = context() if context else words[max(0, at - CONTEXT_WORDS) : at + CONTEXT_WORDS]
        return bool(languages & load_table().languages_of(set(nearby) - {following}))

    if word in UNIVERSAL or (previous, word) == ("et", "al"):  # which would pass for Spanish
        is_abbreviation = True
    elif len(word) == 1:
        is_paired = precedes_initial or (next_has_stop and following in possible_abbreviations())
        is_abbreviation = is_paired or word != written or _is_initial(word, previous, following)
    else:
        is_abbreviation = _is_listed(word, previous, following, is_in)
    if not is_abbreviation:
        return None
    if not following:
        return True
    start = max(0, first - 2) if previous == "." else first
    follows_number = start > 0 and words[start - 1][-1].isdecimal()
    is_connective = _PAIR.fullmatch("".join(words[start : at + 1])) and not follows_number
    if precedes_initial or is_connective or word in _NEVER_LAST:
        return False
    return following.istitle() and is_in(load_table().function_words.get(following.lower()))


def _last_word(written: str) -> str:
    """The letters after a hyphen or an inner stop, as in `ex-Gov` and `U.S`."""
    match = _LAST_WORD.match(written)
    return match[0] if match else ""


def _is_initial(letter: str, previous: str, following: str) -> bool:
    """Whether a letter is an initial, unlike those in `John's` and `5 m`, or the word `I`."""
    if previous == "." or letter == "v":
        return True
    is_unit = letter.islower() and previous[-1:].isdecimal()
    has_case = letter.lower() != letter.upper()
    is_i = letter == "I" and (not following or following[0].isupper())
    return has_case and not (is_unit or is_i or previous in ("'", "’"))


def _is_listed(
    word: str, previous: str, following: str, is_in: Callable[[set[str] | None], bool]
) -> bool:
    """Other languages' abbreviations count only beside a number: `Fig. 3`, `5 Mio. Euro`."""
    listed = load_table().abbreviations
    if following[:1].isdecimal() and not is_in(load_table().function_words.get(word)):
        return word in possible_abbreviations() or (word[0].isupper() and word[1].islower())
    if previous[-1:].isdecimal() and word.istitle() and word in listed:
        return True
    opens_sentence = word.istitle() and not previous[-1:].isalnum()
    return is_in(listed.get(word)) or (opens_sentence and is_in(listed.get(word.lower())))
