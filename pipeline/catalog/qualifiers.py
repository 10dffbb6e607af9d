"""Titles without the brackets that tell namesakes apart."""

import re

from entitype.pipeline.columns.strings import Strings, containing, ending_with

_QUALIFIER = re.compile(r"[(（]([^()（）]*)[)）]$")
BRACKETS = ")", "）"


def split_qualifier(title: str) -> tuple[str, str]:
    """`Rain (1932 film)` as `Rain` and `1932 film`."""
    found = _QUALIFIER.search(title) if title.endswith(BRACKETS) else None
    if found and (name := title[: found.start()].removesuffix(" ")):
        return name, found[1]
    return title, ""


def unqualified(titles: Strings) -> Strings:
    names, qualified = titles.copy(), ending_with(titles, BRACKETS)
    names[qualified] = [split_qualifier(title)[0] for title in titles[qualified]]
    return names


def before_commas(names: Strings) -> Strings:
    """`Paris, Texas` as `Paris`."""
    heads, placed = names.copy(), containing(names, ", ")
    heads[placed] = [name.partition(", ")[0] for name in names[placed]]
    return heads
