"""Which stages are finished.

A stage that succeeds leaves an empty receipt, named by its key. As with `make`, the stage counts as
finished for as long as the receipt is no older than its result and the results that it read.
"""

import os
from collections.abc import Iterable
from pathlib import Path

from entitype.common.errors import InputError
from entitype.launch.chain.stage import Stage


class Receipts:
    def __init__(self, out: Path) -> None:
        self.folder = out / ".receipts"

    def pending(self, stages: Iterable[Stage]) -> list[Stage]:
        return [stage for stage in stages if not self._is_finished(stage)]

    def refuse_foreign_result(self, stage: Stage) -> None:
        """Refuse to replace a file without a manifest, unless this stage wrote it as it is."""
        folder = self.folder / stage.name
        if not os.path.lexists(stage.result):
            return
        written = stage.result.lstat().st_mtime_ns
        if not folder.is_dir() or any(r.stat().st_mtime_ns < written for r in folder.iterdir()):
            raise InputError(
                f"{stage.result} is not as this recipe wrote it, and would be replaced. "
                "Move it away, or choose another folder."
            )

    def begin(self, stage: Stage) -> Path:
        """Forget the stage's earlier runs, and return the file to touch when this one has ended."""
        receipt = self._path(stage)
        receipt.parent.mkdir(parents=True, exist_ok=True)
        for older in receipt.parent.glob("[0-9a-f]" * len(stage.key)):
            if not older.stat().st_size:
                older.unlink()
        return receipt

    def _path(self, stage: Stage) -> Path:
        return self.folder / stage.name / stage.key

    def _is_finished(self, stage: Stage) -> bool:
        try:
            ended = self._path(stage).stat().st_mtime_ns
            written = max(done.result.stat().st_mtime_ns for done in (stage, *stage.after))
        except (FileNotFoundError, NotADirectoryError):
            return False
        return written <= ended and not self.pending(stage.after)
