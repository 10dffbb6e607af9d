"""Ranges of a file's stored bytes. A record belongs to the split in which it begins."""

import re
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import pairwise

from entitype.common.errors import InputError
from entitype.pipeline.dump.errors import TruncatedError
from entitype.pipeline.dump.sources import InputFile

_SPLITS_WANTED = 32
_SMALLEST, _LARGEST = 1 << 20, 32 << 20
PACKING_RATIO = 4
_LONGEST_MARKER, _LONGEST_LINE = 64, 1 << 28
# In a file that is not seekable, each split must decompress and discard all that is before it. Gzip
# does so about 40 times as fast as pages are parsed.
_MOST_UNSEEKABLE_SPLITS = {"gzip": 16, "plain": 16, "bzip2": 2}


@dataclass(frozen=True)
class Split:
    source: InputFile
    start: int
    end: int

    @property
    def identity(self) -> tuple[str, int, int]:
        return self.source.identity, self.start, self.end


def usual_split_bytes(size: int, scale: int = 1) -> int:
    return min(max(size // _SPLITS_WANTED, _SMALLEST * scale), _LARGEST * scale)


def cut(source: InputFile, split_bytes: int | None = None) -> list[Split]:
    """Cut a file into equal splits. Their default size depends on the file, not on the workers."""
    if split_bytes is None:
        scale = PACKING_RATIO if source.packing == "plain" else 1
        split_bytes = usual_split_bytes(source.size, scale)
    count = -(-source.size // split_bytes)
    if not source.seekable:
        count = min(count, _MOST_UNSEEKABLE_SPLITS[source.packing])
    edges = [source.size * index // count for index in range(count + 1)]
    return [Split(source, start, end) for start, end in pairwise(edges)]


class SplitReader:
    """The bytes of a split's records, from the first `marker` in it to the first one after it.

    With `from_top`, a file's first split also has what comes before its first marker.
    """

    def __init__(self, split: Split, marker: re.Pattern[bytes], *, from_top: bool = False) -> None:
        self._split, self._marker = split, marker
        self._inside = from_top and split.start == 0
        self.ends_file = False

    def lines(self) -> Iterator[bytes]:
        """Yield the lines. The last is whatever follows the last line feed, even if it is empty."""
        held = bytearray()
        for content in self:
            held += content
            if b"\n" in content:
                *lines, rest = bytes(held).split(b"\n")
                held = bytearray(rest)
                yield from lines
            elif len(held) > _LONGEST_LINE:
                raise InputError(
                    f"{self._split.source.name} has a line over 256 MB. Put one record on a line."
                )
        yield bytes(held)

    def __iter__(self) -> Iterator[bytes]:
        source, start, end = self._split.source, self._split.start, self._split.end
        held = b""  # may hold the beginning of a marker
        owned = 0  # how much of `held` lies in this split
        try:
            with closing(source.chunks(start, end)) as chunks:
                for position, content in chunks:
                    held += content
                    if position < end:
                        owned = len(held)
                    if not self._inside and (first := self._marker.search(held)):
                        if first.start() >= owned:
                            return
                        self._inside = True
                        held, owned = held[first.start() :], owned - first.start()
                    if self._inside and (stop := self._marker.search(held, owned)):
                        yield held[: stop.start()]
                        return
                    passed = max(0, len(held) - _LONGEST_MARKER)
                    if self._inside:
                        yield held[:passed]
                    held, owned = held[passed:], max(0, owned - passed)
                    if position >= end and not (self._inside or owned):
                        return
        except TruncatedError:
            if self._inside:
                yield held
            raise
        if self._inside:
            self.ends_file = True
            yield held
