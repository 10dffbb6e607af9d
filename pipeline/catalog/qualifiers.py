"""Shorter forms of titles, without the qualifier that disambiguates them."""

from entitype.common.names.spelling import BRACKETS, split_qualifier
from entitype.pipeline.columns.strings import Strings, containing, ending_with


def unqualified(titles: Strings) -> Strings:
    names, qualified = titles.copy(), ending_with(titles, BRACKETS)
    names[qualified] = [split_qualifier(title)[0] for title in titles[qualified]]
    return names


def before_commas(names: Strings) -> Strings:
    """Shorten `Paris, Texas` to `Paris`."""
    heads, placed = names.copy(), containing(names, ", ")
    heads[placed] = [name.partition(", ")[0] for name in names[placed]]
    return heads
