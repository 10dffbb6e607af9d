"""Chooses the validation articles, and the sample that a vocabulary is trained on.

Both are chosen by the hash of the title, so neither depends on how the dump was cut or ordered.
"""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from entitype.common.errors import InputError
from entitype.common.pieces import WordPieces
from entitype.pipeline import storage
from entitype.pipeline.job.context import Worker
from entitype.pipeline.job.plan import Task
from entitype.pipeline.job.workspace import task_file, tokenizer_file
from entitype.pipeline.settings import ValidationSettings
from entitype.pipeline.shards.vocabulary import train_vocabulary
from entitype.pipeline.shards.words import WordCutter


def choose_samples(worker: Worker, task: Task) -> None:
    settings, workspace = worker.plan.settings, worker.workspace
    files = [task_file(source, "articles") for source in worker.plan.tasks["pages"]]
    found = [rows["key"].to_numpy() for file in files for rows in workspace.tables(file, ["key"])]
    keys = np.unique(np.concatenate([np.empty(0, np.uint64), *found]))
    if not len(keys):
        raise _no_articles(worker)

    written = []
    if worker.plan.tokenizer is None:
        texts = _texts(worker, files, int(keys[-min(len(keys), settings.vocabulary_articles)]))
        vocabulary = train_vocabulary(texts, settings.vocabulary_size)
        written.append(tokenizer_file(worker.plan))
        storage.write_bytes(workspace.name(written[0]), vocabulary.serialized.encode())
    first_training_key = int(keys[validation_size(len(keys), settings.validation)])
    workspace.complete(task, written, {"first_training_key": first_training_key})


def open_word_cutter(worker: Worker) -> WordCutter:
    serialized = storage.read_bytes(worker.workspace.name(tokenizer_file(worker.plan)))
    return WordCutter(WordPieces(serialized.decode()))


def validation_size(articles: int, settings: ValidationSettings) -> int:
    wanted = max(1, round(articles * settings.share))
    return min(wanted, settings.max_articles, articles - 1)


def _texts(worker: Worker, files: list[str], lowest_key: int) -> Iterator[str]:
    for file in files:
        for rows in worker.workspace.tables(file, ["key", "text"]):
            yield from rows["text"].filter(rows["key"].to_numpy() >= lowest_key).to_pylist()


def _no_articles(worker: Worker) -> InputError:
    counts: Counter[str] = Counter()
    for source in worker.plan.tasks["pages"]:
        record = worker.workspace.record(source)
        counts.update(record["counts"])
        counts.update({f"skipped ({why})": count for why, count in record["skipped"].items()})
    found = ", ".join(f"{name.replace('_', ' ')}: {count:,}" for name, count in (+counts).items())
    names = ", ".join(worker.plan.settings.dumps)
    remedy = "documents that hold text" if worker.plan.documents else "a pages-articles dump"
    if counts["other_namespaces"]:
        remedy += ", or name the namespaces of the articles with --namespace"
    return InputError(
        f"There are no articles with prose in {names} ({found or 'no whole page'}). Give {remedy}."
    )
