"""Stored models, named by a path or by a Hugging Face id."""

import errno
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from logging import ERROR
from pathlib import Path

from entitype.common.errors import EntitypeError, InputError
from entitype.common.manifest import Format
from entitype.common.names import listed_file

_HUB_ID = re.compile(r"(?P<repository>\w[\w.-]*/\w[\w.-]*)(?:@(?P<revision>[\w./-]+))?")
_WEIGHTS = ("*.safetensors", "*.onnx", "*.onnx.data")
_REFUSALS = (401, 403, 404)
_FULL_DISK = (errno.ENOSPC, errno.EDQUOT)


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
    with downloading(name, f"There is no {stored.kind} folder at {name}"):
        # The small manifest comes first: it shows whether the rest is worth fetching.
        folder = Path(hub.hf_hub_download(repository, stored.file_name, revision=revision)).parent
        stored.read(folder)
        fetch_rest(repository, folder, ["*.json", "*.npy", "*.md", *_WEIGHTS])
    return folder


@contextmanager
def downloading(
    name: str | Path, not_local: str, remedy: str = "Check the path or the id."
) -> Iterator[None]:
    """Turn the hub's failures into one message. `not_local` says that `name` is no local path."""
    from huggingface_hub import errors, logging

    verbosity = logging.get_verbosity()
    logging.set_verbosity(ERROR)  # it logs each retry
    try:
        yield
    except EntitypeError:
        raise
    except Exception as error:  # the library passes on the errors of its HTTP client and of Xet
        if isinstance(error, OSError) and (error.filename or error.errno in _FULL_DISK):
            raise
        is_uncached = isinstance(error, errors.LocalEntryNotFoundError)
        cause = (is_uncached and error.__cause__) or error
        kind = type(cause).__name__
        if isinstance(cause, ValueError) or (
            isinstance(cause, errors.HfHubHTTPError) and cause.response.status_code in _REFUSALS
        ):
            raise InputError(
                f"{not_local}, and Hugging Face did not give one of that name ({kind}). {remedy}"
            ) from None
        if is_uncached or isinstance(cause, errors.OfflineModeIsEnabled):
            raise InputError(
                f"{not_local}, and Hugging Face cannot be reached ({kind}). {remedy} If the name "
                "is right, connect to the network, and see that HF_HUB_OFFLINE is not set."
            ) from None
        detail = " ".join(str(cause).split())[:200]
        raise EntitypeError(
            f"The download of {name} from Hugging Face failed ({kind}: {detail}). Check the "
            "network connection, and run the same command again."
        ) from None
    finally:
        logging.set_verbosity(verbosity)


def fetch_rest(repository: str, folder: Path, patterns: list[str]) -> None:
    """Download more files into a snapshot of the hub's cache, whose folder names its commit.

    Progress bars show only on a terminal and for weights that are not cached yet.
    """
    from huggingface_hub import repo_info, snapshot_download
    from huggingface_hub.utils import (  # type: ignore[attr-defined]
        are_progress_bars_disabled,
        disable_progress_bars,
        enable_progress_bars,
    )

    is_awaited = sys.stderr.isatty() and not _has_weights(folder)
    hides_bars = not is_awaited and not are_progress_bars_disabled()
    if hides_bars:
        disable_progress_bars()
    try:
        snapshot_download(repository, revision=folder.name, allow_patterns=patterns)
    finally:
        if hides_bars:
            enable_progress_bars()
    if not _has_weights(folder):
        # Without a network the library returns what it has cached. This call fails instead.
        repo_info(repository, revision=folder.name)


def _has_weights(folder: Path) -> bool:
    return any(any(folder.glob(pattern)) for pattern in _WEIGHTS)


def public_name(source: str) -> str:
    """A model's name for a folder that may be shared: a hub id, or a local path's last part."""
    if file := listed_file(source):
        return f"names:{Path(file).name}"
    path = Path(source).expanduser()
    if not source or not path.exists():
        return source
    return path.resolve().name if path.name in ("", "..") else path.name
