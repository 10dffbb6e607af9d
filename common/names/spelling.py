"""The rules of case and punctuation by which a text matches a listed name."""

import re
from enum import IntEnum

import regex

BRACKETS = ")", "）"

_LONGEST_ACRONYM = 4
_EDGES = regex.compile(r"([^\p{L}\p{N}]*)(.*?)([^\p{L}\p{N}\p{M}]*)", regex.DOTALL)
_SIGNS = regex.compile(r"[^\p{L}\p{N}\p{M}\p{Pd} '’]")
_QUALIFIER = re.compile(r"[(（]([^()（）]*)[)）]$")
_WITHIN_A_WORD = regex.compile(r" ?([\p{Pd}/()\[\]]) ?")


class Case(IntEnum):
    """Which capitals a listed name needs in a text. Taggers store these numbers."""

    ANY = 0  # aspirin
    FIRST = 1  # Reye syndrome
    FIRST_AND_LAST = 2  # Gone with the Wind
    ACRONYM = 3  # US


def signs_around(listed: str, spelled: str, *, any_case: bool = False) -> list[tuple[str, str]]:
    """The punctuation that must surround `spelled` for it to match `listed`, as in `C++`.

    The two must have the same key. Each result is a pair of what stands before and after, and there
    is none if the words do not match.
    """
    parts = _EDGES.fullmatch(listed)
    if not parts or not _fits(parts[2], spelled, any_case):
        return []
    return [(parts[1], parts[3]), *[(parts[1], "")] * (parts[3] == ".")]


def _fits(listed: str, spelled: str, any_case: bool) -> bool:
    """Whether the case and inner punctuation match: `Oslo. City` is not `Oslo City`."""
    if not set(_SIGNS.findall(spelled)) <= set(_SIGNS.findall(listed)):
        return False
    case = _case_of(listed)
    return (any_case and case != Case.ACRONYM) or has_case(spelled, case)


def needed_case(listed: str) -> Case:
    parts = _EDGES.fullmatch(listed)
    return _case_of(parts[2]) if parts and parts[2] else Case.ANY


def _case_of(words: str) -> Case:
    if words.isupper() and len(words) <= _LONGEST_ACRONYM:
        return Case.ACRONYM
    if is_common_noun(words):
        return Case.ANY
    return Case.FIRST if ends_in_lower_case(words) else Case.FIRST_AND_LAST


def has_case(spelled: str, case: Case) -> bool:
    """Whether the text has the needed capitals: `us` is not `US`, nor `The city` `The City`."""
    if case in (Case.ANY, Case.ACRONYM):
        return case == Case.ANY or spelled.isupper()
    return looks_like_name(spelled) and (case == Case.FIRST or not ends_in_lower_case(spelled))


def is_one_letter(spelled: str) -> bool:
    """`P` is more often an initial or a symbol than a name. A Chinese character is a word."""
    return len(spelled) == 1 and spelled.lower() != spelled.upper()


def spelled_by(tokens: str) -> str:
    """Rejoin tokens such as `anti - TNF`, since the rules of case apply to whole words."""
    return _WITHIN_A_WORD.sub(r"\1", tokens)


def ends_in_lower_case(text: str) -> bool:
    return text.rpartition(" ")[2].islower()


def is_common_noun(listed: str) -> bool:
    """Whether an entry is no proper name, like `aspirin`, `vitamin D` and `5-fluorouracil`."""
    return not looks_like_name(listed)


def looks_like_name(text: str) -> bool:
    """True for `Oslo`, `iPod`, `3M` and `北京`; false for `fjord`, `1984` and `port of Oslo`."""
    first = text[0]
    if first.isalpha() and not first.islower():
        return True
    if first.islower():
        return any(map(str.isupper, text.partition(" ")[0]))
    return any(map(str.isupper, text))


def split_qualifier(title: str) -> tuple[str, str]:
    """`Rain (1932 film)` as `Rain` and `1932 film`."""
    found = _QUALIFIER.search(title) if title.endswith(BRACKETS) else None
    if found and (name := title[: found.start()].removesuffix(" ")):
        return name, found[1]
    return title, ""
