"""Users' text files, however they were saved: compressed or not, in any common encoding."""

import bz2
import codecs
import gzip
import io
import re
import shutil
import sys
import tempfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain, groupby, islice
from pathlib import Path
from typing import IO, Annotated, BinaryIO, cast

from pydantic import AfterValidator

from entitype.common.errors import InputError
from entitype.common.progress import warn

STANDARD_INPUT = Path("-")
MAX_LINE = 100_000_000
# A regex character class of controls, soft hyphens, direction and zero-width marks. The joiners
# U+200C and U+200D are not among them, since they spell Persian words and emoji.
INVISIBLE = (
    r"\x00-\x08\x0e-\x1b\x7f\xad\u061c\u180e\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff"
)

UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
ENCODINGS = (
    *UNICODE,
    *("ascii", "cp1252", "cp1250", "cp1251", "gb18030", "shift_jis_2004", "euc-kr"),
)

# Smaller blocks hide a text's language from chardet. Larger ones drown a few foreign names in it.
_BLOCK, _SAMPLE_BYTES = 24, 1 << 14
# Pipes' copies stay open, and so on disk, until the program ends.
_COPIES: dict[Path | BinaryIO, IO[bytes]] = {}


def _known_encoding(name: str) -> str:
    try:
        codecs.getincrementaldecoder(name)
        b" ".decode(name, "ignore")
    except (LookupError, UnicodeError):
        raise ValueError(f"{name} is no text encoding; try utf-8 or cp1252") from None
    return name


# The type of a setting that names an encoding.
Encoding = Annotated[str, AfterValidator(_known_encoding)]


def name_of(path: Path) -> str:
    return "standard input" if path == STANDARD_INPUT else str(path)


@contextmanager
def open_bytes(path: Path) -> Iterator[BinaryIO]:
    """Open a file, decompressed. A pipe or "-" is first copied, so that it can be opened again."""
    with _rereadable(path).open("rb") as stored, decompressed(stored, name_of(path)) as raw:
        yield raw


@contextmanager
def decompressed(stored: BinaryIO, name: str) -> Iterator[BinaryIO]:
    """Unpack gzip and bzip2 by their content, whatever the file's name."""
    head = stored.read(10)
    stored.seek(0)
    if head.startswith(b"\x1f\x8b"):
        raw = cast(BinaryIO, gzip.GzipFile(fileobj=stored))
    elif re.match(rb"BZh\d(1AY&SY|\x17rE8P)", head):
        raw = cast(BinaryIO, bz2.BZ2File(stored))
    else:
        yield stored
        return
    try:
        yield raw
    except EOFError:
        raise InputError(f"{name} is cut short. Copy or download it again.") from None
    except (zlib.error, OSError) as error:
        if getattr(error, "errno", None):
            raise
        raise InputError(f"{name} is damaged ({error}). Copy or download it again.") from None


def encoding_sample(raw: BinaryIO) -> bytes:
    """The first bytes that say something about the encoding. Long runs of ASCII are skipped."""
    runs = groupby(iter(partial(raw.read, _BLOCK), b""), bytes.isascii)
    blocks = chain.from_iterable(islice(run, 1) if is_ascii else run for is_ascii, run in runs)
    return b"".join(islice(blocks, _SAMPLE_BYTES // _BLOCK + 1))


def detect_encoding(
    sample: bytes, name: str, given: str | None = None, among: Sequence[str] = ENCODINGS
) -> str:
    """The sample's encoding. A `given` one applies only if the sample is not in Unicode.

    A command may read files of both kinds. If no encoding fits, or the sample is partly UTF-8, the
    result is UTF-8, and reading then names the first line that is not.
    """
    import chardet

    found = chardet.detect(
        sample,
        max_bytes=_SAMPLE_BYTES,
        include_encodings=among,
        compat_names=False,
        no_match_encoding=None,
    )["encoding"]
    if found in UNICODE:
        return found.removesuffix("-sig")
    if given or found is None or found == "ascii" or _is_partly_utf8(sample, found):
        return given or "utf-8"
    warn(f"{name} is not UTF-8, and is read as {found}. If that is wrong, pass --encoding.")
    return found


def _is_partly_utf8(sample: bytes, found: str) -> bool:
    """Whether the sample is UTF-8 with stray bytes, which the `found` encoding would garble.

    One stray byte makes chardet rule out UTF-8. Other scripts' bytes form some valid UTF-8 by
    accident, but accented Latin letters hardly ever do.
    """
    text = re.sub(r"[\0-\x7f]+", "", sample.decode("utf-8", "replace"))
    if found in ("cp1252", "cp1250") and re.search("[\xa0-\u017f\u2010-\u20ac]", text):
        return True
    return 2 * text.count("\ufffd") <= len(text)


def read_text(path: Path, encoding: str | None = None) -> str:
    with open_bytes(path) as raw:
        encoding = detect_encoding(encoding_sample(raw), name_of(path), encoding)
        raw.seek(0)
        return "\n".join(decode_lines(raw, name_of(path), encoding))


def decode_lines(
    raw: BinaryIO,
    name: str,
    encoding: str,
    *,
    limit: int = MAX_LINE,
    ends: bool = False,
    errors: str = "strict",
    first: int = 1,
) -> Iterator[str]:
    """Yield lines, with their `ends` or not. Messages number them from `first`."""
    number, last = first, ""
    try:
        with io.TextIOWrapper(raw, encoding, errors, newline="") as text:
            for ended in iter(partial(text.readline, limit + 2), ""):
                line = ended if ends else ended.rstrip("\r\n")
                if len(line) > limit and len(line.rstrip("\r\n")) > limit:
                    raise InputError(
                        f"{name}, line {number}: the line is longer than {limit:,} characters, "
                        "which is the limit. Split it into shorter lines."
                    )
                # Python's csv module writes CR CR LF on Windows.
                if ended != "\r\n" or not last.endswith("\r"):
                    yield line.removeprefix("\ufeff")  # concatenated files keep their BOMs
                    number += 1
                last = ended
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            before = error.object[: error.start].decode(encoding, "ignore")
            number += before.count("\n") or before.count("\r")
        raise encoding_error(f"{name}, line {number}", encoding) from None


def encoding_error(place: str, encoding: str) -> InputError:
    remedy = "Save the whole file as UTF-8, or name its encoding with --encoding."
    return InputError(f"{place}: this is not {encoding}. {remedy}")


def _rereadable(path: Path) -> Path:
    if path == STANDARD_INPUT:
        return copy_of(sys.stdin.buffer)
    if not path.exists():
        raise InputError(f"{path} does not exist. Check the path.")
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give a file.")
    return copy_of(path) if path.is_fifo() else path


def copy_of(pipe: Path | BinaryIO, head: bytes = b"") -> Path:
    """A file with all of the pipe's bytes. `head` is what has been read from it already."""
    if pipe not in _COPIES:
        copy = tempfile.NamedTemporaryFile(prefix="entitype-")  # noqa: SIM115
        copy.write(head)
        with pipe.open("rb") if isinstance(pipe, Path) else pipe as stream:
            shutil.copyfileobj(stream, copy)
        copy.flush()
        _COPIES[pipe] = copy
    return Path(_COPIES[pipe].name)
