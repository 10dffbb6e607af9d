"""What it costs the default tagger, in dev F1, that it does not store the words seen once."""

import argparse
from statistics import mean

from benchmarks.harness import DATA, SCRATCH, crossner, existing, report
from entitype.finetune import settings
from entitype.finetune.training.run import train_tagger


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=2)
    seeds, roles = range(parser.parse_args().seeds), ("train", "dev")
    corpora = {
        "crossner_ai": {role: crossner("ai", role) for role in roles},
        "wikigold": {role: existing(DATA / "ner" / "wikigold" / f"{role}.conll") for role in roles},
    }
    for name, files in corpora.items():
        figures = {}
        for least in (1, 2):
            scores = []
            for seed in seeds:
                own = settings.load(flags={"seed": seed, "min_word_count": least})
                out = SCRATCH / "rare-words" / f"{name}-{least}-{seed}"
                scores.append(train_tagger(own, out, **files)["dev"]["f1"])
            each = ", ".join(f"{f1:.2f}" for f1 in scores)
            figures[f"words seen at least {least} times"] = f"{mean(scores):.2f} ({each})"
        report(f"Dev F1 on {name}", figures)


if __name__ == "__main__":
    main()
