"""An input file, and its decompressed UTF-8 bytes from any offset."""

import codecs
import re
import zlib
from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO, Literal

from entitype.common.errors import InputError
from entitype.common.records.folders import files_in, is_one_table
from entitype.common.text import UNICODE, detect_encoding, encoding_error
from entitype.pipeline import storage
from entitype.pipeline.dump import bzip2
from entitype.pipeline.dump.errors import (
    TruncatedError,
    changed_error,
    damaged_error,
    truncated_error,
)

Packing = Literal["plain", "gzip", "bzip2"]
Chunks = Generator[tuple[int, bytes], None, None]

_READ, _HEAD = 1 << 16, 1 << 12
_OTHER_PACKINGS = {
    b"7z\xbc\xaf": "7z",
    b"PK\x03\x04": "zip",
    b"\xfd7zXZ": "xz",
    b"\x28\xb5\x2f\xfd": "zstd",
}
_DECLARED = re.compile(rb"""\s*<\?xml[^>]*encoding\s*=\s*["']([\w.-]+)""")


@dataclass(frozen=True)
class InputFile:
    """A file as it was when the job was planned."""

    name: str
    size: int
    identity: str
    packing: Packing
    encoding: str = "utf-8"

    @property
    def seekable(self) -> bool:
        """Whether reading can begin at an offset without decompressing all before it."""
        return self.packing != "gzip" and self.encoding == "utf-8"

    def chunks(self, start: int = 0, boundary: int = 0) -> Chunks:
        """Yield chunks of content from `start` on, each with its offset in the stored file.

        Readers that start at different offsets agree on these, and no chunk crosses `boundary`.
        """
        if storage.size(self.name) != self.size:
            raise changed_error(self.name)
        with storage.reading(self.name) as file:
            if self.seekable:
                yield from self._unpacked(file, start, boundary)
            else:
                chunks = self._recoded(self._unpacked(file, 0, 0))
                yield from (chunk for chunk in chunks if chunk[0] >= start)

    @lru_cache(maxsize=1024)  # noqa: B019 (it holds on to a small record)
    def head(self) -> bytes:
        """Return the first few thousand bytes, cached because they cost a whole bz2 block."""
        head = b""
        try:
            with closing(self.chunks()) as chunks:
                for _, content in chunks:
                    if len(head := head + content[:_HEAD]) >= _HEAD:
                        break
        except TruncatedError:
            if not head:
                raise
        return head

    def opening(self, size: int) -> bytes:
        held = bytearray()
        with closing(self.chunks()) as chunks:
            for _, content in chunks:
                held += content
                if len(held) >= size:
                    break
        return bytes(held[:size])

    def check_end(self) -> None:
        """Refuse a truncated bz2 file now, rather than when its last split is read."""
        if self.packing == "bzip2":
            with storage.reading(self.name) as file:
                if not bzip2.ends_whole(file, self.size):
                    raise truncated_error(self.name)

    def _unpacked(self, file: BinaryIO, start: int, boundary: int) -> Chunks:
        if self.packing == "bzip2":
            return bzip2.read_blocks(file, start, self.name)
        stored = _stored(file, start, boundary)
        return _gunzip(stored, self.name) if self.packing == "gzip" else stored

    def _recoded(self, chunks: Chunks) -> Chunks:
        if self.encoding == "utf-8":
            yield from chunks
            return
        decoder = codecs.getincrementaldecoder(self.encoding)()
        for position, content in chunks:
            try:
                yield position, decoder.decode(content).encode()
            except UnicodeError:
                raise encoding_error(
                    f"{self.name}, near byte {position:,}", self.encoding
                ) from None


def find_files(patterns: list[str]) -> list[str]:
    """List each file once, in the order given. A glob's matches are in natural order: 2, 10."""
    names: list[str] = []
    for pattern in patterns:
        if not (found := storage.match(storage.absolute(pattern))):
            raise InputError(f"{pattern} does not exist. Check the path.")
        for name in sorted(found, key=natural_order):
            is_table = storage.is_local(name) and is_one_table(Path(name))
            names += map(str, files_in(Path(name))[0]) if is_table else [name]
    for name in names:
        if storage.is_local(name) and not Path(name).is_file():
            what = "a folder" if Path(name).is_dir() else "not a regular file"
            raise InputError(
                f"{name} is {what}. Give a file, or a quoted glob such as 'dir/*.bz2'."
            )
    return list(dict.fromkeys(names))


def open_source(name: str, *, may_be_empty: bool = False) -> InputFile:
    """Detect a file's compression and encoding from its content, whatever its name."""
    with storage.reading(name) as file:
        magic = file.read(10)
    for signature, other in _OTHER_PACKINGS.items():
        if magic.startswith(signature):
            raise InputError(
                f"{name} is a {other} archive. Unpack it; only gz and bz2 can stay compressed."
            )
    packing: Packing = "plain"
    if magic.startswith(b"\x1f\x8b"):
        packing = "gzip"
    elif re.match(rb"BZh\d", magic):
        packing = "bzip2"
    source = InputFile(name, storage.size(name), storage.identity(name), packing)
    if not (head := source.head()).strip() and not may_be_empty:
        raise InputError(f"{name} is empty. Copy or download it again.")
    return replace(source, encoding=_encoding(head, name))


def _encoding(head: bytes, name: str) -> str:
    declared = _DECLARED.match(head)
    # A declaration that can be read as ASCII and says UTF-16 was left behind by a conversion.
    if not declared or declared[1].lower().startswith(b"utf"):
        return detect_encoding(head, name, among=UNICODE)  # as the standards of XML and JSON say
    try:
        return codecs.lookup(declared[1].decode()).name
    except LookupError:
        raise InputError(
            f"{name} declares the unknown encoding {declared[1].decode()}. Save it as UTF-8."
        ) from None


def _stored(file: BinaryIO, position: int, boundary: int) -> Chunks:
    file.seek(position)
    while content := file.read(min(_READ, boundary - position) if position < boundary else _READ):
        yield position, content
        position += len(content)


def _gunzip(stored: Chunks, name: str) -> Chunks:
    member = zlib.decompressobj(wbits=31)
    for position, packed in stored:
        while packed:
            if member.eof:
                if not (packed := packed.lstrip(b"\0")):
                    break
                member = zlib.decompressobj(wbits=31)
            try:
                yield position, member.decompress(packed)
            except zlib.error:
                raise damaged_error(name, position) from None
            packed = member.unused_data
    if not member.eof:
        raise truncated_error(name)


def natural_order(name: str) -> list[tuple[str, int]]:
    return [(text, int(number or -1)) for text, number in re.findall(r"(\D*)(\d*)", name)]
