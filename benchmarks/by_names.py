"""An encoder as a tagger of types that are given by their names, alone and with labelled sentences.

Every figure is test F1, and every command runs with its defaults. CrossNER is the mean of three
domains, and "elsewhere" the mean of bc5cdr, btc and wnut17_small. The encoder is pretrained once on
the large sample, and `--seeds` varies the labelled sentences and the training on them.

It takes hours of CPU, so `make bench` leaves it out. Results are kept in runs/bench/by-names/, and
the same command resumes.
"""

import argparse
import bz2
import json
import random
import re
from collections.abc import Callable
from pathlib import Path
from statistics import mean

from benchmarks.harness import DATA, SCRATCH, against, entitype, existing, report
from entitype.common.shards import Corpus
from entitype.formats.labelled import read_sentences
from entitype.formats.output.sentences import write_conll
from entitype.formats.type_names import read_find
from entitype.pretrain.data.type_labels import type_labels

OUT = SCRATCH / "by-names"
LARGE_SAMPLE = DATA / "wikipedia/enwiki-large.xml.bz2"
# Each type in plain words. `misc` describes nothing, so by names alone it is left out of the gold.
CROSSNER = {
    "crossner_ai": "algorithm,conference,country,field,location,metrics=metric,organisation,person,"
    "product,programlang=programming language,researcher,task,university",
    "crossner_literature": "award,book,country,event,literarygenre=literary genre,location,"
    "magazine,organisation,person,poem,writer",
    "crossner_politics": "country,election,event,location,organisation,person,"
    "politicalparty=political party,politician",
}
ELSEWHERE = {
    "bc5cdr": "Chemical,Disease",
    "btc": "LOC,ORG,PER",
    "wnut17_small": "corporation,creative-work,group,location,person,product",
}
FIND = CROSSNER | ELSEWHERE
SIZES = {
    "minilm": [],
    "base": [
        "--backbone=sentence-transformers/all-mpnet-base-v2",
        "--set=tokens=600000",
        "--set=optimizer.learning_rate=7e-5",
    ],
}
TARGETS = {"minilm": (58, 40, 62, 70, 64), "base": (62, 45, 66, 74, 67)}
TARGET_SHARE = 93
FEW, SHARES_OF_CORPUS, TOKENS_A_SHARE = (10, 30), (16, 4, 1), 400_000


def kept(name: str, measure: Callable[[], float]) -> float:
    if not (path := OUT / "scores" / f"{name}.json").exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(measure()))
    return json.loads(path.read_text())


def file_of(name: str, role: str) -> Path:
    return next(existing(DATA / "ner" / name).glob(f"{role}.conll*"))


def corpus(share: int = 1, folder: Path = OUT) -> Path:
    """Of one in every `share` pages of the large sample."""
    dump, out = LARGE_SAMPLE, folder / f"corpus-{share}"
    if (out / "manifest.json").exists():
        return out
    if share > 1:
        head, *pages = re.split(rb"(?=<page>)", bz2.decompress(dump.read_bytes()))
        (dump := folder / f"dump-{share}.xml").write_bytes(b"".join([head, *pages[::-share][::-1]]))
    types = DATA / "types/enwiki-titles-large.tsv.gz"
    options = "--tokenizer=train", "--set=vocabulary_size=8000", f"--types={types}"
    entitype("corpus", "build", existing(dump), *options, f"--out={out}")
    return out


def encoder(name: str, options: list[str], share: int = 1) -> Path:
    if not ((out := OUT / name) / "encoder/config.json").exists():
        entitype(
            "pretrain", "--config=transformer", "--corpus", corpus(share), *options, "--out", out
        )
    return out


def f1_without_misc(tagger: Path, name: str, *options: str) -> float:
    scores = json.loads(entitype("evaluate", tagger, file_of(name, "test"), *options, "--json"))
    own = [counts for kind, counts in scores["by_type"].items() if kind != "misc"]
    return 200 * sum(c["correct"] for c in own) / sum(c["gold"] + c["predicted"] for c in own)


def by_names(run: Path, name: str) -> float:
    return kept(f"{run.name}-{name}", lambda: f1_without_misc(run, name, "--find", FIND[name]))


