"""The rules of case and signs by which a text spells a listed name, in a corpus or for a tagger."""

import re

import regex

BRACKETS = ")", "）"

_LONGEST_ACRONYM = 4
_EDGES = regex.compile(r"([^\p{L}\p{N}]*)(.*?)([^\p{L}\p{N}\p{M}]*)", regex.DOTALL)
_SIGNS = regex.compile(r"[^\p{L}\p{N}\p{M}\p{Pd} '’]")
_QUALIFIER = re.compile(r"[(（]([^()（）]*)[)）]$")


def signs_around(listed: str, spelled: str, *, any_case: bool = False) -> list[tuple[str, str]]:
    """What must stand before and after `spelled` to make it `listed`, as in `.NET` and `C++`.

    The two have the same key. If the words do not fit even so, the list is empty.
    """
    parts = _EDGES.fullmatch(listed)
    if not parts or not _fits(parts[2], spelled, any_case):
        return []
    return [(parts[1], parts[3]), *[(parts[1], "")] * (parts[3] == ".")]


def _fits(listed: str, spelled: str, any_case: bool) -> bool:
    """`Oslo. City` is not `Oslo City`, `us` is not `US`, and `The city` is not `The City`."""
    if not set(_SIGNS.findall(spelled)) <= set(_SIGNS.findall(listed)):
        return False
    if listed.isupper() and len(listed) <= _LONGEST_ACRONYM:
        return spelled.isupper()
    if any_case or is_common_noun(listed):
        return True
    last_listed, last_spelled = (text.rpartition(" ")[2] for text in (listed, spelled))
    return looks_like_name(spelled) and (last_listed.islower() or not last_spelled.islower())


def is_common_noun(listed: str) -> bool:
    """As `aspirin`, `vitamin D` and `5-fluorouracil` are listed."""
    return not looks_like_name(listed)


def looks_like_name(text: str) -> bool:
    """`Oslo`, `iPod`, `3M` and `北京` do; `fjord`, `1984` and `capital of Norway` do not."""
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
