"""A dump as parts that are concatenated into one file, each with its published checksum.

The parts' sizes say where each lies, so the file's length is all that a resumed job needs to know.
"""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from entitype.common.errors import EntitypeError
from entitype.common.progress import progress, warn
from entitype.launch.download.transfer import MEGABYTE, Downloader

if TYPE_CHECKING:
    from hashlib import _Hash


@dataclass(frozen=True)
class DumpPart:
    url: str
    checksum: str
    size: int

    @property
    def name(self) -> str:
        return self.url.rpartition("/")[2]


@dataclass(frozen=True)
class Release:
    """A finished dump on a server: one file with a SHA-1, or an export's parts with SHA-256s."""

    parts: list[DumpPart]
    is_export: bool = False

    @property
    def key(self) -> str:
        """A hexadecimal fingerprint of the content."""
        checksums = "".join(part.checksum for part in self.parts)
        return hashlib.sha256(checksums.encode()).hexdigest() if self.is_export else checksums

    @property
    def size(self) -> int:
        return sum(part.size for part in self.parts)

    def examine(self, path: Path) -> tuple[bool, str]:
        """Whether the file is this dump, and the file's SHA-1."""
        whole, size = hashlib.sha1(usedforsecurity=False), path.stat().st_size
        with path.open("rb") as file:
            right = size == self.size and all(self._check(file, one, whole) for one in self.parts)
            _hash(file, size - file.tell(), path.name, {whole})
        return right, whole.hexdigest()

    def fetch(self, path: Path, downloader: Downloader) -> str:
        """Complete the file, which may hold any prefix of this dump, and return its SHA-1."""
        whole = hashlib.sha1(usedforsecurity=False)
        path.touch()
        try:
            with path.open("r+b") as file:
                for part in self.parts:
                    whole = self._add(file, part, whole, downloader)
                file.truncate()
                os.fsync(file.fileno())
        except OSError as error:
            error.filename = error.filename or str(path)
            raise
        finally:
            if path.is_file() and not path.stat().st_size:
                path.unlink()
        return whole.hexdigest()

    def _add(
        self, file: BinaryIO, part: DumpPart, earlier: "_Hash", downloader: Downloader
    ) -> "_Hash":
        """Complete `part` from the file's position, and return the SHA-1 up to the part's end."""
        start = file.tell()
        for _ in range(2):
            if (held := file.seek(0, os.SEEK_END) - start) < part.size:
                title = f"{part.name} (MB)"
                with progress(title, part.size / MEGABYTE, done=held / MEGABYTE) as advance:
                    downloader.append(
                        part.url,
                        file,
                        start=start,
                        size=part.size,
                        report=lambda count: advance(count / MEGABYTE),
                    )
            file.seek(start)
            if self._check(file, part, whole := earlier.copy()):
                return whole
            file.truncate(start)
            warn(f"{part.url} does not have the checksum {part.checksum}.")
        raise EntitypeError(
            f"{part.url} failed its checksum twice. Try later, or another --mirror."
        )

    def _check(self, file: BinaryIO, part: DumpPart, whole: "_Hash") -> bool:
        own = hashlib.sha256() if self.is_export else whole
        _hash(file, part.size, part.name, {own, whole})
        return own.hexdigest() == part.checksum


def _hash(file: BinaryIO, size: int, name: str, digests: "set[_Hash]") -> None:
    if not size:
        return
    with progress(f"Checking {name} (MB)", size / MEGABYTE) as advance:
        while block := file.read(min(size, MEGABYTE)):
            size -= len(block)
            for digest in digests:
                digest.update(block)
            advance(len(block) / MEGABYTE)
