"""A command's output folder, which may hold other people's files too."""

import filecmp
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from entitype.common.errors import InputError
from entitype.common.files import atomic, draft_for, flush, remove, remove_drafts
from entitype.common.lease import lease
from entitype.common.output.layouts import FolderLayout
from entitype.common.output.survey import LocalFiles, Survey, check_no_conflicts
from entitype.common.progress import note

_RESULT = "entitype-result"


@dataclass(frozen=True)
class OutputFolder:
    path: Path
    layout: FolderLayout

    def check(self, inputs: Iterable[Path | str] = ()) -> None:
        """Refuse, before any work, a folder where writing would harm an input or another's file."""
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"{self.path} is a file. Give a folder for --out.")
        survey = check_no_conflicts(LocalFiles(self.path), self.layout, self.path)
        ours = {(self.path / name).resolve() for name in survey.ours}
        for name in inputs:
            given = Path(name).expanduser().resolve()
            if given == self.path.resolve() or ours & {given, *given.parents}:
                raise InputError(
                    f"{name} is an input, and writing to {self.path} would change it. "
                    "Choose another folder."
                )

    @contextmanager
    def held(self) -> Iterator[None]:
        """Hold the folder's lease, and remove the drafts that a killed job left."""
        if self._is_finished() and not os.access(self.path.resolve().parent, os.W_OK):
            raise InputError(
                f"The {self.layout.kind} in {self.path} cannot be set aside, since the folder "
                "above is read-only. Choose another folder."
            )
        is_new = not self.path.exists()
        try:
            with lease(self.path):
                self.remove_drafts()
                yield
        finally:
            if is_new:
                with suppress(OSError):  # only an empty folder goes
                    self.path.rmdir()

    def remove_drafts(self) -> None:
        """Delete unfinished files. The caller must hold the folder's lease."""
        for pattern in (_RESULT, *self.layout.proofs, *self.layout.result):
            remove_drafts(self.path, pattern.rstrip("/"))

    @contextmanager
    def replacing(self) -> Iterator[Path]:
        """Yield an empty folder to write a result in, which then replaces the older result.

        The older result is untouched until the new one is complete, and is then set aside.
        """
        assert self.layout.manifest
        self.check()
        manifest, waiting = (
            self.path / name for name in (self.layout.manifest, self.layout.next_manifest)
        )
        with draft_for(self.path / _RESULT, shown=self.path) as draft:
            draft.mkdir()
            yield draft
            flush(draft)
            new, old = (
                Survey.of(LocalFiles(top), self.layout).result for top in (draft, self.path)
            )
            whole = [manifest.name, *old]
            if self._is_finished() and not self._equals(draft, whole):
                kept = self.copy_aside(whole)
                note(f"The {self.layout.kind} that was in {self.path} is kept as {kept}.")
            (draft / manifest.name).replace(waiting)
            self.remove(whole)
            for name in new:
                (self.path / name).parent.mkdir(exist_ok=True)
                shutil.move(draft / name, self.path / name)
            waiting.replace(manifest)

    def set_aside(self, names: Iterable[str]) -> Path:
        """Move files of ours to the first free one of OUT.1, OUT.2 and so on, and return that."""
        there = [name for name in names if (self.path / name).exists()]
        kept = self.copy_aside(there)
        self.remove(there)
        return kept

    def remove(self, names: Iterable[str]) -> None:
        """Remove files of ours, and each subfolder that this leaves empty."""
        for name in names:
            remove(self.path / name)
            if "/" in name:
                with suppress(OSError):
                    (self.path / name).parent.rmdir()

    def survey(self) -> Survey:
        return Survey.of(LocalFiles(self.path), self.layout)

    def _is_finished(self) -> bool:
        return self.layout.manifest in self.survey().proofs

    def _equals(self, other: Path, names: list[str]) -> bool:
        return filecmp.cmpfiles(self.path, other, names, shallow=False)[0] == names

    def copy_aside(self, names: list[str]) -> Path:
        """Copy files to the first free OUT.N. Unlike a move, a crash cannot leave them split."""
        top = self.path.resolve()
        places = (top.with_name(f"{top.name}.{number}") for number in count(1))
        kept = next(place for place in places if not os.path.lexists(place))
        with atomic(kept) as draft:
            draft.mkdir()
            shutil.copymode(top, draft)
            for name in names:
                (draft / name).parent.mkdir(parents=True, exist_ok=True)
                copy = shutil.copytree if (top / name).is_dir() else shutil.copy2
                copy(top / name, draft / name)
        return kept
