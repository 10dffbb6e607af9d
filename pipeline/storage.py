"""Files by name, on a local disk or on any of Beam's file systems (gs://, s3://, hdfs://)."""

import errno
import glob
import hashlib
import logging
import os
import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any, BinaryIO, cast

import xxhash

from entitype.common.errors import InputError
from entitype.common.files import atomic, fingerprint

_HASHED_WHOLE = 1 << 26
_ENDS = 1 << 20
# Each scheme's client library, and the extra of Beam that installs it.
_CLIENTS = {
    "gs": ("google.cloud.storage", "gcp"),
    "s3": ("boto3", "aws"),
    "azfs": ("azure.storage.blob", "azure"),
    "hdfs": ("hdfs", "hadoop"),
}


def is_local(name: str) -> bool:
    return "://" not in name


def absolute(name: str) -> str:
    """Return a name that means the same on every worker."""
    return str(Path(name).expanduser().absolute()) if is_local(name) else name.rstrip("/")


def exists(name: str) -> bool:
    if is_local(name):
        return Path(name).exists()
    with _file_system(name) as system:
        return bool(system.exists(name))


def match(pattern: str) -> list[str]:
    """Return the files that a name or a glob matches."""
    if not is_local(pattern):
        return list(_match_remote(pattern))
    return [pattern] if Path(pattern).exists() else glob.glob(pattern, recursive=True)  # noqa: PTH207


def listing(folder: str, pattern: str) -> list[str]:
    """Return the names, relative to `folder`, that match a glob below it."""
    if is_local(folder):
        return glob.glob(pattern, root_dir=folder, recursive=True)  # noqa: PTH207
    return [name.removeprefix(f"{folder}/") for name in _match_remote(f"{folder}/{pattern}")]


def sizes(folder: str) -> dict[str, int]:
    """Return the size of each file in a folder by its base name, without hidden drafts."""
    if not is_local(folder):
        found = {name.rpartition("/")[2]: n for name, n in _match_remote(f"{folder}/*").items()}
        return {name: size for name, size in found.items() if not name.startswith(".")}
    if not Path(folder).is_dir():
        return {}
    with os.scandir(folder) as entries:
        files = (file for file in entries if not file.name.startswith(".") and file.is_file())
        return {file.name: file.stat().st_size for file in files}


def size(name: str) -> int:
    if is_local(name):
        return Path(name).stat().st_size
    with _file_system(name) as system:
        return int(system.size(name))


def checksum(name: str) -> str:
    """A hash of all of a file's bytes, which shows an edit or damage."""
    digest = xxhash.xxh3_64()
    with reading(name) as file:
        while chunk := file.read(_ENDS):
            digest.update(chunk)
    return digest.hexdigest()


def identity(name: str) -> str:
    """Hash a file's bytes. Over 64 MB, only its size, date, and first and last MB are hashed."""
    length = size(name)
    if length <= _HASHED_WHOLE:
        return _digest(name)
    with reading(name) as file:
        head = file.read(_ENDS)
        file.seek(length - _ENDS)
        ends = hashlib.sha256(head + file.read(_ENDS)).hexdigest()
    date = Path(name).stat().st_mtime if is_local(name) else _beam(name).last_updated(name)
    return fingerprint(length, int(date), ends)


def reading(name: str) -> BinaryIO:
    """Open a file for seekable reading, without decompressing it."""
    if is_local(name):
        return Path(name).open("rb")
    with _file_system(name) as system:
        return cast(BinaryIO, system.open(name, compression_type="uncompressed"))


@contextmanager
def writing(name: str) -> Iterator[BinaryIO]:
    """Open a file for writing. It appears under `name` only if the block succeeds."""
    if is_local(name):
        with atomic(Path(name)) as path, path.open("wb") as file:
            yield file
        return
    folder, _, own_name = name.rpartition("/")
    draft = f"{folder}/.{own_name}.{uuid.uuid4().hex}.partial"
    with _file_system(name) as system:
        created = system.create(draft, compression_type="uncompressed")
    try:
        with created as file:
            yield file
        move(draft, name)
    finally:
        delete(draft)


