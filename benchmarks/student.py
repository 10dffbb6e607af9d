"""Students of `entitype distill` beside their teachers: F1 on test files, and speed on plain text.

In each domain of CrossNER, one teacher has our MiniLM, `mini` and the name table. The Hugging Face
teacher's student sees no human label, and is scored on wikigold. The unlabelled text is the large
sample. Speed is the best of three turns on CrossNER's dev sentences, ten to a text, with loading
left out. spaCy has its default settings for a CPU, and learns from the same labelled file.

It needs `experiments/reproduce.sh experiments/suite.toml`, so `make bench` leaves it out. Taggers
are kept in runs/bench/, and the same command resumes.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path
from statistics import mean, stdev

from benchmarks.fast_tagger import SPACY_BATCHES, plain_texts, train_peer
from benchmarks.harness import (
    CROSSNER,
    DATA,
    ROOT,
    SCRATCH,
    against,
    crossner,
    existing,
    report,
    side,
)

RESULTS, OUT = ROOT / "runs/results", SCRATCH / "student"
CLASSIFIER = "dslim/bert-base-NER"
TARGET_F1, TARGET_SHARE, TARGET_SHARE_OF_CLASSIFIER = 65, 96, 93
TARGET_OVER_SPACY, TARGET_OVER_CLASSIFIER = 3, 100
TEXTS_FOR_CLASSIFIER = 10
# Only its speed is compared. By then it finds entities, which is what a trained one spends time on.
SPACY_STEPS = "--training.max_steps=201"


def entitype(*arguments: object) -> str:
    command = [sys.executable, "-m", "entitype.launch", *map(str, arguments)]
    return subprocess.check_output(command, text=True)


def test_f1(tagger: Path) -> float:
    return json.loads((tagger / "metrics.json").read_bytes())["test"]["f1"]


def files_of(domain: str) -> list[str]:
    return [f"--{role}={crossner(domain, role)}" for role in ("train", "dev", "test")]


def teacher_of(domain: str) -> Path:
    out, (minilm, mini) = (
        OUT / f"{domain}-teacher",
        (RESULTS / f"{n}-large" for n in ("minilm", "mini")),
    )
    features = f"word,shape,char-cnn,encoder:{minilm},encoder:{mini},names:{RESULTS / 'large'}"
    options = f"--features={features}", "--set=inputs.hf_bfloat16=true"
    entitype("train", *files_of(domain), *options, f"--out={out}")
    return out


def students_of(teacher: Path | str, name: str, files: list[str], seeds: int) -> list[float]:
    folders = [OUT / f"{name}-{seed}" for seed in range(seeds)]
    for seed, out in enumerate(folders):
        options = f"--corpus={existing(RESULTS / 'large')}", f"--seed={seed}", f"--out={out}"
        entitype("distill", teacher, *files, *options)
    return [test_f1(out) for out in folders]


def spread(scores: list[float]) -> str:
    return f"{mean(scores):.2f}" + (f" ± {stdev(scores):.2f}" if len(scores) > 1 else "")


def few_sentences(seeds: int) -> dict:
    teachers, students, figures = [], [], {}
    for domain in CROSSNER:
        teacher = teacher_of(domain)
        scores = students_of(teacher, domain, files_of(domain), seeds)
        teachers.append(test_f1(teacher)), students.extend(scores)
        figures[domain] = f"teacher {teachers[-1]:.2f}, student {spread(scores)}"
    return figures | {
        "teachers": f"{mean(teachers):.2f}",
        "students": against(mean(students), TARGET_F1),
        "percent_kept": against(100 * mean(students) / mean(teachers), TARGET_SHARE),
    }


def no_labels(seeds: int) -> dict:
    test = existing(DATA / "ner/wikigold/test.conll")
    teacher = json.loads(entitype("evaluate", CLASSIFIER, test, "--json"))["f1"]
    scores = students_of(CLASSIFIER, "wikigold", [f"--test={test}"], seeds)
    kept = against(100 * mean(scores) / teacher, TARGET_SHARE_OF_CLASSIFIER)
    return {"teacher": f"{teacher:.2f}", "student": spread(scores), "percent_kept": kept}


def speed(_: int) -> dict:
    """Of the first domain's taggers, which `few_sentences` has trained."""
    domain = CROSSNER[0]
    texts = [one for name in CROSSNER for one in plain_texts(crossner(name, "dev"))]

    def rate(
        function: str, tagger: Path | str, turns: list[tuple], count: int | None = None
    ) -> float:
        lines, sizes = zip(*texts[:count], strict=True)
        (file := OUT / "timed.txt").write_text("\n".join(lines), encoding="utf-8")
        timed = (side(f"fast_tagger.{function}", tagger, file, *turn) for turn in turns)
        return sum(sizes) / min(turn["seconds"] for turn in timed)

    spacy = train_peer(crossner(domain, "train"), crossner(domain, "dev"), 0, SPACY_STEPS)
    rates = {
        "student": rate("time_ours", existing(OUT / f"{domain}-0"), [()] * 3),
        "spaCy": rate("time_peer", spacy, [(batch,) for batch in SPACY_BATCHES]),
        CLASSIFIER: rate("time_ours", CLASSIFIER, [()] * 3, TEXTS_FOR_CLASSIFIER),
        "its_own_teacher": rate("time_ours", OUT / f"{domain}-teacher", [()], TEXTS_FOR_CLASSIFIER),
    }
    return {
        "words_per_second": rates,
        "over_spaCy": against(rates["student"] / rates["spaCy"], TARGET_OVER_SPACY),
        "over_a_base_teacher": against(
            rates["student"] / rates[CLASSIFIER], TARGET_OVER_CLASSIFIER
        ),
    }


PARTS = {part.__name__: part for part in (few_sentences, no_labels, speed)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--only", choices=PARTS)
    given = parser.parse_args()
    for name in [given.only] if given.only else PARTS:
        report(f"Students: {name.replace('_', ' ')}", PARTS[name](given.seeds))


if __name__ == "__main__":
    main()
