"""The name table of a synthetic corpus of English Wikipedia's size: memory, time and matching.

The job's own tasks run, each step in a new process. Those that read one split run on the first
alone, which has a real split's size, beside a catalog and a list of phrases of full size. The other
splits repeat its counts, under new keys until there are enough names, so the tasks that gather and
merge read as many counts as a whole dump gives. Last, pretraining's lexicon is filled from it.
"""

import argparse
import shutil
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchmarks import english
from benchmarks.english import worker_at
from benchmarks.harness import SCRATCH, cpu_seconds, report, side
from entitype.common.arrays import mix
from entitype.common.names.cells import CELLS
from entitype.common.names.matching import find_matches
from entitype.common.names.table import NameTable
from entitype.common.pieces import WordPieces
from entitype.common.shards import NAME_TABLE_FOLDER
from entitype.pipeline.catalog.facts import FACTS, FACTS_PER_BATCH, Role
from entitype.pipeline.catalog.format import CatalogWriter, text_arrays
from entitype.pipeline.job.ranges import write_ranges
from entitype.pipeline.job.workspace import CATALOG_FOLDER, task_file, tokenizer_file
from entitype.pipeline.shards.vocabulary import train_vocabulary

_BY_SPLIT = ("names", "plain")
_NAMES, _ENTITIES, _REDIRECTS = 20e6, 7e6, 11e6
# Of one split. A sentence is a name of two words among 18 others.
_ROWS, _SENTENCES_A_ROW, _WORDS_A_SENTENCE, _ANCHORS = 12_500, 16, 20, 150_000
_LABELS = [f"/type/{number}" for number in range(113)]
_SYLLABLES = pa.array([consonant + vowel for consonant in "bdfghklmnprstvwz" for vowel in "aeiou"])
_VOCABULARY = 2_000_000
_SENTENCES_MATCHED, _SENTENCES_AT_ONCE = 50_000, 1000


def prepare(folder: str, scale: float) -> dict[str, int]:
    """What the earlier steps would leave: a catalog, word pieces, and the first split's files."""
    worker, rng = worker_at(folder, scale), np.random.default_rng(0)
    workspace, tasks = worker.workspace, worker.plan.tasks
    keys, redirects = (
        np.sort(rng.integers(1 << 64, size=round(count * scale), dtype=np.uint64))
        for count in (_ENTITIES, _REDIRECTS)
    )
    tables = CatalogWriter(Path(workspace.name(task_file(tasks["catalog"][0], CATALOG_FOLDER))))
    typed = rng.random(len(keys)) < 0.75
    tables.append(
        {
            "keys": keys,
            **text_arrays("title", _names(np.arange(len(keys)))),
            "type_set": typed * rng.integers(1, len(_LABELS) + 1, len(keys)),
            "redirect_keys": redirects,
            "redirect_entities": rng.integers(len(keys), size=len(redirects)),
        }
    )
    tables.finish([[], *([label] for label in _LABELS)], {})
    workspace.complete(tasks["catalog"][0], [], {"labels": _LABELS})

    own = redirects[:: len(tasks["pages"])]
    linked = rng.integers(_ENTITIES, size=_ANCHORS + len(own))
    roles = np.repeat([Role.ANCHOR, Role.REDIRECT], [_ANCHORS, len(own)])
    targets, ones = np.append(keys[linked[:_ANCHORS] % len(keys)], own), np.ones(len(roles), int)
    facts = [roles, targets, _names(linked), targets, ones, pa.nulls(len(roles))]
    with workspace.table_writer(task_file(tasks["pages"][0], "facts"), FACTS) as writer:
        writer.write_table(pa.table(facts, schema=FACTS), FACTS_PER_BATCH)

    rows, file = _rows(rng), task_file(tasks["shards"][0], "train")
    with workspace.table_writer(file, rows.schema) as writer:
        writer.write_table(rows, 512)
    workspace.complete(tasks["shards"][0], [file], {"places": {file: file}})
    vocabulary = train_vocabulary(rows["text"][:200].to_pylist(), 8000)
    Path(workspace.name(tokenizer_file(worker.plan))).parent.mkdir()
    Path(workspace.name(tokenizer_file(worker.plan))).write_text(vocabulary.serialized)
    return {"splits": len(tasks["pages"])}


