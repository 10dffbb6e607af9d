"""Cached folders, which are rebuilt when they are damaged."""

import errno
import os
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from entitype.common.errors import InputError
from entitype.common.files import remove_drafts
from entitype.common.lease import lease
from entitype.common.manifest import Format
from entitype.common.progress import note, warn

_RETRY_SECONDS = 2

# Writes a cache's files into the folder. It returns the manifest's body, or None if it was stopped.
Fill = Callable[[Path], Mapping[str, Any] | None]


def cache_folder() -> Path:
    """Where files that can be made again are kept: $ENTITYPE_CACHE, or the user's cache."""
    if chosen := os.environ.get("ENTITYPE_CACHE"):
        return Path(chosen)
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "entitype"


def cached(
    folder: Path, stored: Format, fill: Fill, *, stopped: Callable[[], bool] = lambda: False
) -> dict[str, Any] | None:
    """Fill `folder` unless it is complete, and return its manifest, or None if `stopped` first.

    If another job is filling the folder, this waits for it.
    """
    with ExitStack() as held:
        while not (manifest := _verified(folder, stored)) and not stopped():
            if not _try_lease(folder, held):
                continue
            if manifest := _verified(folder, stored):
                break
            if (folder / stored.file_name).exists():
                warn(f"The cache at {folder} is damaged, and is made again.")
                (folder / stored.file_name).unlink()
            remove_drafts(folder, "*")
            body = fill(folder)
            return None if body is None else stored.write(folder, body)
        return manifest


def _verified(folder: Path, stored: Format) -> dict[str, Any] | None:
    """The manifest, if every file matches it. Scratch disks are purged file by file."""
    try:
        return stored.verified(folder)
    except InputError:
        return None


def _try_lease(folder: Path, held: ExitStack) -> bool:
    try:
        held.enter_context(lease(folder))
    except InputError:
        note(f"Waiting for another job to fill {folder}.")
        time.sleep(_RETRY_SECONDS)
        return False
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise
        raise InputError(
            f"The cache at {folder} cannot be written ({error.strerror}). "
            "Set ENTITYPE_CACHE to a folder that you can write to."
        ) from None
    return True
