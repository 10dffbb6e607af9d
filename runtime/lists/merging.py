"""Merging a list's entities with a tagger's. The list wins where they overlap."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from typing import TypeVar

from entitype.formats.results import Entity, ScoredSpan
from entitype.runtime.lists.entries import UNTYPED, Entries, agreed_id

_Found = TypeVar("_Found", Entity, ScoredSpan)


def merge_entities(
    listed: Sequence[_Found],
    found: Sequence[_Found],
    entries: Entries,
    words: Callable[[_Found], str],
) -> list[_Found]:
    """Merge two sorted sequences, each without overlaps. `words` gives an entity's text."""
    starts, ends = [one.start for one in found], [one.end for one in found]
    kept, covered = [], set[int]()
    for name in listed:
        rivals = range(bisect_right(ends, name.start), bisect_left(starts, name.end))
        covered.update(rivals)
        kept.append(_typed(name, found[rivals[0]], entries, words(name)) if rivals else name)
    for place, one in enumerate(found):
        if place not in covered:
            text = words(one)
            kept.append(one.with_id(agreed_id(entries.alike(text), one.type, text)))
    return sorted(kept)


def _typed(name: _Found, rival: _Found, entries: Entries, text: str) -> _Found:
    """The listed entity, with the tagger's type where the list has none or several."""
    if name.type == UNTYPED:
        return name._replace(type=rival.type)
    alike = entries.alike(text)
    if name.score < 1 and any(rival.type in entry.types for entry in alike):
        known = agreed_id(alike, rival.type, text)
        return name._replace(type=rival.type, score=max(name.score, rival.score), id=known)
    return name
