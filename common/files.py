"""Files that appear whole or not at all, and fingerprints of what they were made from."""

import hashlib
import json
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import xxhash

_PARTIAL = ".partial"
_RANDOM = "[0-9a-f]" * 32


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a hidden path to write a file or folder at; it becomes `path` if the block ends well.

    A file replaces an older one in one step. A folder never replaces one that holds anything.
    """
    with draft_for(path) as draft:
        yield draft
        flush(draft)
        draft.replace(path)


@contextmanager
def draft_for(path: Path, *, shown: Path | None = None) -> Iterator[Path]:
    """Yield a free, hidden path beside `path`, and remove what is there when the block ends."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex}{_PARTIAL}")
    try:
        yield draft
    except OSError as error:
        if error.errno and _PARTIAL in str(error.filename or _PARTIAL):
            error.filename = str(shown or path)
        raise
    finally:
        remove(draft)


def remove_drafts(folder: Path, pattern: str) -> None:
    """Delete unfinished copies of the files that match a glob. The caller must hold the lease."""
    parent, slash, name = pattern.rpartition("/")
    for draft in list(folder.glob(f"{parent}{slash}.{name}.{_RANDOM}{_PARTIAL}")):
        remove(draft)


def write_bytes(path: Path, content: bytes) -> None:
    with atomic(path) as draft:
        draft.write_bytes(content)


def write_json(path: Path, value: Any) -> None:
    write_bytes(path, (json.dumps(value, indent=2, ensure_ascii=False) + "\n").encode())


def fingerprint(*parts: Any) -> str:
    """A short hash of JSON values."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


def file_fingerprint(path: Path) -> str:
    """A short hash of a file's bytes."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def checksum(path: Path) -> str:
    """A hash that detects damage, and is fast enough to compute whenever a model is loaded."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, xxhash.xxh3_64).hexdigest()


def flush(path: Path) -> None:
    """Wait until a file, or all that a folder holds, is on the disk."""
    for file in path.rglob("*") if path.is_dir() else [path]:
        descriptor = os.open(file, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)
