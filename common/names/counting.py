"""Counting names into cells, from lists of names and from a corpus's rows."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike, NDArray

from entitype.common.arrays import Integers, ranges, run_starts
from entitype.common.arrow_lists import edges_of, shifted
from entitype.common.names.cells import cells_of
from entitype.common.names.index import KeyIndex
from entitype.common.names.keys import (
    LONGEST_NAME,
    HashedWords,
    Keys,
    name_keys,
    phrases,
    room_before,
)
from entitype.common.names.uses import HELD_OUT, UNTYPED, Use
from entitype.common.shards import Subset

# What `NamedRows` reads.
ROW_COLUMNS = [
    "text",
    "word_ends",
    "sentence_ends",
    *(f"untyped.list.element.{name}" for name in ("start", "end")),
    *(f"mentions.list.element.{name}" for name in ("start", "end", "label", "kind")),
]
_PART_OF = {Use.TITLE: Use.IN_TITLE, Use.MENTION: Use.IN_MENTION}

# `HashedWords.of`, or a faster function that gives the same.
SplitWords = Callable[[Sequence[str]], HashedWords]
# `known_phrases`, or a faster function that gives the same.
FindPhrases = Callable[[Keys, Integers, KeyIndex], tuple[Keys, Integers]]


def listed_cells(
    names: Sequence[str],
    use: Use,
    labels: ArrayLike,
    counts: ArrayLike = 1,
    split: SplitWords = HashedWords.of,
) -> Iterator[pa.Table]:
    words = split(names)
    edges = words.before(words.origins)
    yield from _name_cells(words.keys, edges[:-1], np.diff(edges), use, labels, counts)


def known_phrases(words: Keys, room: Integers, known: KeyIndex) -> tuple[Keys, Integers]:
    """The keys and sizes of the phrases that are in `known`, in no fixed order."""
    found = {size: keys[known.find(keys)[0]] for size, _, keys in phrases(words, room)}
    return np.concatenate([*found.values()]), np.repeat([*found], [*map(len, found.values())])


class PlainWords(NamedTuple):
    """The words outside names. `room` counts the words up to the next name or sentence end."""

    keys: Keys
    room: NDArray[np.uint8]
    use: int

    def phrase_cells(self, known: KeyIndex, find_phrases: FindPhrases = known_phrases) -> pa.Table:
        """The cells of the runs of these words that are spelled like a known name."""
        keys, sizes = find_phrases(self.keys, self.room.astype(np.int64), known)
        return cells_of(keys, words=sizes, use=self.use)


class NamedRows:
    """The words of some rows, and which of them make names. Dates and pronouns are plain words."""

    def __init__(
        self, rows: pa.RecordBatch, subset: Subset, split: SplitWords = HashedWords.of
    ) -> None:
        self._rows, self._flag = rows, HELD_OUT if subset == "validation" else 0
        self._words = words = split(rows["text"].to_pylist())
        mentions, untyped = rows["mentions"], rows["untyped"]
        is_name = np.asarray(pc.equal(mentions.flatten().field("kind"), "name"))
        self._firsts, ends = (
            words.before(
                np.append(
                    shifted(mentions, words.origins, edge)[is_name],
                    shifted(untyped, words.origins, edge),
                )
            )
            for edge in ("start", "end")
        )
        self._sizes = ends - self._firsts
        self._labels = np.full(len(ends), UNTYPED)
        self._labels[: is_name.sum()] = mentions.flatten().field("label").to_numpy()[is_name]
        self.plain = self._plain_words()

    def cells(self) -> Iterator[pa.Table]:
        """The cells of the names, and of each plain word."""
        keys, flag = self._words.keys, self._flag
        yield from _name_cells(keys, self._firsts, self._sizes, Use.MENTION, self._labels, 1, flag)
        plain, counts = np.unique(self.plain.keys, return_counts=True)
        yield cells_of(plain, words=1, use=self.plain.use, counts=counts)

    def _plain_words(self) -> PlainWords:
        words, word_ends = self._words, self._rows["word_ends"]
        last_words = shifted(self._rows["sentence_ends"], edges_of(word_ends)) - 1
        origins = words.origins[:-1].repeat(np.diff(edges_of(self._rows["sentence_ends"])))
        sentence_ends = words.before(origins + word_ends.flatten().to_numpy()[last_words])
        stops = np.sort(np.append(sentence_ends, self._firsts))
        room = np.minimum(room_before(stops, len(words.keys)), LONGEST_NAME).astype(np.uint8)
        is_plain = np.ones(len(words.keys), bool)
        is_plain[ranges(self._firsts, self._sizes)] = False
        return PlainWords(words.keys[is_plain], room[is_plain], Use.PLAIN + self._flag)


def phrase_keys(cells: Iterable[pa.Table]) -> Keys:
    """The keys of the names of several words, ascending."""
    held, size = [np.zeros(0, np.uint64)], 0
    for part in cells:
        held.append(part["key"].to_numpy()[part["words"].to_numpy() > 1])
        if (size := size + len(held[-1])) > len(held[0]):
            held, size = [_distinct(held)], 0
    return _distinct(held)


def _distinct(parts: list[Keys]) -> Keys:
    keys = np.sort(np.concatenate(parts))
    return keys[run_starts(keys)]


def _name_cells(
    words: Keys,
    firsts: Integers,
    sizes: Integers,
    use: Use,
    labels: ArrayLike,
    counts: ArrayLike,
    flag: int = 0,
) -> Iterator[pa.Table]:
    labels, counts = (np.broadcast_to(one, len(sizes)) for one in (labels, counts))
    whole = (sizes > 0) & (sizes <= LONGEST_NAME)
    keys = name_keys(words, firsts[whole], sizes[whole])
    yield cells_of(
        keys, words=sizes[whole], use=use + flag, labels=labels[whole], counts=counts[whole]
    )
    if use in _PART_OF:
        sizes = sizes * (sizes > 1)
        yield cells_of(
            words[ranges(firsts, sizes)],
            words=1,
            use=_PART_OF[use] + flag,
            labels=labels.repeat(sizes),
            counts=counts.repeat(sizes),
        )
