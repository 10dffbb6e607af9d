"""The tasks that one machine's workers share, in two files that count by their length.

Appending to a file is atomic on a local disk.
"""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from entitype.pipeline.job.plan import Task

T = TypeVar("T")

_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.001, 0.2
_SHARE_OF_THE_WAIT = 0.03  # by which a worker may be late


@dataclass(frozen=True)
class Queue:
    steps: Sequence[list[Task]]
    folder: Path

    def draw(self) -> Iterator[Task]:
        """The tasks that no other worker drew, each once the steps before its own have ended."""
        tasks: list[tuple[int, Task]] = []
        for step in self.steps:
            tasks += [(len(tasks), task) for task in step]
        (self.folder / "ended").touch()
        while (drawn := self._count("drawn")) <= len(tasks):
            earlier, task = tasks[drawn - 1]
            began = time.monotonic()
            while (self.folder / "ended").stat().st_size < earlier:
                pause = _SHORTEST_PAUSE + _SHARE_OF_THE_WAIT * (time.monotonic() - began)
                time.sleep(min(pause, _LONGEST_PAUSE))
            yield task

    def end(self, result: T) -> T:
        self._count("ended")
        return result

    def _count(self, name: str) -> int:
        with (self.folder / name).open("ab", buffering=0) as file:
            file.write(b".")
            return file.tell()
