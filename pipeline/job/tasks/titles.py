"""The catalog's typed titles as word pieces, which pretraining swaps into the rows.

A type table knows many more names than a small wiki mentions.
"""

import numpy as np
import pyarrow as pa

from entitype.common.files import fingerprint
from entitype.common.shards import NAMES_SCHEMA
from entitype.common.words import split_words
from entitype.pipeline.job.context import Worker
from entitype.pipeline.job.plan import Task
from entitype.pipeline.job.tasks.catalog import open_catalog
from entitype.pipeline.job.tasks.sample import open_vocabulary
from entitype.pipeline.job.workspace import task_file
from entitype.pipeline.mentions.knowledge import split_qualifier
from entitype.pipeline.mentions.labels import corpus_labels

_TITLES_AT_ONCE = 500_000
_MOST_PIECES = 32


def write_titles(worker: Worker, task: Task) -> None:
    catalog, cut = open_catalog(worker), open_vocabulary(worker).cut
    numbers = {label: number for number, label in enumerate(corpus_labels(catalog.labels))}
    typed, count, digest = np.flatnonzero(catalog.typed), 0, list[str]()
    with worker.workspace.table_writer(file := task_file(task, "titles"), NAMES_SCHEMA) as writer:
        for start in range(0, max(1, len(typed)), _TITLES_AT_ONCE):
            names = []
            for entity in map(catalog.entity, typed[start : start + _TITLES_AT_ONCE].tolist()):
                name = split_qualifier(entity.title)[0].partition(", ")[0]
                words = [cut(name[start:end]) for start, end in split_words(name)]
                pieces = [piece for word in words for piece in word]
                if 0 < len(pieces) <= _MOST_PIECES:
                    names.append((numbers[entity.types[0]], pieces, len(pieces) - len(words[-1])))
            columns = list(zip(*names, strict=True)) or [()] * len(NAMES_SCHEMA)
            writer.write_table(pa.table(columns, schema=NAMES_SCHEMA))
            count, digest = count + len(names), [fingerprint(*digest, names)]
    worker.workspace.complete(task, [file], {"count": count, "digest": digest[0]})
