"""Training LS vectors: fastText over a corpus in which mentions also appear as their types."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import torch

from entitype.common.errors import InputError
from entitype.common.files import fingerprint
from entitype.common.output import OutputFolder, layouts
from entitype.common.progress import note, progress
from entitype.common.shards import Corpus
from entitype.finetune.features.ls.settings import LsSettings
from entitype.finetune.features.ls.table import LONGEST_NGRAM, LS, SHORTEST_NGRAM, LsTable

_COLUMNS = ("text", "word_starts", "word_ends", "sentence_ends", "mentions")


def train_ls(settings: LsSettings, corpus_folder: Path, out: Path) -> LsTable:
    """Write the vectors at `out`, unless they are already there. Older ones are set aside."""
    corpus = Corpus.open(corpus_folder)
    record = {"corpus": corpus.fingerprint, "settings": settings.model_dump(exclude={"workers"})}
    output = OutputFolder(out, layouts.LS)
    output.check([corpus_folder])
    if (out / LS.file_name).exists() and record.items() <= LS.read(out).items():
        note(f"{out} already holds these vectors.")
        return LsTable.load(out)

    with output.held(), output.replacing() as draft:
        # The text is as large as the corpus, so it goes with the result and not into /tmp.
        _write_sentences(corpus, text := draft / "sentences.txt")
        space = train_fasttext(text, settings, corpus.labels)
        text.unlink()
        table = extract_table(space, corpus.labels, record)
        table.save(draft)
    if rare := sorted({*corpus.labels} - {*table.types}):
        note(f"Types with under {settings.least_count} mentions are left out: {', '.join(rare)}")
    return table


def sentences(row: Mapping[str, Any]) -> Iterator[list[str]]:
    """Yield each sentence in lower case, and then again with its mentions replaced by types."""
    starts = row["word_starts"]
    words = [row["text"][a:b].lower() for a, b in zip(starts, row["word_ends"], strict=True)]
    typed: list[str | None] = list(words)
    for mention in row["mentions"]:
        first, end = bisect_left(starts, mention["start"]), bisect_left(starts, mention["end"])
        typed[first:end] = [type_token(mention["type"]), *[None] * (end - first - 1)]
    for start, end in pairwise([0, *row["sentence_ends"]]):
        yield words[start:end]
        if typed[start:end] != words[start:end]:
            yield list(filter(None, typed[start:end]))


def type_token(label: str) -> str:
    """Return a type's token. It starts with a slash, so it cannot be a word of the corpus."""
    return "/" + "_".join(label.removeprefix("/").split())


def train_fasttext(text: Path, settings: LsSettings, labels: Sequence[str]) -> Any:
    """Return gensim's vectors for the words and types of a file with one sentence on each line."""
    from gensim.models import FastText
    from gensim.models.callbacks import CallbackAny2Vec

    class ShowEpochs(CallbackAny2Vec):  # type: ignore[misc]
        def on_epoch_end(self, _: FastText) -> None:
            advance()

    model = FastText(
        sg=1,
        vector_size=settings.width,
        window=settings.window,
        negative=settings.negatives,
        min_count=settings.least_count,
        sample=settings.subsampling,
        alpha=settings.learning_rate,
        min_n=SHORTEST_NGRAM,
        max_n=LONGEST_NGRAM,
        bucket=settings.buckets,
        seed=settings.seed,
        workers=settings.workers,
    )
    model.build_vocab(corpus_file=str(text))
    types = sum(type_token(label) in model.wv.key_to_index for label in labels)
    if types < 2 or types == len(model.wv):
        raise InputError(
            f"The corpus needs two types and a word that each occur {settings.least_count} times. "
            "Give a larger one, or lower least_count."
        )
    note(f"Training on {model.corpus_total_words:,} tokens.")
    with progress("Epochs", settings.epochs) as advance:
        model.train(
            corpus_file=str(text),
            total_words=model.corpus_total_words,
            epochs=settings.epochs,
            callbacks=[ShowEpochs()],
        )
    return model.wv


def extract_table(space: Any, labels: Sequence[str], record: Mapping[str, Any]) -> LsTable:
    """Keep the trained vectors. N-grams that training never saw are still random, and dropped."""
    tokens = {type_token(label): label for label in labels}
    types = [token for token in tokens if token in space.key_to_index]
    words = [word for word in space.index_to_key if word not in tokens]
    buckets = np.unique(np.concatenate(space.buckets_word)).astype(np.int64)
    arrays = {"types": space[types], "words": space[words], "ngrams": space.vectors_ngrams[buckets]}
    weights = {name: torch.as_tensor(array).half() for name, array in arrays.items()}
    key = fingerprint(record, arrays["types"].tolist())  # runs with several workers differ
    names = [tokens[token] for token in types]
    description = {**record, "fingerprint": key, "types": names, "words": words}
    return LsTable(description, {**weights, "buckets": torch.as_tensor(buckets)})


def _write_sentences(corpus: Corpus, path: Path) -> None:
    rows = corpus.total("rows")
    with path.open("w", encoding="utf-8") as file, progress("Reading rows", rows) as advance:
        for row in corpus.rows(_COLUMNS, ["train"]):
            file.writelines(f"{' '.join(words)}\n" for words in sentences(row))
            advance()
