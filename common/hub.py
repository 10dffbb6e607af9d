"""Stored models, named by a path or by a Hugging Face id."""

import re
import sys
from pathlib import Path

from entitype.common.errors import InputError
from entitype.common.manifest import Format

_HUB_ID = re.compile(r"(?P<repository>\w[\w.-]*/\w[\w.-]*)(?:@(?P<revision>[\w./-]+))?")


def locate(name: str | Path, stored: Format) -> Path:
    """The local folder for a path, or for `owner/name[@revision]` on the hub.

    A name that starts with a local folder is a path, so a typing error is never downloaded.
    """
    path = Path(name).expanduser()
    hub_id = _HUB_ID.fullmatch(str(name))
    if not hub_id or path.parent.exists():
        return path

    import huggingface_hub as hub

    repository, revision = hub_id["repository"], hub_id["revision"]
    try:
        # The small manifest comes first: it shows whether the rest is worth fetching.
        folder = Path(hub.hf_hub_download(repository, stored.file_name, revision=revision)).parent
        stored.read(folder)
        fetch_rest(repository, folder, ["*.json", "*.safetensors", "*.npy", "*.md"])
    except (OSError, ValueError, hub.errors.EntryNotFoundError) as error:
        raise InputError(
            f"There is no {stored.kind} folder at {name}, and Hugging Face did not give one of "
            f"that name ({type(error).__name__}). Check the path or the id."
        ) from None
    return folder


def fetch_rest(repository: str, folder: Path, patterns: list[str]) -> None:
    """Add to a snapshot in the hub's cache, whose folder is named for its commit.

    The hub draws its bars even in a log, and for files that it already has.
    """
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils import (  # type: ignore[attr-defined]
        are_progress_bars_disabled,
        disable_progress_bars,
        enable_progress_bars,
    )

    is_awaited = sys.stderr.isatty() and not any(folder.glob("*.safetensors"))
    hushes = not is_awaited and not are_progress_bars_disabled()
    if hushes:
        disable_progress_bars()
    try:
        snapshot_download(repository, revision=folder.name, allow_patterns=patterns)
    finally:
        if hushes:
            enable_progress_bars()


def public_name(source: str) -> str:
    """For a folder that may be shared: a hub's id whole, but of a local path only the last name."""
    path = Path(source).expanduser()
    if not source or not path.exists():
        return source
    return path.resolve().name if path.name in ("", "..") else path.name
