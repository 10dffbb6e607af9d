"""The student of dslim/bert-base-NER beside its teacher, on wikigold's test file.

It sees no human label, and its unlabelled text is the large sample. Taggers are kept in
runs/bench/, and the same command resumes. It labels for long, so `make bench` leaves it out.
"""

import argparse
import json
from statistics import mean, stdev

from benchmarks.by_names import corpus
from benchmarks.harness import DATA, SCRATCH, against, entitype, existing, report

CLASSIFIER, TARGET_SHARE = "dslim/bert-base-NER", 93


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    test, scores = existing(DATA / "ner/wikigold/test.conll"), []
    for seed in range(parser.parse_args().seeds):
        out = SCRATCH / f"student/wikigold-{seed}"
        options = f"--test={test}", f"--corpus={corpus()}", f"--seed={seed}", f"--out={out}"
        entitype("distill", CLASSIFIER, *options)
        scores.append(json.loads((out / "metrics.json").read_bytes())["test"]["f1"])
    teacher = json.loads(entitype("evaluate", CLASSIFIER, test, "--json"))["f1"]
    figures = {
        "teacher": f"{teacher:.2f}",
        "student": f"{mean(scores):.2f}" + (f" ± {stdev(scores):.2f}" if scores[1:] else ""),
        "percent_kept": against(100 * mean(scores) / teacher, TARGET_SHARE),
    }
    report("A classifier's student", figures)


if __name__ == "__main__":
    main()
