"""Writes the catalog's typed titles as word pieces, which pretraining swaps into the rows.

A type table has many more names than a small wiki mentions.
"""

import numpy as np
import pyarrow as pa
import xxhash

from entitype.common.arrays import ranges
from entitype.common.shards import NAMES_SCHEMA
from entitype.pipeline.catalog.qualifiers import before_commas, unqualified
from entitype.pipeline.columns.characters import Joined
from entitype.pipeline.job.context import Worker
from entitype.pipeline.job.plan import Task
from entitype.pipeline.job.tasks.catalog import open_catalog
from entitype.pipeline.job.tasks.sample import open_word_cutter
from entitype.pipeline.job.workspace import task_file
from entitype.pipeline.mentions.type_sets import TypeSets

_TITLES_AT_ONCE = 50_000
_MOST_PIECES = 32


def write_titles(worker: Worker, task: Task) -> None:
    catalog, cutter = open_catalog(worker), worker.once(open_word_cutter)
    first_labels = TypeSets(catalog).first_labels
    typed, count, digest = np.flatnonzero(catalog.typed), 0, xxhash.xxh3_64()
    with worker.workspace.table_writer(file := task_file(task, "titles"), NAMES_SCHEMA) as writer:
        for start in range(0, max(1, len(typed)), _TITLES_AT_ONCE):
            entities = typed[start : start + _TITLES_AT_ONCE]
            names = Joined.of(before_commas(unqualified(catalog.titles(entities))))
            words = cutter.cut(names.text, names.codes, names.starts, _MOST_PIECES + 1)
            edges = np.searchsorted(words.starts, np.append(names.starts, len(names.text)))
            sizes = np.diff(firsts := words.first_pieces[edges])
            kept = np.flatnonzero((sizes > 0) & (sizes <= _MOST_PIECES))
            columns = (
                first_labels[catalog.type_set_of[entities[kept]]],
                np.append(0, np.cumsum(sizes[kept])),
                words.pieces[ranges(firsts[kept], sizes[kept])],
                words.first_pieces[edges[kept + 1] - 1] - firsts[kept],
            )
            labels, offsets, pieces, last_words = (one.astype(np.int32) for one in columns)
            lists = pa.ListArray.from_arrays(offsets, pieces)
            writer.write_table(pa.table([labels, lists, last_words], schema=NAMES_SCHEMA))
            count += len(kept)
            digest.update(np.concatenate([labels, offsets, pieces, last_words]).data)
    worker.workspace.complete(task, [file], {"count": count, "digest": digest.hexdigest()})