def move(source: str, destination: str) -> None:
    """Rename a file. An identical `destination`, from a task that ran twice, never vanishes."""
    if is_local(source):
        Path(destination).parent.mkdir(exist_ok=True)
        shutil.move(source, destination)
        return
    system = _beam(source)
    if system.has_dirs() and not exists(folder := destination.rpartition("/")[0]):
        system.mkdirs(folder)
    try:
        system.rename([source], [destination])
    except OSError:
        # An object store replaces a file in one step, but HDFS does not rename onto one.
        if not exists(destination):
            raise
        if _digest(source) == _digest(destination):
            delete(source)
        else:
            delete(destination)
            system.rename([source], [destination])


def read_bytes(name: str) -> bytes:
    with reading(name) as file:
        return file.read()


def write_bytes(name: str, content: bytes) -> None:
    with writing(name) as file:
        file.write(content)


def copy(source: str, destination: str) -> None:
    with reading(source) as old, writing(destination) as new:
        shutil.copyfileobj(old, new, _ENDS)


def delete(name: str) -> None:
    if not is_local(name):
        if exists(name):
            _beam(name).delete([name])
    elif Path(name).is_dir():
        shutil.rmtree(name)
    else:
        Path(name).unlink(missing_ok=True)


def _digest(name: str) -> str:
    digest = hashlib.sha256()
    with reading(name) as file:
        while chunk := file.read(_ENDS):
            digest.update(chunk)
    return digest.hexdigest()[:16]


def _match_remote(pattern: str) -> dict[str, int]:
    """Return the size of each match. A missing folder, which Beam may fail to list, has none."""
    folder = re.split(r"[*?\[]", pattern)[0].rpartition("/")[0]
    with _file_system(pattern) as system:
        if system.has_dirs() and not folder.endswith(":/") and not system.exists(folder):
            return {}
        return {file.path: file.size_in_bytes for file in system.match([pattern])[0].metadata_list}


@contextmanager
def quiet_beam_import() -> Iterator[None]:
    """Importing Beam warns of cloud clients that are not needed."""
    disabled = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        yield
    finally:
        logging.disable(disabled)


@contextmanager
def _file_system(name: str) -> Iterator[Any]:
    """Yield Beam's file system, and turn its failures into OSErrors that name the file."""

    def is_shown(record: logging.LogRecord) -> bool:
        return record.levelno < logging.ERROR  # Beam logs a traceback before it raises

    system = _beam(name)
    logging.root.addFilter(is_shown)
    try:
        yield system
    except Exception as error:  # each store's client has errors of its own
        if isinstance(error, OSError) and error.errno:
            raise
        cause = next(iter((getattr(error, "exception_details", None) or {}).values()), error)
        message = " ".join(str(getattr(cause, "message", cause)).split())[:300]
        raise OSError(errno.EIO, message, name) from None
    finally:
        logging.root.removeFilter(is_shown)


def _beam(name: str) -> Any:
    from apache_beam.io.filesystems import FileSystems
    from apache_beam.options.pipeline_options import PipelineOptions
    from apache_beam.options.value_provider import RuntimeValueProvider

    scheme = name.partition("://")[0]
    if scheme in _CLIENTS:  # Beam registers these even where their libraries are missing
        library, extra = _CLIENTS[scheme]
        try:
            import_module(library)
        except ImportError:
            raise InputError(
                f"{name}: Beam needs an extra for {scheme}://. Install apache-beam[{extra}]."
            ) from None
    # S3 and Azure need options, even empty ones. Beam has no public way to ask whether it has any.
    if not (FileSystems._pipeline_options or RuntimeValueProvider.runtime_options):
        FileSystems.set_options(PipelineOptions([]))
    try:
        return FileSystems.get_filesystem(name)
    except ValueError as error:
        if " is not set" in str(error):
            raise InputError(
                f"{name}: give Beam --hdfs_host, --hdfs_port and --hdfs_user."
            ) from None
        remedy = (
            "Fetch it first, with `entitype download`."
            if scheme in ("http", "https", "ftp")
            else f"Use one of {', '.join(f'{known}://' for known in _CLIENTS)}."
        )
        raise InputError(f"{name}: Beam has no file system for {scheme}://. {remedy}") from None
