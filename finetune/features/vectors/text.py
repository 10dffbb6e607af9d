"""Text files with a word and its numbers on each line, with or without a header."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from entitype.common.errors import InputError
from entitype.common.progress import warn
from entitype.common.text import decode_lines, detect_encoding, encoding_sample, open_bytes

Entry = tuple[str, NDArray[np.float32]]

HEADER = re.compile(r"\s*(\d+)[ \t]+(\d+)\s*")

_SAMPLE_LINES = 50
_QUOTED_CELL = re.compile(r'(?<![^ ])"(.*?)"(?![^ ])')
# These match undecodable bytes, as Python escapes them, and the bytes of a truncated character.
_UNDECODED = re.compile("[\udc80-\udcff]")
_CUT_CHARACTER = re.compile("^[\udc80-\udcbf]{1,3}|[\udcc2-\udcf4][\udc80-\udcbf]{0,2}$")
_CUT_BYTES = re.compile(
    rb"(?<=\n)[\x80-\xbf]{1,3}"
    rb"|(?:[\xc2-\xf4]|[\xe0-\xf4][\x80-\xbf]|[\xf0-\xf4][\x80-\xbf]{2})(?=[ \t])"
)
_DECIMAL = re.compile(r"-?\d\.\d{3,}(e[-+]?\d+)?")


def text_entries(path: Path, encoding: str | None = None) -> Iterator[Entry]:
    """Yield words and vectors. Lines are split from the right, as a word may contain spaces."""
    lines = (
        (number, line.rstrip(" \t").replace("\t", " "))
        for number, line in enumerate(_lines(path, encoding), 1)
        if line.strip()
    )
    head = list(islice(lines, _SAMPLE_LINES))
    header = HEADER.fullmatch(head[0][1]) if head else None
    if header or (head and _numbers_the_columns(head[0][1])):
        del head[0]
    # A quotation mark is a word too, so cells count as quoted only if every word is.
    quoted = all(_QUOTED_CELL.match(line) for _, line in head)
    sample = [_unquote(line) if quoted else line for _, line in head]
    widths = list(map(_trailing_numbers, sample))
    commonest = max(widths, key=widths.count, default=0)
    promised, width = map(int, header.groups() if header else (0, commonest))
    if sample and all(_DECIMAL.fullmatch(line.lstrip().partition(" ")[0]) for line in sample):
        raise InputError(f"{path} has numbers but no words. Start each line with its word.")

    found, cut = 0, []
    for number, line in chain(head, lines):
        if not (entry := _parse(_unquote(line) if quoted else line, width)):
            raise InputError(
                f"{path}, line {number}: expected a word and {width or 'its'} numbers, separated "
                f"by spaces, with decimal points, but found {line[:40]!r}. Fix or delete the line."
            )
        found += 1
        if not _UNDECODED.search(entry[0]):
            yield entry
        elif _UNDECODED.search(_CUT_CHARACTER.sub("", entry[0])):
            raise InputError(
                f"{path}, line {number}: this is not UTF-8. Save the whole file as UTF-8."
            )
        else:  # word2vec and GloVe cut long words after a number of bytes
            cut.append(number)
    if cut:
        more = f", as are {len(cut) - 1:,} more" if cut[1:] else ""
        warn(f"{path}, line {cut[0]}: the word is cut inside a character, and is left out{more}.")
    if found < promised:
        raise InputError(
            f"{path} is cut short: its first line promises {promised:,} vectors, and it has "
            f"{found:,}. If that is meant, delete the first line."
        )


def _lines(path: Path, given: str | None) -> Iterator[str]:
    """Decode the lines. Detection ignores truncated characters, which suggest a wrong encoding."""
    with open_bytes(path) as raw:
        rest = _CUT_BYTES.sub(b"", sample := encoding_sample(raw))
        encoding = detect_encoding(sample if rest.isascii() else rest, str(path), given)
        raw.seek(0)
        yield from decode_lines(raw, str(path), encoding, errors="surrogateescape")


def _parse(line: str, width: int) -> Entry | None:
    word, *fields = (re.sub(" +", " ", line) if "  " in line else line).rsplit(" ", width)
    word = word.strip(" ")
    has_more_numbers = " " in word and _DECIMAL.fullmatch(word.rpartition(" ")[2])
    if not 0 < width == len(fields) or has_more_numbers:
        return None
    try:
        return word, np.array(fields, dtype=np.float32)
    except ValueError:
        return None


def _unquote(line: str) -> str:
    return _QUOTED_CELL.sub(lambda cell: re.sub(r'["\\]"', '"', cell[1]), line)


def _numbers_the_columns(line: str) -> bool:
    """Whether the line is a data frame's header, such as `word 0 1 2`."""
    cells = line.split(" ")[1:]
    counts = (list(map(str, range(first, first + len(cells)))) for first in (0, 1))
    return len(cells) > 2 and cells in counts


def _trailing_numbers(line: str) -> int:
    count = 0
    for field in reversed(line.split()[1:]):
        try:
            float(field)
        except ValueError:
            break
        count += 1
    return count
