"""Tagging a Parquet file: two workers against one, and memory at ten times the documents."""

import argparse
import random
import shutil
import string
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.harness import ROOT, SCRATCH, against, existing, report, run
from entitype.formats.labelled import read_sentences

FOLDER = SCRATCH / "tagging"
CORPUS = ROOT / "launch" / "demo" / "data" / "train.conllu"
ENTITYPE = [sys.executable, "-m", "entitype.launch"]
MEMORY_LIMIT = 1.2


def write_documents(count: int) -> Path:
    """One row group. Each document has a new word, so no cache of words can stay small."""
    sentences = [" ".join(sentence.tokens) for sentence in read_sentences(CORPUS)]
    rng = random.Random(0)

    def text() -> str:
        name = "".join(rng.choices(string.ascii_lowercase, k=7)).title()
        return " ".join([*rng.choices(sentences, k=3), f"{name} agreed."])

    path = FOLDER / f"documents-{count}.parquet"
    pq.write_table(pa.table({"id": range(count), "text": [text() for _ in range(count)]}), path)
    return path


def train() -> Path:
    """The default tagger. Its speed does not depend on how long it has learned."""
    options = ["--train", CORPUS, "--epochs=5", "--set=refit=false"]
    run([*ENTITYPE, "train", *options, "--out", FOLDER / "tagger"])
    return FOLDER / "tagger"


def tag(tagger: Path, documents: Path, workers: int, ending: str) -> dict[str, float]:
    out = f"{FOLDER}/{documents.stem}-by-{workers}{ending}"
    options = ["--to=parquet", "--out", out, f"--workers={workers}"]
    usage = run([*ENTITYPE, "tag", tagger, documents, *options], cores=workers)
    return {
        "documents_per_second": pq.read_metadata(documents).num_rows / usage.seconds,
        "seconds": usage.seconds,
        "cpu_seconds": usage.cpu_seconds,
        "peak_memory_mb": usage.peak_memory_mb,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--documents", type=int, default=150_000, help="of the larger file")
    parser.add_argument("--tagger", type=existing, help="by default, one is trained")
    parser.add_argument("--folder", action="store_true", help="write shards, and not one file")
    given = parser.parse_args()
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir(parents=True)
    tagger, ending = given.tagger or train(), "/" if given.folder else ".parquet"
    small, large = map(write_documents, (given.documents // 10, given.documents))

    tenth, one = (tag(tagger, documents, 1, ending) for documents in (small, large))
    two = tag(tagger, large, 2, ending)
    growth = one["peak_memory_mb"] / tenth["peak_memory_mb"]
    verdict = "met" if growth <= MEMORY_LIMIT else "MISSED"
    figures = {
        "a_tenth_by_one_worker": tenth,
        "one_worker": one,
        "two_workers": two,
        "speed_of_two_workers": against(one["seconds"] / two["seconds"], 1.7),
        "memory_at_ten_times": f"{growth:.3g} (limit {MEMORY_LIMIT:g}: {verdict})",
    }
    report(f"Tagging {given.documents:,} documents, by the clock and with start-up", figures)
    shutil.rmtree(FOLDER)


if __name__ == "__main__":
    main()
