"""Where a command's single output goes: a file that the user names, or standard output."""

import os
import shutil
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO

from entitype.common.errors import InputError
from entitype.common.files import atomic
from entitype.common.output.layouts import LAYOUTS
from entitype.common.output.survey import LocalFiles, Survey

_DEEPEST_FILE = 4  # how many levels below its folder a layout's file may lie


class Destination:
    """An output file. Create it before the work, as it refuses an input or a stage's file.

    An input may be a folder, or "-" for standard input.
    """

    def __init__(self, out: Path | None, inputs: Iterable[Path | str] = ()) -> None:
        self.out = out
        if out and out.is_dir():
            raise InputError(f"{out} is a folder. Give the name of a file.")
        if out and out.is_file():
            if any(_is_part_of(out, str(name)) for name in inputs):
                raise InputError(f"{out} is an input, and would be replaced. Choose another name.")
            _refuse_part_of_a_result(out)
            if not os.access(out, os.W_OK):
                raise InputError(f"{out} is read-only. Choose another name.")

    def write(self, chunks: Iterable[str | bytes]) -> None:
        """A file appears only when complete, and keeps its mode.

        A stream gets each chunk at once.
        """
        if self.out is None:
            _stream(chunks, sys.stdout.buffer)
        elif _is_stream(self.out):
            with self.out.open("ab") as stream:
                _stream(chunks, stream)
        else:
            target = self.out.resolve()
            with atomic(target) as draft, draft.open("wb") as file:
                if target.exists():
                    shutil.copymode(target, draft)
                file.writelines(map(_encoded, chunks))


def _is_part_of(out: Path, name: str) -> bool:
    path = Path("/dev/stdin" if name == "-" else name).expanduser()
    return path.exists() and any(map(path.samefile, (out, *out.resolve().parents)))


def _refuse_part_of_a_result(out: Path) -> None:
    target = out.resolve()
    for folder in target.parents[:_DEEPEST_FILE]:
        for layout in LAYOUTS:
            ours = {folder / name for name in Survey.of(LocalFiles(folder), layout).ours}
            if ours & {target, *target.parents}:
                raise InputError(
                    f"{out} is part of the {layout.kind} in {folder}, and would be replaced. "
                    "Choose another name."
                )


def _is_stream(out: Path) -> bool:
    """A pipe, a device, or a name for an open file, such as /dev/stdout."""
    folder = out.parent.resolve()
    is_open_file = folder == Path("/dev") or folder.match("/proc/*/fd")
    return out.exists() and (is_open_file or not out.is_file())


def _stream(chunks: Iterable[str | bytes], stream: BinaryIO) -> None:
    for chunk in chunks:
        stream.write(_encoded(chunk))
        stream.flush()


def _encoded(chunk: str | bytes) -> bytes:
    return chunk.encode() if isinstance(chunk, str) else chunk
