"""A list of names on BC5CDR's abstracts: alone, before a tagger, and as a feature.

Taggers learn from 12 abstracts. The list has the names of other abstracts, and a second one only
the training file's own. RoBERTa reads each file once, in a minute of CPU, and `make bench` leaves
this out. `--size N` instead loads a made-up list of N names, and tags with it.
"""

import argparse
import csv
import random
import resource
import string
import time
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path

import torch

from benchmarks.harness import DATA, SCRATCH, cpu_seconds, existing, report
from entitype.finetune import ScoredSpan, Sentence, Tagger
from entitype.finetune.features.names.sources import open_names
from entitype.finetune.settings import load
from entitype.finetune.tagger.storage import TaggerParts
from entitype.finetune.training.run import train_tagger
from entitype.formats.evaluation.scores import score, with_ids
from entitype.formats.labelled import read_sentences
from entitype.formats.results import NameListOptions, ScoredSentence

FILES, OUT = DATA / "ner" / "bc5cdr_ids", SCRATCH / "lists"
LIST = FILES / "names.csv"


class Replay:
    """A tagger's answers for one file, from the features that its training has cached."""

    def __init__(self, folder: Path, file: Sequence[Sentence]) -> None:
        parts = TaggerParts.load(folder, torch.device("cpu"))
        self.types, self.segmenter, self._found = (
            parts.vocabulary.types,
            parts.segmenter,
            parts.find(file),
        )

    def assess(self, sentences: Sequence[Sentence]) -> list[ScoredSentence]:
        return [
            ScoredSentence([ScoredSpan(*span, 1.0) for span in own], 1.0) for own in self._found
        ]


def figures(tagger: Tagger, gold: Sequence[Sentence]) -> str:
    found = [[one.span for one in own] for own in tagger.predict(gold)]
    scores = with_ids(score(gold, found), gold, found)
    ids = f", with ids {scores.ids.f1:.1f}" * bool(scores.ids.predicted)
    return f"P {scores.precision:.1f}, R {scores.recall:.1f}, F1 {scores.f1:.1f}{ids}"


def trained(config: str, names: Path | None, seed: int) -> Path:
    preset = None if config == "default" else config
    features = [*map(str, load(preset).feature_specs), *[f"names:{names}"] * bool(names)]
    out = OUT / f"{config}-{names.name if names else 'none'}-{seed}"
    files = {role: FILES / f"{role}.pubtator" for role in ("train", "dev")}
    train_tagger(load(preset, flags={"features": features, "seed": seed}), out, **files)
    return out


def written(path: Path, rows: Iterable[Sequence[str]]) -> Path:
    with path.open("w", newline="") as file:
        csv.writer(file).writerows(chain([("name", "type", "id")], rows))
    return path


def counts_only(names: Path) -> Path:
    """The list as a table without its lookup, which a tagger reads as it does a corpus's."""
    if not (folder := OUT / f"{names.stem}-table").exists():
        open_names(str(names)).table.save(folder)
    return folder


def accuracy(role: str, configs: Sequence[str], seed: int) -> None:
    gold, train = (read_sentences(FILES / f"{one}.pubtator") for one in (role, "train"))
    own = {(" ".join(s.tokens[a:b]), kind, "") for s in train for a, b, kind in s.entities}
    lists = LIST, written(OUT / "training-names.csv", sorted(own))
    report("The list alone", {role: figures(Tagger.load(f"names:{LIST}"), gold)})
    for config in configs:
        model = Replay(trained(config, None, seed), gold)
        rows = {"alone": Tagger(model), "--names": Tagger(model, NameListOptions.of(LIST))}
        for names in lists:
            for how, source in (("counts only", counts_only(names)), ("with votes", names)):
                rows[f"feature {names.name}, {how}"] = Tagger(
                    Replay(trained(config, source, seed), gold)
                )
        report(f"{config} on {role}", {name: figures(one, gold) for name, one in rows.items()})


def size(count: int) -> None:
    rng = random.Random(0)
    words = ["".join(rng.choices(string.ascii_lowercase, k=7)) for _ in range(50_000)]
    rows = ((" ".join(rng.choices(words, k=rng.randint(2, 3))), "T", f"D{n}") for n in range(count))
    real = [row[::-1] for row in csv.reader(LIST.read_text().splitlines()[1:])]
    path = written(OUT / "made-up.csv", chain(real, rows))
    texts = [" ".join(s.tokens) for s in read_sentences(FILES / "test.pubtator")] * 5
    before, start = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.process_time()
    large = Tagger.load(f"names:{path}")
    loading, peak = time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    small, total = Tagger.load(f"names:{LIST}"), sum(len(text.split()) for text in texts)
    report(
        f"A list of {count:,} more names",
        {
            "loading": f"{loading:.1f} CPU seconds, {(peak - before) / 1000:.0f} MB at the peak",
            "words a second": f"{total / cpu_seconds(lambda: large.tag(texts)):,.0f}",
            "without them": f"{total / cpu_seconds(lambda: small.tag(texts)):,.0f}",
        },
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--on", choices=("dev", "test"), default="test")
    parser.add_argument("--taggers", nargs="*", default=("default", "accurate"))
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--size", type=int, metavar="N")
    given = parser.parse_args()
    existing(LIST)
    OUT.mkdir(parents=True, exist_ok=True)
    if given.size:
        size(given.size)
    else:
        accuracy(given.on, given.taggers, given.seed)


if __name__ == "__main__":
    main()
