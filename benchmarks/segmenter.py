"""How closely plain text is split into each corpus's own tokens and sentences.

The segmenter learns from the training file and splits the dev file's text, ten sentences to a
paragraph. Where a corpus does not keep its text, its tokens are rejoined by typographic rules.
"""

import re
import time
from itertools import accumulate, pairwise
from pathlib import Path

from entitype.formats.labelled.reading import SentenceStream, read_sentences
from entitype.formats.segmenter import Segmenter

DATA = Path(__file__).parents[2] / "shared" / "data" / "ner"
# Catalan has no training file here, so its test file is learned from; dev is scored throughout.
CORPORA = {"en_ewt": "train", "zh_gsd": "train", "es_ancora": "train", "ca_ancora": "test"}


def rejoin(tokens: list[str]) -> str:
    text = " ".join(tokens).replace("_", " ")
    text = re.sub(r'" (.*?) "', r'"\1"', text)
    text = re.sub(r" (?=[.,;:!?)\]]|-\w|'\w)|(?<=[(\[¿¡]) |(?<=\w') ", "", text)
    return re.sub(r" - (.*?) -(?=\W)", r" -\1-", text)


def extents(pieces: list[str]) -> set[tuple[int, int]]:
    """Where each piece lies among the characters that are neither spaces nor underscores."""
    return set(pairwise(accumulate((len(re.sub(r"[\s_]", "", p)) for p in pieces), initial=0)))


def measure(segmenter: Segmenter, corpus: list[tuple[str, list[str]]]) -> str:
    counts = {"tokens": [0, 0], "sentences": [0, 0]}
    seconds = 0.0
    for start in range(0, len(corpus), 10):
        texts, gold = zip(*corpus[start : start + 10], strict=True)
        text = ("" if texts[0].endswith("。") else " ").join(texts)
        seconds -= time.process_time()
        split = segmenter.split(text)
        seconds += time.process_time()
        found = [[text[a:b] for a, b in zip(s.starts, s.ends, strict=True)] for s in split]
        pairs = {
            "tokens": [[token for s in side for token in s] for side in (gold, found)],
            "sentences": [["".join(s) for s in side] for side in (gold, found)],
        }
        for name, sides in pairs.items():
            wanted, given = map(extents, sides)
            counts[name][0] += 2 * len(wanted & given)
            counts[name][1] += len(wanted) + len(given)
    scores = [f"{name} F1 {100 * both / total:.1f}" for name, (both, total) in counts.items()]
    return f"{', '.join(scores)}, {counts['tokens'][1] / 2 / seconds:,.0f} tokens/s"


def main() -> None:
    for name, part in CORPORA.items():
        train = read_sentences(DATA / name / f"{part}.conllu.gz")
        corpus = []
        for sentence in SentenceStream(DATA / name / "dev.conllu.gz", labelled=False):
            tokens = [token for token in sentence.tokens if token != "_"]
            corpus.append((rejoin(tokens) if "ancora" in name else sentence.surface.text, tokens))
        started = time.process_time()
        learned = Segmenter.learn(train)
        seconds = time.process_time() - started
        print(f"{name}, rules alone: {measure(Segmenter(), corpus)}")
        print(f"{name}, learned in {seconds:.1f} s: {measure(learned, corpus)}")


if __name__ == "__main__":
    main()
