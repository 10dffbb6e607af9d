"""What `train --start-from` costs the old types, when files from another field each add a type.

A tagger learns wikigold. It then goes on twice, each with the next 30 sentences of CrossNER's
AI training file, which label one new type alone. It gets no earlier file and no dev file.
"""

import argparse
from dataclasses import replace
from pathlib import Path

from benchmarks.harness import DATA, SCRATCH, crossner, existing, report
from entitype.finetune import Tagger, settings
from entitype.finetune.training.parts import DataPart
from entitype.finetune.training.run import train_on, train_tagger
from entitype.formats.evaluation import score
from entitype.formats.labelled import read_sentences

ADDED_TYPES, ADDED_SENTENCES, MOST_LOSS = ("algorithm", "task"), 30, 3


def scores(folder: Path, sentences: list):
    found = Tagger.load(folder).predict(sentences)
    return score(sentences, [[one.span for one in own] for own in found])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--scored", choices=["dev", "test"], default="test")
    given = parser.parse_args()

    wikigold = existing(DATA / "ner" / "wikigold")
    old_text = read_sentences(wikigold / f"{given.scored}.conll")
    labelled, new_text = (read_sentences(crossner("ai", role)) for role in ("train", given.scored))
    folder = SCRATCH / "start-from" / f"wikigold-{given.seed}"
    own = settings.load(flags={"seed": given.seed})
    train_tagger(own, folder, train=wikigold / "train.conll", dev=wikigold / "dev.conll")
    before = scores(folder, old_text).f1
    report(f"Before, F1 on {given.scored}", {"wikigold": f"{before:.2f}"})

    for number, kind in enumerate(ADDED_TYPES):
        file = [
            replace(s, entities=[entity for entity in s.entities if entity.type == kind])
            for s in labelled[number * ADDED_SENTENCES :][:ADDED_SENTENCES]
        ]
        own = settings.load(flags={"seed": given.seed, "start_from": str(folder)})
        folder = folder.with_name(f"{kind}-{given.seed}")
        train_on({"train": DataPart.of([kind], file)}, own, folder)
        after, by_type = scores(folder, old_text).f1, scores(folder, new_text).by_type
        verdict = "met" if before - after <= MOST_LOSS else "MISSED"
        figures = {
            "labelled_entities": str(sum(len(sentence.entities) for sentence in file)),
            "wikigold": f"{after:.2f} (target a loss of at most {MOST_LOSS}: {verdict})",
            **{name: f"{by_type[name].f1:.2f}" for name in ADDED_TYPES[: number + 1]},
        }
        report(f"With {kind}, F1 on {given.scored}", figures)


if __name__ == "__main__":
    main()
