"""Chooses the terms in four steps.

The ranges of entities and the type tables give candidates, and one task indexes them. Each split
counts their document frequency, and one task keeps those that are rare or often linked.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pyarrow as pa

from entitype.common.arrays import Integers
from entitype.common.files import checksum
from entitype.pipeline.catalog.facts import Role
from entitype.pipeline.catalog.format import keys_of
from entitype.pipeline.columns.characters import codes_of
from entitype.pipeline.columns.hashing import Slots, grouped, numbered
from entitype.pipeline.columns.places import last_up_to
from entitype.pipeline.columns.strings import Strings, lengths, strings
from entitype.pipeline.job.context import Worker
from entitype.pipeline.job.local_copies import local_folder
from entitype.pipeline.job.plan import Task
from entitype.pipeline.job.ranges import read_arrays, write_arrays
from entitype.pipeline.job.tasks.catalog import open_catalog
from entitype.pipeline.job.workspace import TOP_N, Record, task_file
from entitype.pipeline.mentions.term_index import Arrays, find_terms, index_slots, spellings
from entitype.pipeline.mentions.terms import TermFinder, are_terms, distinct

_AT_ONCE = 100_000
_FOLDER, _FILE = "term-table", "slots.npy"


def find_candidates(worker: Worker, task: Task) -> None:
    catalog = worker.once(open_catalog)
    finder, parts = TermFinder(catalog, worker.plan.wiki().language), worker.plan.ranges
    start, end = (len(catalog) * edge // parts for edge in (task.part, task.part + 1))
    found = finder.candidates(np.arange(0))
    for first, last in pairwise([*range(start, end, _AT_ONCE), end]):
        found += finder.candidates(np.arange(first, last))
    for table in worker.plan.tasks["tables"][task.part :: parts]:
        for facts in worker.workspace.tables(task_file(table, "facts"), ["role", "key", "text"]):
            listed = facts.filter(facts["role"].to_numpy() == Role.LOWER_CASE)
            found += finder.listed(strings(listed["text"].to_pylist()), listed["key"].to_numpy())
    arrays = {
        "texts": pa.array(found.texts, pa.string()),
        "plurals": pa.array(finder.plurals(found.texts), pa.string()),
        "entities": found.entities,
        "links": found.links,
    }
    worker.workspace.complete(task, [write_arrays(worker, task, arrays)], {})


def index_candidates(worker: Worker, task: Task) -> None:
    found = _candidates(worker)
    slots = index_slots(_spellings(found, np.arange(len(found["links"])), capitals=False))
    _write_index(worker, task, slots, {})


def count_candidates(worker: Worker, task: Task) -> None:
    slots, source = worker.once(_candidate_index), worker.plan.tasks["pages"][task.part]
    held, articles = [np.zeros(0, np.int64)], 0
    for rows in worker.workspace.tables(task_file(source, "articles"), ["text"]):
        texts = rows["text"].to_pylist()
        starts, _, terms = find_terms(slots, codes_of("".join(texts)))
        owners = last_up_to(np.cumsum(sizes := lengths(texts)) - sizes, starts)
        held.append(terms[numbered(grouped(terms, owners))[1]])
        articles += len(texts)
    terms, frequencies = np.unique(np.concatenate(held), return_counts=True)
    file = write_arrays(worker, task, {"terms": terms, "holders": frequencies})
    worker.workspace.complete(task, [file], {"articles": articles})


def choose_terms(worker: Worker, task: Task) -> None:
    found, articles = _candidates(worker), 0
    frequencies = np.zeros(len(found["links"]), np.int64)
    for source in worker.plan.tasks["holders"]:
        counted = read_arrays(worker, source)
        frequencies[counted["terms"]] += counted["holders"]
        articles += worker.workspace.record(source)["articles"]
    kept = are_terms(found["links"], frequencies, articles)
    found = {name: column[kept] for name, column in found.items()}
    slots = index_slots(_spellings(found, found["entities"], capitals=True))
    frequencies = frequencies[kept]
    commonest = np.lexsort((found["entities"], -frequencies))[:TOP_N]
    by_term = dict(zip(found["texts"][commonest], frequencies[commonest].tolist(), strict=True))
    _write_index(worker, task, slots, {"terms": len(frequencies), "by_term": by_term})


def open_terms(worker: Worker) -> Slots:
    """Open the index for `find_terms`, in which a term's number is its entity id."""
    return _index(worker, "terms")


def _candidate_index(worker: Worker) -> Slots:
    return _index(worker, "candidate-index")


def _index(worker: Worker, product: str) -> Slots:
    with local_folder(worker, worker.plan.tasks[product][0], _FOLDER, (_FILE,)) as folder:
        return np.asarray(np.load(folder / _FILE, mmap_mode="r"))


def _write_index(worker: Worker, task: Task, slots: Slots, counts: Record) -> None:
    with worker.building(task, _FOLDER, [_FILE]) as (folder, record):
        np.save(folder / _FILE, slots)
        record |= {"fingerprint": checksum(folder / _FILE), **counts}


def _candidates(worker: Worker) -> Arrays:
    """Return the candidates, each text once, in an order that does not depend on the ranges."""
    parts = [read_arrays(worker, task) for task in worker.plan.tasks["candidates"]]
    found = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    keys = keys_of(pa.array(found["texts"], pa.string())).view(np.int64)
    best, links = distinct(keys, found["entities"], found["links"])
    return {name: column[best] for name, column in found.items()} | {"links": links}


def _spellings(found: Arrays, terms: Integers, *, capitals: bool) -> Iterator[Arrays]:
    for form in ("texts", "plurals"):
        for start in range(0, max(1, len(terms)), _AT_ONCE):
            texts, numbers = found[form][start : start + _AT_ONCE], terms[start : start + _AT_ONCE]
            yield spellings(texts, numbers)
            if capitals:
                yield spellings(_capitalised(texts), numbers)


def _capitalised(texts: Strings) -> Strings:
    return strings(text[0].upper() + text[1:] for text in texts.tolist())
