"""Checks and locks a job's output folder, on a disk or an object store."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import NamedTuple

from entitype.common.errors import InputError
from entitype.common.files import remove, remove_drafts
from entitype.common.lease import lease, refuse_if_leased
from entitype.common.output import OutputFolder, layouts
from entitype.common.output.survey import HEAD_BYTES, check_no_conflicts
from entitype.pipeline import storage
from entitype.pipeline.job.workspace import STAMP, WIKIDATA_TABLE, WORK
from entitype.pipeline.settings import CorpusSettings


def check_no_overwrite(settings: CorpusSettings, out: str) -> None:
    """Refuse a folder in which the corpus would overwrite an input or an unrelated file.

    The corpus's own tokenizer may be given as an input, since it is then written again.
    """
    layout = layouts.CORPUS if settings.wikidata else layouts.CORPUS.without(WIKIDATA_TABLE)
    check_folder(out, layout, [*settings.dumps, *settings.types])


def check_folder(out: str, layout: layouts.FolderLayout, inputs: Sequence[str]) -> None:
    if storage.is_local(out):
        OutputFolder(Path(out), layout).check(inputs)
        for name in inputs:
            if Path(name).expanduser().resolve() in Path(out).resolve().parents:
                raise InputError(
                    f"{name} is a folder that holds {out}, whose files would be read as documents. "
                    "Name the input files, or choose an --out elsewhere."
                )
    else:
        check_no_conflicts(_StoredFiles(out), layout, out)


@contextmanager
def lock_folder(
    out: str, task: int | None = None, layout: layouts.FolderLayout = layouts.CORPUS
) -> Iterator[None]:
    """Lock the folder. A whole job excludes all others, but the tasks of a job array may share it.

    Object stores offer nothing to build a lock on, so there the user must keep jobs apart.
    """
    if not storage.is_local(out):
        yield
        return
    folder = Path(out)
    with lease(folder, "lease" if task is None else f"task-{task}"):
        refuse_if_leased(folder, "task-[0-9]*" if task is None else "lease")
        if task is not None:
            yield
            return
        _clear(folder, layout)
        try:
            yield
        finally:
            _clear(folder, layout)


def copy_aside(out: str, layout: layouts.FolderLayout, files: list[str]) -> str:
    """Copy files of the folder to the first free one of OUT.1, OUT.2 and so on, and return that."""
    if storage.is_local(out):
        return str(OutputFolder(Path(out), layout).copy_aside(files))
    # A sibling of a bucket's root would be another bucket.
    stem = out if "/" in out.partition("://")[2] else f"{out}/_earlier"
    places = (f"{stem}.{number}" for number in count(1))
    kept = next(one for one in places if not any(storage.listing(one, p) for p in ("*", "*/*")))
    for file in files:
        storage.copy(f"{out}/{file}", f"{kept}/{file}")
    return kept


def _clear(folder: Path, layout: layouts.FolderLayout) -> None:
    """Remove the temporary files and locks that killed tasks leave."""
    OutputFolder(folder, layout).remove_drafts()
    remove_drafts(folder, f"{WORK}/*/{STAMP}.*/*")
    for left in list(folder.glob(".task-[0-9]*.lock")):
        remove(left)


class _StoredFiles(NamedTuple):
    out: str

    def match(self, pattern: str) -> list[str]:
        return storage.listing(self.out, pattern)

    def head(self, name: str) -> bytes | None:
        """Return a file's first bytes, or None for a folder: it has no size, or fails to open."""
        if not storage.exists(name := f"{self.out}/{name}") or not storage.size(name):
            return None
        with suppress(IsADirectoryError), storage.reading(name) as file:
            return file.read(HEAD_BYTES)
        return None
