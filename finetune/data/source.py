"""One file that is being read: what every reader needs, and where it reports."""

import reprlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from entitype.common.errors import InputError
from entitype.common.text import MAX_LINE, encoding_of, name_of, read_lines
from entitype.finetune.data import limits
from entitype.finetune.data.findings import Findings
from entitype.finetune.data.options import ReadOptions
from entitype.finetune.data.tags import Scheme

_SHORT = reprlib.Repr()
_SHORT.maxstring, _SHORT.maxlevel = 60, 2


def shown(value: object) -> str:
    """A user's value for a message: quoted, short, and without control characters."""
    return _SHORT.repr(value)


@dataclass
class Source:
    """A reader describes what it detected in `layout`, `scheme` and `unit`.

    A file that is not `labelled` is read for its words alone. With `strict`, entities whose tags
    break the rules of that scheme are left out. Read `as_written`, a text stays whole, as one
    sentence with its surface and ids.
    """

    path: Path
    options: ReadOptions
    findings: Findings
    labelled: bool = True
    strict: Scheme | None = None
    as_written: bool = False
    layout: list[str] = field(default_factory=list)
    scheme: Scheme | None = None
    unit: str = "line"

    @cached_property
    def name(self) -> str:
        return name_of(self.path)

    @cached_property
    def encoding(self) -> str:
        return self.options.encoding or encoding_of(self.path, has_flag=True)

    @property
    def wants_labels(self) -> bool:
        return self.labelled and self.options.columns.get("tag") != "none"

    def lines(self, limit: int = MAX_LINE, *, ends: bool = False) -> Iterator[str]:
        return read_lines(self.path, self.encoding, limit=limit, has_flag=True, ends=ends)

    def whole_text(self, remedy: str, *, ends: bool = False) -> str:
        lines, size = [], 0
        for line in self.lines(ends=ends):
            lines.append(line)
            if (size := size + len(line) + 1) > limits.WHOLE_FILE_CHARACTERS:
                limit = f"{limits.WHOLE_FILE_CHARACTERS:,} characters"
                raise self.error(0, f"the limit for a file of this kind is {limit}. {remedy}")
        return ("" if ends else "\n").join(lines)

    def place(self, line: int) -> str:
        return f"{self.name}, {self.unit} {line}" if line else self.name

    def report(self, kind: str, line: int, detail: str) -> None:
        self.findings.add(kind, self.place(line), detail)

    def error(self, line: int, message: str) -> InputError:
        return InputError(f"{self.place(line)}: {message}")
