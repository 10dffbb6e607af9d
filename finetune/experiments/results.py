"""What a finished run leaves beside its tagger, so that a report needs no model."""

from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ValidationError

from entitype.common.files import fingerprint, write_bytes
from entitype.finetune.experiments.experiment import Run
from entitype.finetune.settings import TaggerSettings
from entitype.formats.sentences import Span

_FILE = "result.json"


class TaggedSet(BaseModel):
    """A run's entities for each sentence of one file."""

    stamp: str
    entities: list[list[Span]]
    las: float | None = None
    """The labelled attachment score of predicted trees."""
    gates: list[int] | None = None
    """A histogram of the Syn-LSTM's m gate."""


class Result(BaseModel):
    stamp: str
    metrics: dict[str, Any]
    settings: TaggerSettings
    """The settings that the tagger was trained with, including defaults that depend on its data."""
    sets: dict[str, TaggedSet]

    @classmethod
    def of(cls, run: Run) -> Self | None:
        """Load a run's result, or return None unless it finished with these settings and files."""
        try:
            result = cls.model_validate_json((run.folder / _FILE).read_bytes())
        except (FileNotFoundError, ValidationError):
            return None
        stamps = {name: tagged.stamp for name, tagged in result.sets.items()}
        scored = all(stamps.get(name) == file_stamp(path) for name, path in run.sets.items())
        return result if scored and result.stamp == run_stamp(run) else None

    def save(self, run: Run) -> None:
        write_bytes(run.folder / _FILE, self.model_dump_json().encode())

    @staticmethod
    def delete(run: Run) -> None:
        (run.folder / _FILE).unlink(missing_ok=True)


def run_stamp(run: Run) -> str:
    """Return a cheap fingerprint of everything that could change the run's tagger.

    Merely touching a file changes it too. That costs no training, since the tagger's own
    fingerprint depends on the files' content.
    """
    sources = [run.train, run.sets.get("dev"), *run.settings.sources]
    settings = run.settings.as_stated("device")
    return fingerprint(settings, [file_stamp(source) for source in sources if source])


def file_stamp(source: str) -> str:
    """Hash the sizes and times of a file or a folder's files, or the name of a hub model."""
    path = Path(source)
    files = sorted(path.rglob("[!.]*")) if path.is_dir() else [path]
    states = [file.stat() for file in files if file.is_file()]
    return fingerprint([(state.st_size, state.st_mtime_ns) for state in states] or source)
