"""A list's entries in little memory, and the two ways to look them up."""

from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
import regex
import xxhash

from entitype.common.names.index import KeyGroups
from entitype.common.names.keys import HashedWords, Keys, fold
from entitype.common.names.lists import Entry
from entitype.common.names.spelling import (
    BRACKETS,
    is_common_noun,
    is_one_letter,
    signs_around,
    split_qualifier,
)

UNTYPED = "NAME"
"""The type of a name that is listed without one."""

_PUNCTUATION = regex.compile(r"[^\p{L}\p{N}\p{M}]+")
_CACHED = 1 << 16


class ListedName(NamedTuple):
    """`types` is never empty."""

    name: str
    types: tuple[str, ...]
    id: str


_BySigns = dict[tuple[str, str], list[ListedName]]


class SignedEntries(NamedTuple):
    """The entries that some words match if this punctuation stands `before` and `after` them.

    `common_nouns` are those that match even where the capitals are no evidence.
    """

    before: str
    after: str
    entries: list[ListedName]
    common_nouns: list[ListedName]


class Entries:
    """A list's entries, indexed by their words. `Dusk (film)` is also found as `Dusk`."""

    def __init__(self, batches: Iterable[tuple[list[Entry], Keys]]) -> None:
        kinds: dict[tuple[str, ...], int] = {}
        packed, count = bytearray(), 0
        sizes, kind_of, keys, numbers = [np.zeros(1, int)], [], [], []
        for entries, own_keys in batches:
            rows = [f"{entry.name}\n{entry.id}".encode(errors="replace") for entry in entries]
            packed += b"".join(rows)
            sizes.append(np.fromiter(map(len, rows), int))
            own_kinds = (kinds.setdefault(one.types or (UNTYPED,), len(kinds)) for one in entries)
            kind_of.append(np.fromiter(own_kinds, np.int32))
            bare = {at: name for at, one in enumerate(entries) if (name := _unqualified(one.name))}
            usable, bare_keys = HashedWords.of(list(bare.values())).as_names()
            keys += [own_keys, bare_keys]
            numbers += [count + np.arange(len(entries)), count + np.fromiter(bare, int)[usable]]
            count += len(entries)
        self._packed, self._edges = packed, np.cumsum(np.concatenate(sizes))
        self._kinds, self._kind_of = list(kinds), np.concatenate(kind_of)
        self.types = sorted({kind for types in kinds for kind in types})
        self.index = KeyGroups(np.concatenate(keys), np.concatenate(numbers, dtype=np.int32))
        self.readings = lru_cache(_CACHED)(self._readings)
        self.alike = lru_cache(_CACHED)(self._alike)

    def __len__(self) -> int:
        return len(self._kind_of)

    def _entry(self, number: int) -> ListedName:
        row = self._packed[self._edges[number] : self._edges[number + 1]].decode()
        name, _, known = row.partition("\n")
        return ListedName(name, self._kinds[self._kind_of[number]], known)

    def _readings(self, group: int, spelled: str) -> list[SignedEntries]:
        """What `spelled` may match, the most punctuation first. Entries in its exact case win."""
        bare, qualified = _BySigns(), _BySigns()
        size = len(HashedWords.of([spelled]).keys)
        for entry in map(self._entry, self.index.members(group)):
            short = _unqualified(entry.name)
            is_short = short and len(HashedWords.of([short]).keys) == size
            for signs in signs_around(short if is_short else entry.name, spelled):
                (qualified if is_short else bare).setdefault(signs, []).append(entry)
        if len({entry.types[0] for own in qualified.values() for entry in own}) == 1:
            bare = bare or qualified
        readings = [
            SignedEntries(
                *signs, _nearest(own, spelled), [one for one in own if is_common_noun(one.name)]
            )
            for signs, own in bare.items()
            if any(signs) or not is_one_letter(spelled)
        ]
        return sorted(readings, key=lambda reading: -len(reading.before + reading.after))

    def _alike(self, words: str) -> list[ListedName]:
        """The entries that differ from `words` in nothing but case, accents and punctuation."""
        _, groups = self._by_letters.find(np.array([_letters_key(words)], np.uint64))
        numbers = (number for group in groups for number in self._by_letters.members(group))
        return list(map(self._entry, numbers))

    @cached_property
    def _by_letters(self) -> KeyGroups:
        keys = np.fromiter(map(_letters_key, self._names()), np.uint64)
        return KeyGroups(keys, np.arange(len(self), dtype=np.int32))

    def _names(self) -> Iterator[str]:
        for start in self._edges[:-1].tolist():
            yield self._packed[start : self._packed.index(b"\n", start)].decode()


def agreed_id(entries: list[ListedName], kind: str, words: str) -> str | None:
    """The id that the entries of this type, or else all entries, agree on. Otherwise None."""
    typed = [entry for entry in entries if kind in entry.types] or entries
    ids = {entry.id for entry in _nearest([entry for entry in typed if entry.id], words)}
    return ids.pop() if len(ids) == 1 else None


def _nearest(entries: list[ListedName], words: str) -> list[ListedName]:
    return [entry for entry in entries if words in entry.name] or entries


def _unqualified(name: str) -> str:
    """The name without its qualifier, or "" if it has none, as with `poly(ADP-ribose)`."""
    if not name.endswith(BRACKETS):
        return ""
    short, qualifier = split_qualifier(name)
    return short if qualifier and name[len(short)] in " （" else ""


def _letters_key(name: str) -> int:
    """A hash of the letters and digits alone, so that `IL-2` and `IL2` have the same."""
    return xxhash.xxh3_64_intdigest(_PUNCTUATION.sub("", fold(name)).encode(errors="replace"))
