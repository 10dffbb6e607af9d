"""Whether scores mean what they say, for the default tagger and `accurate`.

Among a test file's entities with a score of 0.7 or more, it sets the mean score beside the share
that is right, with the CRF's own probabilities and with the calibrated scores. Training measures
both. RoBERTa takes a quarter of an hour of CPU, so `make bench` leaves it out.
"""

import argparse
import json
from pathlib import Path

from benchmarks import by_names
from benchmarks.harness import SCRATCH, report

SETS, TAGGERS, MOST_GAP = ("bc5cdr", *by_names.CROSSNER), ("default", "accurate"), 5


def trained(tagger: str, name: str, seed: int, *, with_dev: bool) -> Path:
    if tagger == "accurate" and with_dev:  # the plot of by_names needs the same runs
        by_names.trained(tagger, name, None, seed)
        return by_names.OUT / "taggers" / f"{tagger}-{name}-all-{seed}"
    out = SCRATCH / "calibration" / f"{tagger}-{name}-{'dev' if with_dev else 'no-dev'}-{seed}"
    roles = ("train", "dev", "test") if with_dev else ("train", "test")
    options = [f"--{role}={by_names.file_of(name, role)}" for role in roles]
    options += [f"--config={tagger}"] * (tagger != "default")
    by_names.entitype("train", *options, "--seed", seed, "--out", out)
    return out


def shown(figures: dict) -> str:
    if not figures["predicted"]:
        return "no entity has such a score"
    mean, right = 100 * figures["mean_score"], figures["precision"]
    verdict = "met" if abs(mean - right) <= MOST_GAP else "MISSED"
    return (
        f"mean score {mean:.1f}, right {right:.1f}, of {figures['predicted']:,} "
        f"(target within {MOST_GAP}: {verdict})"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--taggers", choices=TAGGERS, nargs="+", default=TAGGERS)
    parser.add_argument("--sets", choices=SETS, nargs="+", default=SETS)
    parser.add_argument("--no-dev", action="store_true", help="hold out training sentences instead")
    given = parser.parse_args()
    for tagger in given.taggers:
        for name in given.sets:
            out = trained(tagger, name, given.seed, with_dev=not given.no_dev)
            measured = json.loads((out / "metrics.json").read_bytes())["calibration"]["test"]
            report(f"Calibration: {tagger} on {name}", {k: shown(v) for k, v in measured.items()})


if __name__ == "__main__":
    main()