def run_tasks(folder: str, scale: float, product: str) -> dict[str, float]:
    return english.run_tasks(worker_at(folder, scale), product, 1 if product in _BY_SPLIT else None)


def repeat_counts(folder: str, scale: float, product: str) -> dict[str, int]:
    """Give every split the first one's cells. Splits with the same keys share a file."""
    worker = worker_at(folder, scale)
    workspace, tasks = worker.workspace, worker.plan.tasks[product]
    names, cells = (
        pa.ipc.open_file(workspace.name(task_file(first, "ranges"))).read_all()
        for first in (worker.plan.tasks["names"][0], tasks[0])
    )
    distinct = np.ceil(_NAMES * scale / len(pc.unique(names["key"])))
    for task in tasks[1:]:
        if task.part < distinct:
            keys = pa.array(cells["key"].to_numpy() * np.uint64(2 * task.part + 1))
            write_ranges(worker, task, CELLS, [cells.set_column(0, "key", keys).sort_by("key")])
        else:
            same = task_file(tasks[task.part % int(distinct)], "ranges")
            Path(workspace.name(task_file(task, "ranges"))).hardlink_to(workspace.name(same))
    return {"cells": len(cells) * len(tasks)}


def fill_lexicon(folder: str, scale: float) -> dict[str, float]:
    """As the first rank of pretraining does, at its start."""
    from entitype.pretrain.data.lexicon import word_counts

    worker = worker_at(folder, scale)
    pieces = WordPieces.load(Path(folder, tokenizer_file(worker.plan)))
    stored = Path(folder, task_file(worker.plan.tasks["name-table"][0], NAME_TABLE_FOLDER))
    return {"cpu_seconds": cpu_seconds(lambda: word_counts(NameTable.open(stored), pieces))}


