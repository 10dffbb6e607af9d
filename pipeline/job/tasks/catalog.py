"""Opens the finished catalog in a worker."""

from entitype.pipeline.catalog import Catalog
from entitype.pipeline.catalog.format import ARRAYS, CATALOG, array_file
from entitype.pipeline.job.context import Worker
from entitype.pipeline.job.local_copies import local_folder
from entitype.pipeline.job.workspace import CATALOG_FOLDER

CATALOG_FILES = (*map(array_file, ARRAYS), CATALOG.file_name)


def open_catalog(worker: Worker) -> Catalog:
    [task] = worker.plan.tasks["catalog"]
    with local_folder(worker, task, CATALOG_FOLDER, CATALOG_FILES) as folder:
        return Catalog.open(folder)
