"""The large sample, whose pages do not repeat, built by this checkout and by an older one.

Each builds it with one worker, which is then the whole job, and trains its own word pieces. Both
first build a hundred pages untimed, so that their kernels are compiled.
"""

import argparse
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.harness import (
    DATA,
    ROOT,
    SAMPLE,
    SCRATCH,
    Usage,
    existing,
    repeated_dump,
    report,
    run,
)
from entitype.common.files import checksum
from entitype.common.names.corpus import name_table
from entitype.common.shards import SUBSETS, Corpus

MOST_TIMES_AS_LONG, MOST_MEGABYTES = 1.1, 700
_OPTIONS = "--tokenizer=train", "--set=vocabulary_size=8000", "--workers=1"


def build(checkout: Path, folder: Path, dump: Path, types: Path) -> tuple[Usage, Corpus]:
    folder.mkdir()
    (folder / "entitype").symlink_to(checkout)
    command = ["env", f"PYTHONPATH={folder}", sys.executable, "-m", "entitype.pipeline", *_OPTIONS]
    run([*command, repeated_dump(existing(SAMPLE), 0.1)[0], "--out", folder / "first"])
    usage = run([*command, dump, "--types", types, "--out", folder / "corpus"])
    return usage, Corpus.open(folder / "corpus")


def sameness(one: Corpus, other: Corpus) -> dict[str, str]:
    """Of the columns and the catalog's arrays that the first, which is the older, has."""
    columns = pq.read_schema(one.files("train")[0]).names
    arrays = [path.relative_to(one.folder) for path in sorted(one.folder.glob("catalog/*.bin"))]

    def rows(corpus: Corpus) -> list[pa.Table]:
        read = partial(pq.read_table, columns=columns)
        return [pa.concat_tables(map(read, corpus.files(subset))) for subset in SUBSETS]

    readers = {
        "rows": rows,
        "word_pieces": lambda corpus: corpus.word_pieces().serialized,
        "typed_titles": Corpus.names,
        "catalog": lambda corpus: [checksum(corpus.folder / file) for file in arrays],
        "name_table": lambda corpus: name_table(corpus).fingerprint,
    }
    return {
        name: "the same" if read(one) == read(other) else "DIFFERENT"
        for name, read in readers.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("older", help="a checkout, as from `git worktree add FOLDER COMMIT`")
    parser.add_argument("--dump", default=DATA / "wikipedia" / "enwiki-large.xml.bz2")
    parser.add_argument("--types", default=DATA / "types" / "enwiki-titles-large.tsv.gz")
    given = parser.parse_args()
    older = existing(Path(given.older, "pipeline")).parent
    inputs = existing(given.dump), existing(given.types)

    SCRATCH.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=SCRATCH) as folder:
        then, old = build(older, Path(folder, "older"), *inputs)
        now, new = build(ROOT, Path(folder, "this"), *inputs)
        compared = sameness(old, new)

    def figures(usage: Usage) -> dict:
        return {"cpu_seconds": usage.cpu_seconds, "peak_memory_mb": usage.peak_memory_mb}

    ratio = now.cpu_seconds / then.cpu_seconds
    in_time = "met" if ratio <= MOST_TIMES_AS_LONG else "MISSED"
    verdict = "met" if now.peak_memory_mb <= MOST_MEGABYTES else "MISSED"
    report(
        f"Building {inputs[0].name}",
        {
            "older_checkout": figures(then),
            "this_checkout": figures(now),
            "results": compared,
            "times_as_long": f"{ratio:.3f} (limit {MOST_TIMES_AS_LONG}: {in_time})",
            "memory_of_a_worker": f"{now.peak_memory_mb} MB (limit {MOST_MEGABYTES}: {verdict})",
        },
    )


if __name__ == "__main__":
    main()
