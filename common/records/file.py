"""One file that is being read: its bytes and lines, and the places that messages name."""

import codecs
import reprlib
from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any, BinaryIO, ClassVar

from entitype.common.errors import InputError
from entitype.common.records.findings import Findings
from entitype.common.records.folders import partition_of
from entitype.common.records.options import RecordOptions
from entitype.common.text import (
    MAX_LINE,
    decode_lines,
    detect_encoding,
    encoding_sample,
    name_of,
    open_bytes,
)

# A record's number, which `RecordFile.place` spells out, and its value.
Record = tuple[int, Any]

_SHORT = reprlib.Repr()
_SHORT.maxstring, _SHORT.maxlevel = 60, 2


def quote_value(value: object) -> str:
    """A user's value for a message: quoted, short, and without control characters."""
    return _SHORT.repr(value)


@dataclass
class RecordFile:
    """A file of records. Its reader sets `unit` to what their numbers count, such as lines."""

    path: Path
    options: RecordOptions = field(default_factory=RecordOptions)
    findings: Findings = field(default_factory=Findings)
    unit: str = field(default="line", kw_only=True)

    has_quote_flags: ClassVar[bool] = False

    @cached_property
    def name(self) -> str:
        return name_of(self.path)

    @cached_property
    def encoding(self) -> str:
        with self.open() as raw:
            return detect_encoding(encoding_sample(raw), self.name, self.options.encoding)

    @cached_property
    def partition(self) -> dict[str, Any]:
        return partition_of(self.path)

    def with_partition(self, record: dict[str, Any]) -> dict[str, Any]:
        for key, value in self.partition.items():
            record.setdefault(key, value)
        return record

    def open(self) -> AbstractContextManager[BinaryIO]:
        return open_bytes(self.path)

    def lines(self, limit: int = MAX_LINE, *, ends: bool = False) -> Iterator[str]:
        """The decoded lines. Each call starts at the top of the file."""
        encoding = self.encoding
        with self.open() as raw:
            yield from decode_lines(raw, self.name, encoding, limit=limit, ends=ends)

    def has_character(self, character: str) -> bool:
        """Whether the file contains the character. This is much faster than searching its lines."""
        encoding = self.encoding
        with self.open() as raw:
            blocks = codecs.iterdecode(iter(partial(raw.read, 1 << 16), b""), encoding, "ignore")
            return any(character in block for block in blocks)

    def whole_text(self, remedy: str, *, ends: bool = False) -> str:
        lines, size = [], 0
        for line in self.lines(ends=ends):
            lines.append(line)
            if (size := size + len(line) + 1) > MAX_LINE:
                limit = f"{MAX_LINE:,} characters"
                raise self.error(0, f"the limit for a file of this kind is {limit}. {remedy}")
        return ("" if ends else "\n").join(lines)

    def place(self, line: int) -> str:
        return f"{self.name}, {self.unit} {line}" if line else self.name

    def report(self, kind: str, line: int, detail: str) -> None:
        self.findings.add(kind, self.place(line), detail)

    def error(self, line: int, message: str) -> InputError:
        return InputError(f"{self.place(line)}: {message}")
