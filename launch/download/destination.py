"""A dump's file on disk. Only a file that an earlier download wrote is ever replaced.

The record, `NAME.sha1`, tells which: a download wrote the file if the record holds its SHA-1.
"""

import os
import re
from pathlib import Path

from entitype.common.errors import InputError
from entitype.common.files import write_bytes
from entitype.common.progress import note
from entitype.launch.download.parts import Release
from entitype.launch.download.transfer import Downloader

_KEY_DIGITS = 12


class DumpFile:
    """The file for one of `releases`: the one that was already begun there, or else the first."""

    def __init__(self, path: Path, releases: list[Release]) -> None:
        self.path = path
        self.record = path.with_name(f"{path.name}.sha1")
        self.release = min(
            releases,
            key=lambda one: (one.key not in self._recorded(), not self._draft(one).exists()),
        )
        self._examined: dict[tuple[int, ...], tuple[bool, str]] = {}

    def check(self) -> bool:
        """Return whether the dump is already there. Refuse if a user's file is in its way."""
        right, sha1 = self._examine()
        if right:
            return True
        recorded, draft = self._recorded(), self._draft(self.release)
        ours = {
            self.path: _is_plain(self.path) and sha1 in recorded.split(),
            self.record: bool(recorded),
            draft: _is_plain(draft),
        }
        if others := [str(path) for path in ours if os.path.lexists(path) and not ours[path]]:
            raise InputError(
                f"In the way, and not as entitype download left it: {', '.join(others)}. "
                "Move or delete that, or choose another --out."
            )
        return False

    def fill(self, downloader: Downloader) -> None:
        """Put the dump in place, whole and checked. The caller holds the lease."""
        if self.check():
            note(f"{self.path} is already there.")
            sha1 = self._examine()[1]
            # A file that we did not fetch gets no record, since that would allow replacing it.
            if sha1 in self._recorded().split() and not self._matches_record():
                self._write_record(sha1)
            return
        draft = self._draft(self.release)
        drafts = re.compile(rf"{re.escape(self.path.name)}\.[0-9a-f]{{{_KEY_DIGITS}}}\.part")
        for other in list(self.path.parent.iterdir()):
            if other != draft and drafts.fullmatch(other.name) and _is_plain(other):
                other.unlink()
        first, *more = self.release.parts
        note(f"Fetching {first.url}" + (f" and the next {len(more)}" if more else ""))
        sha1 = self.release.fetch(draft, downloader)
        if self.check():  # hours may have passed
            draft.unlink()
            return
        # Until the rename is over the record names both dumps, so either is ours after a crash.
        self._write_record(sha1, older=self._examine()[1])
        draft.replace(self.path)
        self._write_record(sha1)

    def _draft(self, release: Release) -> Path:
        """Name the partial file by its key, so that a newer dump never continues an older one."""
        return self.path.with_name(f"{self.path.name}.{release.key[:_KEY_DIGITS]}.part")

    def _examine(self) -> tuple[bool, str]:
        """Whether the file is the wanted dump, and its SHA-1 unless that cannot matter."""
        if not self.path.is_file():
            return False, ""
        if self._matches_record():
            return True, self._recorded()[:40]
        stat = self.path.stat()
        if stat.st_size != self.release.size and not self._recorded():
            return False, ""
        state = (stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)
        if state not in self._examined:
            self._examined[state] = self.release.examine(self.path)
        return self._examined[state]

    def _matches_record(self) -> bool:
        """Whether the file is untouched since it was recorded as the wanted dump."""
        recorded, stat = self._recorded(), self.path.stat()
        return (
            recorded == self._entry(recorded[:40])
            and self.release.key in recorded
            and stat.st_size == self.release.size
            and self.record.stat().st_mtime_ns >= stat.st_ctime_ns
        )

    def _recorded(self) -> str:
        """Return the record's text, or "" if there is no record that a download wrote."""
        if not _is_plain(self.record):
            return ""
        with self.record.open("rb") as file:
            text = file.read(4096).decode(errors="replace")
        entry = rf"[0-9a-f]{{40}}  {re.escape(self.path.name)}\n(# parts [0-9a-f]{{64}}\n)?"
        return text if re.fullmatch(f"({entry}){{1,2}}", text) else ""

    def _write_record(self, sha1: str, older: str = "") -> None:
        also = f"{older}  {self.path.name}\n" if older else ""
        write_bytes(self.record, (self._entry(sha1) + also).encode())

    def _entry(self, sha1: str) -> str:
        comment = f"# parts {self.release.key}\n" if self.release.is_export else ""
        return f"{sha1}  {self.path.name}\n{comment}"


def _is_plain(path: Path) -> bool:
    return path.is_file() and not path.is_symlink()
