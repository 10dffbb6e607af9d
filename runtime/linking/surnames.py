"""Linking a surname to the same entity as the full name in its document."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from entitype.common.links.format import Family

_PERSON = int(Family.PERSON)
_MOST_WORDS = 6


class Mention(NamedTuple):
    """`typed` is the `Family` of its type, and `linked` that of its own best candidate, or 0."""

    text: str
    typed: int
    linked: int


def full_names(mentions: Sequence[Mention]) -> Iterator[tuple[int, int]]:
    """Pair each surname's position with its full name's: the last one before it, or the next.

    A full name of no known family may be a person's, unless the surname itself is something else.
    """
    possible = [
        (place, mention, mention.text.casefold().removesuffix("'s").removesuffix("’s").split())
        for place, mention in enumerate(mentions)
        if not mention.typed or mention.typed & _PERSON
    ]
    endings = {
        place: [" ".join(words[first:]) for first in range(1, len(words))]
        for place, (_, typed, linked), words in possible
        if 1 < len(words) <= _MOST_WORDS and (typed or not linked or linked & _PERSON)
    }
    latest = {ending: place for place in reversed(endings) for ending in endings[place]}
    for place, (_, typed, linked), words in possible if latest else ():
        if (full := latest.get(" ".join(words))) is None:
            latest.update(dict.fromkeys(endings.get(place, ()), place))
        elif typed or mentions[full].typed or mentions[full].linked or linked in (0, _PERSON):
            yield place, full