def trained(start: Path | str, name: str, sentences: int | None, seed: int) -> float:
    """`start` is an encoder or a preset. A few sentences come with no dev file."""
    out = OUT / "taggers" / f"{Path(start).name}-{name}-{sentences or 'all'}-{seed}"

    def measure() -> float:
        files = [f"--{role}={file_of(name, role)}" for role in ("train", "dev")]
        if sentences:
            few = random.Random(seed).sample(read_sentences(file_of(name, "train")), sentences)
            out.parent.mkdir(parents=True, exist_ok=True)
            (path := out.with_suffix(".conll")).write_text(
                "".join(write_conll(few, "iob2")), "utf-8"
            )
            files = [f"--train={path}"]
        is_preset = isinstance(start, str)
        how = ["--config", start] if is_preset else ["--start-from", start, "--find", FIND[name]]
        entitype(
            "train", *how, *files, "--test", file_of(name, "test"), "--seed", seed, "--out", out
        )
        return json.loads((out / "metrics.json").read_bytes())["test"]["f1"]

    return kept(out.name, measure)


def over(sets: dict, score: Callable[[str], float], target: float | None = None) -> dict:
    scores = {name: score(name) for name in sets}
    whole = mean(scores.values())
    shown = {name: f"{f1:.1f}" for name, f1 in scores.items()}
    return shown | {"mean": against(whole, target) if target else f"{whole:.1f}"}


def over_seeds(start: Path | str, sentences: int | None, seeds: int) -> Callable[[str], float]:
    return lambda name: mean(trained(start, name, sentences, seed) for seed in range(seeds))


def alone(run: Path, _: int) -> dict:
    groups = {"CrossNER": CROSSNER, "elsewhere": ELSEWHERE}
    return {
        group: over(sets, lambda name: by_names(run, name), target)
        for (group, sets), target in zip(groups.items(), TARGETS[run.name], strict=False)
    }


def ten_sentences(run: Path, seeds: int) -> dict:
    return over(CROSSNER, over_seeds(run, 10, seeds), TARGETS[run.name][2])


def all_sentences(run: Path, seeds: int) -> dict:
    score, targets = over_seeds(run, None, seeds), TARGETS[run.name]
    return {
        "CrossNER": over(CROSSNER, score, targets[3]),
        "elsewhere": over(ELSEWHERE, score, targets[4]),
    }


def student(run: Path, _: int) -> dict:
    def score(name: str) -> float:
        def measure() -> float:
            out = OUT / "taggers" / f"{run.name}-{name}-student"
            entitype("distill", run, "--find", FIND[name], "--corpus", corpus(), "--out", out)
            return f1_without_misc(out, name)

        return kept(f"{run.name}-{name}-student", measure)

    share = 100 * sum(map(score, CROSSNER)) / sum(by_names(run, name) for name in CROSSNER)
    return over(CROSSNER, score) | {"percent_kept": against(share, TARGET_SHARE)}


def names_among_labels(*_: object) -> dict:
    opened = Corpus.open(corpus())
    labels = set(opened.open_labels()["label"].to_pylist())
    labels.update(one for name in opened.labels for level in type_labels(name) for one in level)
    names = sorted({words for find in FIND.values() for words in read_find(find).values()})
    return {
        "among_them": ", ".join(name for name in names if name in labels),
        "not_among_them": ", ".join(name for name in names if name not in labels),
    }


def curves(run: Path, seeds: int) -> dict:
    """CrossNER's F1 by the size of the corpus, and by the number of labelled sentences."""
    from benchmarks.by_names_plot import plot

    by_words = {}
    for share in SHARES_OF_CORPUS:
        brief = encoder(f"brief-{share}", [f"--set=tokens={TOKENS_A_SHARE}"], share)
        words = Corpus.open(corpus(share)).manifest["counts"]["words"]
        by_words[f"{words / 1e6:.1f}"] = mean(by_names(brief, name) for name in CROSSNER)
    by_sentences = {
        label: {
            str(size or "100 to 200"): mean(map(over_seeds(start, size, seeds), CROSSNER))
            for size in (*FEW, None)
        }
        for label, start in (("--start-from", run), ("--config accurate", "accurate"))
    }
    plot(by_words, by_sentences, OUT / "by-names.svg")
    return {"by_millions_of_words": by_words, **by_sentences}


PARTS = {
    part.__name__: part
    for part in (alone, ten_sentences, all_sentences, student, names_among_labels, curves)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", choices=SIZES, default="minilm")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--only", choices=PARTS, nargs="+", default=PARTS)
    given = parser.parse_args()
    run = encoder(given.size, SIZES[given.size])
    for name in given.only:
        report(f"By names: {name.replace('_', ' ')}", PARTS[name](run, given.seeds))


if __name__ == "__main__":
    main()
