"""From a dump to finished shards, start-up included, beside wikiextractor's plain text.

The dump is the sample, repeated under new titles. wikiextractor is spared its pass over the
templates. Two workers are then timed against one by the clock, which needs a quiet machine.
A hundred pages are first built untimed, since the kernels are compiled once for a machine.
"""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness import (
    SCRATCH,
    Usage,
    against,
    dump_arguments,
    peer_python,
    repeated_dump,
    report,
    run,
)

TARGET, TARGET_OF_TWO_WORKERS = 1.2, 1.7


def ours(dump: Path, options: list, workers: int) -> tuple[Usage, dict]:
    """What it cost, and the corpus's manifest."""
    with TemporaryDirectory(dir=SCRATCH) as folder:
        out = Path(folder) / "corpus"
        command = [sys.executable, "-m", "entitype.pipeline", dump, "--out", out, *options]
        usage = run([*command, f"--workers={workers}"], cores=workers)
        return usage, json.loads((out / "manifest.json").read_bytes())


def peer(dump: Path) -> tuple[Usage, int]:
    """What it cost, and how many articles it wrote."""
    with TemporaryDirectory(dir=SCRATCH) as out:
        options = ["--no-templates", "--discard_empty", "--quiet", "--processes=1", "--output", out]
        usage = run([peer_python(), "-m", "wikiextractor.WikiExtractor", *options, dump])
        return usage, sum(path.read_bytes().count(b"</doc>") for path in Path(out).glob("*/*"))


def main() -> None:
    source, megabytes, options = dump_arguments(__doc__, megabytes=100)
    dump, size = repeated_dump(source, megabytes)

    ours(repeated_dump(source, 0.1)[0], options, workers=1)
    theirs, their_articles = peer(dump)
    (one, corpus), (two, same_corpus) = (ours(dump, options, workers) for workers in (1, 2))
    if corpus["fingerprint"] != same_corpus["fingerprint"]:
        sys.exit("One worker and two built different corpora.")

    def figures(usage: Usage, articles: int) -> dict:
        return {
            "articles": articles,
            "mb_per_cpu_second": size / 1e6 / usage.cpu_seconds,
            "cpu_seconds": usage.cpu_seconds,
            "seconds_by_the_clock": usage.seconds,
            "peak_memory_mb": usage.peak_memory_mb,
        }

    report(
        f"From a dump of {size / 1e6:,.0f} MB to shards",
        {
            "entitype": figures(one, corpus["counts"]["articles"]),
            "entitype, two workers": figures(two, same_corpus["counts"]["articles"]),
            "wikiextractor": figures(theirs, their_articles),
            "times_as_fast": against(theirs.cpu_seconds / one.cpu_seconds, TARGET),
            "two_workers_over_one": against(one.seconds / two.seconds, TARGET_OF_TWO_WORKERS),
        },
    )


if __name__ == "__main__":
    main()
