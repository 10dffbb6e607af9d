"""log.jsonl, and the same figures for TensorBoard."""

import io
import json
import time
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from tensorboard.compat.proto.event_pb2 import Event
from torch.utils.tensorboard import RecordWriter

from entitype.common.files import write_bytes

Line = Mapping[str, Any]


class TrainingLog:
    """Writes are made at once, in the caller's thread, so that a full disk is an ordinary error."""

    def __init__(self, folder: Path) -> None:
        self._lines = folder / "log.jsonl"
        self._events = folder / "tensorboard" / f"events.out.tfevents.{time.time_ns()}.entitype"

    def rewind(self, step: int) -> None:
        """Forget what followed `step`, so that steps taken twice are logged once."""
        kept = [line for line in self._read() if step and line["step"] <= step]
        write_bytes(self._lines, _as_json(kept))
        older = list(self._events.parent.glob("events.out.tfevents.*.entitype"))
        write_bytes(self._events, _as_events(kept))
        for path in older:
            path.unlink()

    def add(self, line: Line) -> None:
        for path, content in (self._lines, _as_json([line])), (self._events, _as_events([line])):
            try:
                with path.open("ab") as file:
                    file.write(content)
            except OSError as error:
                error.filename = str(path)
                raise

    def _read(self) -> Iterator[Line]:
        for text in self._lines.read_bytes().splitlines() if self._lines.exists() else ():
            try:
                yield json.loads(text)
            except ValueError:
                continue  # a job was killed in mid-line


def _as_json(lines: Iterable[Line]) -> bytes:
    return "".join(json.dumps(line) + "\n" for line in lines).encode()


def _as_events(lines: Iterable[Line]) -> bytes:
    content = io.BytesIO()
    writer = RecordWriter(content)  # `SummaryWriter` would fail in a background thread
    for line in lines:
        event = Event(step=line["step"], wall_time=line.get("time"))
        groups = {"train": line} | {name: line.get(name, {}) for name in ("validation", "probe")}
        for group, figures in groups.items():
            for name, figure in figures.items():
                if isinstance(figure, int | float) and name not in ("step", "time"):
                    event.summary.value.add(tag=f"{group}/{name}", simple_value=figure)
        writer.write(event.SerializeToString())
    return content.getvalue()
