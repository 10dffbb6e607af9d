"""Which files of a folder entitype wrote, and which files of others it would overwrite."""

import glob
import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple, Protocol

from entitype.common.errors import InputError
from entitype.common.output.layouts import LAYOUTS, FolderLayout

HEAD_BYTES = 1 << 22
_MOST_NAMED = 8


class Files(Protocol):
    """A folder on any file system. Names are relative to it."""

    def match(self, pattern: str) -> list[str]: ...

    def head(self, name: str) -> bytes | None:
        """The first HEAD_BYTES of an ordinary file, and None for anything else."""


class LocalFiles(NamedTuple):
    folder: Path

    def match(self, pattern: str) -> list[str]:
        return sorted(glob.glob(pattern, root_dir=self.folder))  # noqa: PTH207 (lists broken links)

    def head(self, name: str) -> bytes | None:
        if not (self.folder / name).is_file():
            return None
        with (self.folder / name).open("rb") as file:
            return file.read(HEAD_BYTES)


class Survey(NamedTuple):
    """The files that match a layout's globs. `proofs` show that the folder is ours."""

    proofs: list[str]
    result: list[str]
    foreign: list[str]

    @classmethod
    def of(cls, files: Files, layout: FolderLayout) -> "Survey":
        proofs, foreign = _by_mark(files, layout.proofs)
        result, others = _by_mark(files, layout.result)
        return (
            cls(proofs, result, foreign + others)
            if proofs
            else cls([], [], foreign + result + others)
        )

    @property
    def ours(self) -> list[str]:
        return self.proofs + self.result


def check_no_conflicts(files: Files, layout: FolderLayout, folder: object) -> Survey:
    """Refuse another stage's folder, and one where a file that is not ours has one of our names."""
    for other in LAYOUTS:
        proofs = _by_mark(files, other.proofs)[0] if other.kind != layout.kind else []
        if shown := [name for name in proofs if files.head(name) != b""]:
            raise InputError(
                f"{folder} is no place for this {layout.kind}: it holds an entitype-{other.kind} "
                f"({shown[0]}). Choose another folder."
            )
    survey = Survey.of(files, layout)
    parents = {name.partition("/")[0] for name in (*layout.proofs, *layout.result) if "/" in name}
    in_the_way = survey.foreign + [name for name in sorted(parents) if files.head(name) is not None]
    if in_the_way:
        rest = len(in_the_way) - _MOST_NAMED
        raise InputError(
            f"{folder} holds {', '.join(in_the_way[:_MOST_NAMED])}"
            f"{f' and {rest:,} more' if rest > 0 else ''}, which entitype did not write and this "
            f"{layout.kind} would replace. Choose another folder, or move that away."
        )
    return survey


def _by_mark(files: Files, marks: Mapping[str, bytes]) -> tuple[list[str], list[str]]:
    """The names whose first bytes match their glob's pattern, and those that do not."""
    marked: list[str] = []
    unmarked: list[str] = []
    for pattern, mark in marks.items():
        for name in files.match(pattern.rstrip("/")):
            parts = files.match(f"{glob.escape(name)}/*") if pattern.endswith("/") else [name]
            heads = (head for part in parts if (head := files.head(part)) is not None)
            is_marked = not mark or any(re.search(mark, head) for head in heads)
            (marked if is_marked else unmarked).append(name)
    return marked, unmarked
