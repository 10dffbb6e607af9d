"""What `train --start-from` costs the old types, when a second file adds one type.

In each domain of CrossNER, a tagger first learns the training file without its commonest type.
It then goes on with the dev file's first 50 sentences, which label either that type alone or all
of them. The rest of the dev file chooses the epochs. Scores are on the test file.
"""

import argparse
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path
from statistics import mean

from benchmarks.harness import CROSSNER, SCRATCH, crossner, report
from entitype.finetune import Tagger, settings
from entitype.finetune.data import read_sentences
from entitype.finetune.evaluation import score
from entitype.finetune.training.parts import Part
from entitype.finetune.training.run import train_on

MOST_LOSS, ADDED_SENTENCES = 2, 50


def only(types: set[str], sentences: list) -> list:
    return [replace(s, entities=[e for e in s.entities if e.type in types]) for s in sentences]


def trained(out: Path, types: set[str], train: list, dev: list, flags: dict) -> Tagger:
    files = {"train": train, "dev": dev}
    parts = {role: Part.of([role], only(types, file)) for role, file in files.items()}
    train_on(parts, settings.load(None, (), flags), out)
    return Tagger.load(out)


def f1(tagger: Tagger, types: set[str], test: list) -> float:
    found = [[one.span for one in own if one.type in types] for own in tagger.predict(test)]
    return score(only(types, test), found).f1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--scored", choices=["dev", "test"], default="test")
    given = parser.parse_args()

    old_scores, new_scores = defaultdict(list), defaultdict(list)
    for domain in CROSSNER:
        train, dev = (read_sentences(crossner(domain, role)) for role in ("train", "dev"))
        added, dev = dev[:ADDED_SENTENCES], dev[ADDED_SENTENCES:]
        test = dev if given.scored == "dev" else read_sentences(crossner(domain, "test"))
        counts = Counter(entity.type for sentence in train for entity in sentence.entities)
        new = {counts.most_common(1)[0][0]}
        old = set(counts) - new
        for seed in range(given.seeds):
            first = SCRATCH / "start-from" / f"{domain}-{seed}"
            old_scores["before"].append(
                f1(trained(first, old, train, dev, {"seed": seed}), old, test)
            )
            for name, types in {"new_type_alone": new, "all_types": old | new}.items():
                flags = {"seed": seed, "start_from": str(first)}
                tagger = trained(Path(f"{first}-{name}"), types, added, dev, flags)
                old_scores[name].append(f1(tagger, old, test))
                new_scores[name].append(f1(tagger, new, test))

    before = mean(old_scores["before"])
    figures: dict = {"old_types_before": f"{before:.2f}"}
    for name, scores in new_scores.items():
        after = mean(old_scores[name])
        verdict = "met" if before - after <= MOST_LOSS else "MISSED"
        figures[f"with_{name}"] = {
            "old_types": f"{after:.2f} (target a loss of at most {MOST_LOSS}: {verdict})",
            "new_type": f"{mean(scores):.2f}",
        }
    report(f"Adding a type, F1 on {given.scored}", figures)


if __name__ == "__main__":
    main()
