"""What a byte of a dump costs in time and disk: the rates in launch/estimate/rates.toml.

Those of the data cache are in pretrain/data/size.py.

The sample is built twice, whole and with its first hundred pages alone. The difference leaves out
the start-up and the type table, which do not grow with a dump.
"""

import argparse
import bz2
import shutil
from functools import partial
from pathlib import Path

from benchmarks.harness import DATA, SAMPLE, SCRATCH, TYPES, cpu_seconds, existing, repeated_dump
from entitype.pipeline.job.build import run_phase
from entitype.pipeline.settings import PHASES, CorpusSettings
from entitype.pretrain import settings as pretrain_settings
from entitype.pretrain.data.cache import CachedRows, prepare_cache
from entitype.pretrain.run.plan import TrainingPlan
from entitype.pretrain.run.signals import StopRequest

ITEMS = DATA / "wikidata" / "items-100.json.bz2"
FOLDER = SCRATCH / "recipe-rates"


def size(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def unpacked(path: Path) -> int:
    return len(bz2.decompress(path.read_bytes()))


def repeated_items(times: int) -> Path:
    """The sample of Wikidata takes too little time to measure."""
    lines = bz2.decompress(existing(ITEMS).read_bytes()).splitlines()
    items = b"".join(line.rstrip(b",") + b",\n" for line in lines if line.startswith(b"{"))
    dump = FOLDER / "items.json.bz2"
    dump.write_bytes(bz2.compress(b"[\n") + times * bz2.compress(items) + bz2.compress(b"]\n"))
    return dump


def build(name: str, dump: Path, phases=PHASES, **values) -> dict[str, float]:
    """With one worker the job runs in this process. The splits are as few as in a real dump."""
    settings = CorpusSettings(dumps=(str(dump),), workers=1, split_bytes=32 << 20, **values)
    out = FOLDER / name
    seconds = [cpu_seconds(partial(run_phase, settings, out, phase.name)) for phase in phases]
    return {
        "seconds": sum(seconds),
        "bytes": size(out),
        "work_bytes": size(out / "work"),
    }


def cached_bytes_a_token(config: str, *overrides: str) -> float:
    settings = pretrain_settings.load(config, [f"data_cache={FOLDER / 'cache'}", *overrides])
    plan = TrainingPlan.make(settings, FOLDER / "whole", FOLDER / "unused")
    return size(prepare_cache(plan, StopRequest())) / CachedRows(plan, "train").lengths.sum()


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    shutil.rmtree(FOLDER, ignore_errors=True)
    start, start_bytes = repeated_dump(existing(SAMPLE), 0.1)
    build("warm", start, PHASES[:2], wikidata=str(existing(ITEMS)))
    items = repeated_items(20)
    build("warmer", start)  # compiles the other kernels
    plain, typed = (
        build(name, start, PHASES[:2], wikidata=wikidata)["seconds"]
        for name, wikidata in (("plain", None), ("typed", str(items)))
    )
    types = (str(existing(TYPES)),)
    small, whole = build("start", start, types=types), build("whole", SAMPLE, types=types)
    more = unpacked(SAMPLE) - start_bytes
    plan = TrainingPlan.make(pretrain_settings.load(), FOLDER / "whole", FOLDER / "unused")
    pieces = plan.corpus.total("pieces")
    tables = {
        "wiki": {
            "packing": unpacked(SAMPLE) / SAMPLE.stat().st_size,
            **{name: (whole[name] - small[name]) / more for name in whole},
            "pieces": pieces / unpacked(SAMPLE),
        },
        "wikidata": {
            "packing": unpacked(ITEMS) / ITEMS.stat().st_size,
            "seconds": (typed - plain) / unpacked(items),
        },
        "rows": {
            "fill": pieces / plan.corpus.total("rows") / CorpusSettings().max_pieces,
            "labelled": plan.corpus.manifest["counts"]["labelled_words"]
            / plan.corpus.manifest["counts"]["words"],
        },
        "cache": {
            "fresh": cached_bytes_a_token("mini"),
            "stored": cached_bytes_a_token("paper"),
            "sentences": cached_bytes_a_token("mini", "selection.epochs=1", "tokens=500000"),
            "words": cached_bytes_a_token("transformer"),
        },
    }
    shutil.rmtree(FOLDER)
    for table, rates in tables.items():
        print(f"[{table}]", *(f"{name} = {rate:.3g}" for name, rate in rates.items()), "", sep="\n")


if __name__ == "__main__":
    main()
