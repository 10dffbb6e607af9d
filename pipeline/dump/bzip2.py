"""Reads a bz2 file from any offset, whether it is one stream or many.

A bz2 block is compressed on its own and begins with a 48-bit marker, at any bit. Each block is
found by that marker, shifted to a byte boundary and wrapped as a stream of its own, so no index is
needed. A marker can also occur by chance inside a block, which the block's checksum reveals.
"""

from collections.abc import Generator, Iterator
from io import BytesIO
from itertools import islice
from typing import BinaryIO, NamedTuple

import indexed_bzip2
import numpy as np

from entitype.pipeline.dump.errors import damaged_error, truncated_error

_BLOCK, _STREAM_END = 0x314159265359, 0x177245385090
_MARKER_BITS, _CHECKSUM_BITS = 48, 32
# A stream's end is its marker, a checksum, up to 7 bits of padding and the next one's "BZh9".
_LONGEST_STREAM_END = _MARKER_BITS + _CHECKSUM_BITS + 7 + 32
_LONGEST_BLOCK = 4 << 20
_FALSE_MARKERS = 3
_READ = 1 << 17

# Shifted by up to 7 bits, a marker lies in 7 bytes and fills the middle 5 of them. So its second
# and third bytes, or its third and fourth, are a known pair that starts at an even offset.
_PAIRS = [
    (int.from_bytes((marker << 8 - shift).to_bytes(7)[place : place + 2]), place, marker, shift)
    for marker in (_BLOCK, _STREAM_END)
    for shift in range(8)
    for place in (1, 2)
]
_IS_PAIR = np.isin(np.arange(1 << 16), [pair for pair, *_ in _PAIRS])


class _Segment(NamedTuple):
    """The bits from one marker to the next, or to the end of the file."""

    position: int
    is_block: bool
    bits: int
    length: int
    is_last: bool


def read_blocks(file: BinaryIO, start: int, name: str) -> Generator[tuple[int, bytes], None, None]:
    """Yield the offset and content of each block that begins at or after the byte `start`."""
    segments = _segments(file, start, name)
    ahead: list[_Segment] = []
    # The first marker may be a false one. If it is a damaged block's instead, the reader of the
    # block before reports that, since it reads on into this one.
    doubtful = start > 0
    while segment := ahead.pop(0) if ahead else next(segments, None):
        if segment.is_block:
            content, segment = _unpack_across_markers(segment, ahead, segments)
            if content is not None:
                yield segment.position, content
            if segment.is_last and (content is not None or not doubtful):
                raise truncated_error(name)
            if content is None and not doubtful:
                raise damaged_error(name, segment.position)
        elif not doubtful:
            if segment.length < _MARKER_BITS + _CHECKSUM_BITS:
                raise truncated_error(name)
            if segment.length > _LONGEST_STREAM_END and not segment.is_last:
                raise damaged_error(name, segment.position)
        doubtful = False


def ends_whole(file: BinaryIO, size: int) -> bool:
    """Whether a stream ends near the end of the file."""
    file.seek(max(0, size - _READ))
    markers = _find_markers(file.read(), 0)
    return bool(markers) and not markers[-1][1]


def _unpack_across_markers(
    first: _Segment, ahead: list[_Segment], segments: Iterator[_Segment]
) -> tuple[bytes | None, _Segment]:
    """Join segments until they decompress. If none do, those that were read stay in `ahead`."""
    block = first
    for joined in range(_FALSE_MARKERS + 1):
        if (content := _unpack(block)) is not None:
            del ahead[:joined]
            return content, block
        ahead.extend(islice(segments, max(0, joined + 1 - len(ahead))))
        if joined == len(ahead):
            break
        more = ahead[joined]
        bits, length = block.bits << more.length | more.bits, block.length + more.length
        block = block._replace(bits=bits, length=length, is_last=more.is_last)
    return None, first


def _unpack(block: _Segment) -> bytes | None:
    if (after_checksum := block.length - _MARKER_BITS - _CHECKSUM_BITS) < 0:
        return None
    # The checksum of a stream of one block is that block's.
    ending = _STREAM_END << _CHECKSUM_BITS | block.bits >> after_checksum & 0xFFFFFFFF
    length = block.length + _MARKER_BITS + _CHECKSUM_BITS
    stream = (block.bits << _MARKER_BITS + _CHECKSUM_BITS | ending) << -length % 8
    packed = BytesIO(b"BZh9" + stream.to_bytes((length + 7) // 8))
    try:
        # On one thread, this library is several times as fast as Python's own.
        with indexed_bzip2.open(packed, parallelization=1) as file:
            return bytes(file.read())
    except (RuntimeError, ValueError):
        return None


def _segments(file: BinaryIO, start: int, name: str) -> Iterator[_Segment]:
    file.seek(start)
    buffer = b""  # begins at the byte `start`, which moves on
    current: tuple[int, bool] | None = None

    def segment(marker: tuple[int, bool], end: int, is_last: bool) -> _Segment:
        first, is_block = marker
        bits = int.from_bytes(buffer[first // 8 : (end + 7) // 8]) >> -end % 8
        length = end - first
        return _Segment(start + first // 8, is_block, bits & (1 << length) - 1, length, is_last)

    while more := file.read(_READ):
        searched = max(0, len(buffer) - 6)
        buffer += more
        for marker in _find_markers(buffer, searched):
            if current:
                yield segment(current, marker[0], is_last=False)
            current = marker
        done = current[0] // 8 if current else max(0, len(buffer) - 6)
        buffer, start = buffer[done:], start + done
        current = (current[0] % 8, current[1]) if current else None
        if len(buffer) > _LONGEST_BLOCK:
            raise damaged_error(name, start)
    if current:
        yield segment(current, 8 * len(buffer), is_last=True)


def _find_markers(data: bytes, start: int) -> list[tuple[int, bool]]:
    """Each marker's bit offset, and whether it begins a block."""
    pairs = np.frombuffer(data, ">u2", len(data) // 2)
    found = []
    for number in (np.flatnonzero(_IS_PAIR.take(pairs[start // 2 :])) + start // 2).tolist():
        seen = int(pairs[number])
        for pair, place, marker, shift in _PAIRS:
            if pair == seen and start <= (at := 2 * number - place) <= len(data) - 7:
                bits = int.from_bytes(data[at : at + 7]) >> 8 - shift
                if bits & (1 << _MARKER_BITS) - 1 == marker:
                    found.append((8 * at + shift, marker == _BLOCK))
    return sorted(found)
