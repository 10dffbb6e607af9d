"""The finished catalog onto each node."""

import fcntl
import os
import shutil
import time
from pathlib import Path

from entitype.common.cache import cached
from entitype.common.manifest import Format
from entitype.pipeline import storage
from entitype.pipeline.catalog import Catalog
from entitype.pipeline.catalog.tables import ARRAYS, CATALOG, array_file
from entitype.pipeline.job.context import Worker
from entitype.pipeline.job.workspace import CATALOG_FOLDER, Record, task_file

CATALOG_FILES = (*map(array_file, ARRAYS), CATALOG.file_name)

_COPY = Format("catalog-copy", 1, CATALOG.made_by, file_name="copy.json", checked=CATALOG_FILES)
_UNUSED_COPY_SECONDS = 24 * 3600


def open_catalog(worker: Worker) -> Catalog:
    """Mapping a file over a network is slow and fragile, so each node maps a copy of its own."""
    [task] = worker.plan.tasks["catalog"]
    stored = worker.workspace.name(task_file(task, CATALOG_FOLDER))
    if worker.on_one_machine and storage.is_local(stored) and not worker.plan.settings.scratch:
        return Catalog.open(Path(stored))

    def fill(folder: Path) -> Record:
        for file in CATALOG_FILES:
            storage.copy(f"{stored}/{file}", str(folder / file))
        return {}

    copies = worker.scratch() / f"entitype-catalogs-{os.getuid()}"
    copies.mkdir(mode=0o700, exist_ok=True)
    copy = copies / worker.workspace.record(task)["fingerprint"]
    with (copies / ".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # sound here: the disk is this node's own
        cached(copy, _COPY, fill)
        os.utime(copy)
        for other in copies.glob("[!.]*"):
            if other.stat().st_mtime < time.time() - _UNUSED_COPY_SECONDS:
                shutil.rmtree(other)
        return Catalog.open(copy)
