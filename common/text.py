"""Users' text files, however they were saved: packed or not, in any common encoding."""

import bz2
import codecs
import gzip
import io
import re
import shutil
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from itertools import filterfalse, islice
from pathlib import Path
from statistics import median_low
from typing import IO, BinaryIO, cast

from charset_normalizer import from_bytes

from entitype.common.errors import InputError

STANDARD_INPUT = Path("-")
MAX_LINE = 100_000_000
# For a pattern's class: controls, soft hyphens, and marks of direction or of no width. The joiners
# U+200C and U+200D are not among them, since they spell Persian words and emoji.
INVISIBLE = (
    r"\x00-\x08\x0e-\x1b\x7f\xad\u061c\u180e\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff"
)

_BLOCK, _SAMPLE_BLOCKS = 64, 4096
# Ends where a character of UTF-8, UTF-16 and UTF-32 ends alike.
_WHOLE_CHARACTERS = re.compile(rb"(?s)(?:.{4})*(?=[^\x80-\xbf\xdc-\xdf][^\xdc-\xdf])")


def name_of(path: Path) -> str:
    return "standard input" if path == STANDARD_INPUT else str(path)


@contextmanager
def open_bytes(path: Path) -> Iterator[BinaryIO]:
    """Open a file, unpacking gzip and bzip2 by their content, whatever the file's name.

    A pipe, or "-" for standard input, is copied to a temporary file, so it can be opened again.
    """
    with _rereadable(path).open("rb") as raw:
        head = raw.peek(10)[:10]
        if head.startswith(b"\x1f\x8b"):
            unpacked = cast(BinaryIO, gzip.GzipFile(fileobj=raw))
        elif re.match(rb"BZh\d(1AY&SY|\x17rE8P)", head):
            unpacked = cast(BinaryIO, bz2.BZ2File(raw))
        else:
            yield raw
            return
        try:
            yield unpacked
        except EOFError:
            raise InputError(f"{path} is cut short. Copy or download it again.") from None
        except (zlib.error, OSError) as error:
            if getattr(error, "errno", None):
                raise
            raise InputError(f"{path} is damaged ({error}). Copy or download it again.") from None


def read_lines(
    path: Path,
    encoding: str | None = None,
    *,
    limit: int = MAX_LINE,
    has_flag: bool = False,
    ends: bool = False,
    errors: str = "strict",
) -> Iterator[str]:
    encoding = encoding or encoding_of(path, has_flag=has_flag)
    with open_bytes(path) as raw:
        yield from decode_lines(
            raw, name_of(path), encoding, limit=limit, has_flag=has_flag, ends=ends, errors=errors
        )


def read_text(path: Path) -> str:
    return "\n".join(read_lines(path))


def decode_lines(
    raw: BinaryIO,
    name: str,
    encoding: str,
    *,
    limit: int = MAX_LINE,
    has_flag: bool = False,
    ends: bool = False,
    errors: str = "strict",
) -> Iterator[str]:
    """Yield lines, with their `ends` or not. `has_flag` says that --encoding applies here."""
    number, last = 1, ""
    try:
        with io.TextIOWrapper(raw, encoding, errors, newline="") as text:
            for ended in iter(partial(text.readline, limit + 2), ""):
                if len(line := ended.rstrip("\r\n")) > limit:
                    raise InputError(
                        f"{name}, line {number}: the line is longer than {limit:,} characters, "
                        "which is the limit. Split it into shorter lines."
                    )
                # Python's csv module writes CR CR LF on Windows.
                if ended != "\r\n" or not last.endswith("\r"):
                    # Joined files keep their marks.
                    yield (ended if ends else line).removeprefix("\ufeff")
                    number += 1
                last = ended
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            before = error.object[: error.start].decode(encoding, "ignore")
            number += before.count("\n") or before.count("\r")
        raise InputError(
            f"{name}, line {number}: this is not {encoding}. {_remedy(has_flag)}"
        ) from None


def encoding_of(path: Path, *, has_flag: bool = False) -> str:
    """Judged by the parts that are not ASCII, however late they come."""
    with open_bytes(path) as raw:
        if 0 not in (sample := raw.read(4096)):
            raw.seek(0)
            blocks = filterfalse(bytes.isascii, iter(partial(raw.read, _BLOCK), b""))
            sample = b"".join(islice(blocks, _SAMPLE_BLOCKS))
    if not (encoding := guess_encoding(sample)) and 0 in sample:
        raise InputError(f"{name_of(path)} is not a text file in Unicode. {_remedy(has_flag)}")
    return encoding or "utf-8"  # reading then names the line that is not


def guess_encoding(sample: bytes) -> str | None:
    """UTF-8, UTF-16, UTF-32 or cp1252. A sample of 4 kB or more may end inside a character."""
    if len(sample) >= 4096 and (whole := _WHOLE_CHARACTERS.match(sample)):
        sample = whole[0]
    allowed, mess = _candidates(sample)
    best = from_bytes(sample, cp_isolation=allowed, threshold=mess).best()
    return codecs.lookup(best.encoding).name if best else None


def _candidates(sample: bytes) -> tuple[list[str], float]:
    """Encodings to try, and the mess to bear. The library's defaults suit only tidy prose."""
    if sample.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)):
        return ["utf_16", "utf_32"], 1
    if sample.count(0) > max(1, len(sample) // 50):
        order = "le" if sample[1::2].count(0) > sample[::2].count(0) else "be"
        return [f"utf_16_{order}", f"utf_32_{order}"], 3
    lines = [line for line in sample.splitlines() if not line.isascii()]
    if not lines or any(line.decode(errors="ignore").encode() == line for line in lines):
        return ["utf_8"], 1
    # Accented letters mostly stand alone; other scripts come in runs.
    run = median_low(map(len, re.findall(rb"[\x80-\xff]+", sample)))
    return ["cp1252"], {1: 5, 2: 0.01, 3: 0.01}.get(run, 0)


def _remedy(has_flag: bool) -> str:
    flag = ", or name its encoding with --encoding" if has_flag else ""
    return f"Save the whole file as UTF-8{flag}."


def _rereadable(path: Path) -> Path:
    if path == STANDARD_INPUT:
        return Path(_copy_of(sys.stdin.buffer).name)
    if not path.exists():
        raise InputError(f"{path} does not exist. Check the path.")
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give a file.")
    return Path(_copy_of(path).name) if path.is_fifo() else path


@cache
def _copy_of(pipe: Path | BinaryIO) -> IO[bytes]:
    """The cache keeps the copy open, and so on disk, until the program ends."""
    copy = tempfile.NamedTemporaryFile(prefix="entitype-")  # noqa: SIM115
    with pipe.open("rb") if isinstance(pipe, Path) else pipe as stream:
        shutil.copyfileobj(stream, copy)
    copy.flush()
    return copy