def match(folder: str, scale: float) -> dict[str, float]:
    """From lists of tokens to all their matches, in the whole table, which is not pruned."""
    worker = worker_at(folder, scale)
    workspace, tasks = worker.workspace, worker.plan.tasks
    stored = Path(workspace.name(task_file(tasks["name-table"][0], NAME_TABLE_FOLDER)))
    rows = pa.concat_tables(workspace.tables(task_file(tasks["shards"][0], "train")))
    tokens = " ".join(rows["text"][: _SENTENCES_MATCHED // _SENTENCES_A_ROW].to_pylist()).split()
    table, lengths = NameTable.open(stored), np.full(_SENTENCES_AT_ONCE, _WORDS_A_SENTENCE)
    indexing = cpu_seconds(lambda: table.index)

    started, whole_names = time.process_time(), 0
    for first in range(0, len(tokens), lengths.sum()):
        forms: dict[str, int] = {}
        form_of = [forms.setdefault(t, len(forms)) for t in tokens[first : first + lengths.sum()]]
        _, starts, ends = find_matches(table, list(forms), np.array(form_of), lengths)
        whole_names += np.count_nonzero((starts % _WORDS_A_SENTENCE == 0) & (ends - starts == 2))
    seconds = time.process_time() - started
    if whole_names != _SENTENCES_MATCHED:
        raise SystemExit("The table is wrong.")
    return {
        "names": len(table),
        "mapped": sum(path.stat().st_size for path in stored.iterdir()) / 1e9,
        "seconds_to_index": indexing,
        "words_matched_a_second": len(tokens) / seconds,
    }


def _words(chances: np.ndarray) -> pa.Array:
    """Even chances, from 0 to 1, give words by Zipf's law. A commoner word is shorter."""
    ranks, size = (_VOCABULARY**chances).astype(int), len(_SYLLABLES)
    syllables = (
        _SYLLABLES.take(pa.array(ranks // size**place % size, mask=ranks < size**place))
        for place in range(4)
    )
    return pc.binary_join_element_wise(*syllables, "", null_handling="skip")


def _name_chances(numbers: np.ndarray) -> np.ndarray:
    """(names, 2) A name's words are of the rarer sort, and follow from its number."""
    return 0.4 + 0.6 * mix(numbers.astype(np.uint64)[:, None] * 2 + np.uint64([0, 1])) / 2.0**64


def _names(numbers: np.ndarray) -> pa.Array:
    words = map(_words, _name_chances(numbers).T)
    return pc.utf8_title(pc.binary_join_element_wise(*words, " "))


def _rows(rng: np.random.Generator) -> pa.Table:
    """The columns that the tasks read. Most plain words are common, and most names are rare."""
    sentences, words_a_row = _ROWS * _SENTENCES_A_ROW, _SENTENCES_A_ROW * _WORDS_A_SENTENCE
    chances = rng.random((sentences, _WORDS_A_SENTENCE)) ** 2
    named = (rng.random(sentences) ** 4 * _ENTITIES).astype(int)
    chances[:, :2] = _name_chances(named)
    words = _words(chances.ravel())
    sizes = pc.binary_length(words).to_numpy().reshape(_ROWS, words_a_row)
    ends = (sizes + 1).cumsum(1, np.int32) - 1
    mentions = {
        "start": (ends - sizes)[:, ::_WORDS_A_SENTENCE].ravel(),
        "end": ends[:, 1::_WORDS_A_SENTENCE].ravel(),
        "label": (named % len(_LABELS)).astype(np.int32),
        "kind": pa.repeat("name", sentences),
    }
    mentions = pa.StructArray.from_arrays(mentions.values(), list(mentions))
    sentence_ends = np.arange(1, _SENTENCES_A_ROW + 1, dtype=np.int32) * _WORDS_A_SENTENCE

    def by_row(values) -> pa.ListArray:
        return pa.ListArray.from_arrays(np.arange(_ROWS + 1) * (len(values) // _ROWS), values)

    return pa.table(
        {
            "text": pc.binary_join(by_row(words), " "),
            "word_ends": by_row(ends.ravel()),
            "sentence_ends": by_row(np.tile(sentence_ends, _ROWS)),
            "mentions": by_row(mentions),
            "untyped": by_row(mentions[:0]),
        }
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1.0, help="1 needs about 20 GB of disk")
    scale, folder = parser.parse_args().scale, SCRATCH / "name-table"
    shutil.rmtree(folder, ignore_errors=True)
    tasks, cells = {}, 0
    try:
        splits = side("name_table.prepare", folder, scale)["splits"]
        for product in ("titles", "names", "phrases", "plain", "counts", "name-table"):
            tasks[product] = side("name_table.run_tasks", folder, scale, product)
            if product in _BY_SPLIT:
                cells += side("name_table.repeat_counts", folder, scale, product)["cells"]
        matched = side("name_table.match", folder, scale)
        lexicon = side("name_table.fill_lexicon", folder, scale)
    finally:
        shutil.rmtree(folder, ignore_errors=True)

    def judged(figure: str, is_met: bool, target: str) -> str:
        return f"{figure} ({target}: {'met' if is_met else 'MISSED'})" if scale >= 1 else figure

    memory = max(task["peak_memory_mb"] for task in tasks.values()) * 2**20 / 1e9
    mapped, speed = matched["mapped"], matched["words_matched_a_second"]
    figures = {
        "counts_merged": cells,
        "tasks": tasks,
        "lexicon": lexicon,
        "peak_memory_of_a_task": judged(f"{memory:.2f} GB", memory < 8, "limit 8"),
        "mapped": judged(f"{mapped:.2f} GB", mapped < 2, "limit 2"),
        "seconds_to_index": matched["seconds_to_index"],
        "words_matched_a_second": judged(f"{speed:,.0f}", speed >= 5e5, "target 500,000"),
    }
    longest = english.projected(tasks, scale) | {"lexicon": lexicon["cpu_seconds"] / scale}
    figures |= english.longest_tasks(longest)
    words = splits * _ROWS * _SENTENCES_A_ROW * _WORDS_A_SENTENCE
    report(f"A name table of {matched['names']:,} names, from {words:,} synthetic words", figures)


if __name__ == "__main__":
    main()
