"""The fast tagger beside spaCy's NER, both trained on the same files, without word vectors.

spaCy has its default settings for a CPU, and reads ten sentences of a document at a time, as its
converter advises. Both are scored on the test file's own tokens, and on its documents as plain
text, where an entity must match by characters. The training file's plain text is timed, as it is
longer: the best of three turns, each in a new process, with loading left out. spaCy has another
batch size in each turn.

Trained taggers are kept in runs/bench/, since spaCy takes up to half an hour for each seed. The
encoder comes from experiments/reproduce.sh, so `make bench` leaves this one out.
"""

import argparse
import statistics
import sys
from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from benchmarks.harness import (
    DATA,
    ROOT,
    SCRATCH,
    against,
    cpu_seconds,
    existing,
    report,
    run,
    side,
)

TARGET = 3
SENTENCES_A_DOC = 10
SPACY_BATCHES = (16, 64, 1000)
WARM_UP = ["Ada Berg left Oslo."]
SPACY = (sys.executable, "-m", "spacy")


def ours(folder: str, file: str) -> dict:
    from entitype.finetune import Tagger

    tagger, sentences = Tagger.load(folder, "cpu"), _read(file)
    in_tokens = [[scored.span for scored in spans] for spans in tagger.predict(sentences)]
    tagged = tagger.tag(_plain(sentences)[0])
    in_text = [[(e.start, e.end, e.type) for e in one.entities] for one in tagged]
    return _scores(sentences, in_tokens, in_text)


def peer(folder: str, file: str) -> dict:
    import spacy

    nlp, sentences = spacy.load(folder), _read(file)
    in_tokens = [
        [(e.start - sentence.start, e.end - sentence.start, e.label_) for e in sentence.ents]
        for doc in nlp.pipe(_docs(nlp.vocab, sentences, labelled=False))
        for sentence in doc.sents
    ]
    tagged = nlp.pipe(_plain(sentences)[0])
    in_text = [[(e.start_char, e.end_char, e.label_) for e in doc.ents] for doc in tagged]
    return _scores(sentences, in_tokens, in_text)


def time_ours(folder: str, file: str) -> dict:
    from entitype.finetune import Tagger

    return _time(Tagger.load(folder, "cpu").tag, file)


def time_peer(folder: str, file: str, batch: int) -> dict:
    import spacy

    nlp = spacy.load(folder)
    return _time(lambda texts: [doc.ents for doc in nlp.pipe(texts, batch_size=batch)], file)


def train_ours(encoder: Path, train: Path, dev: Path, seed: int) -> Path:
    print(f"Training the fast tagger, seed {seed}.", file=sys.stderr)
    out = SCRATCH / f"fast-{seed}"
    features = f"word,shape,encoder:{encoder}"
    command = [sys.executable, "-m", "entitype.finetune", "--config=fast"]
    files = [f"--train={train}", f"--dev={dev}", f"--out={out}"]
    run([*command, *files, f"--features={features}", f"--seed={seed}"])
    return out


def train_peer(train: Path, dev: Path, seed: int, *options: str) -> Path:
    from spacy.tokens import DocBin
    from spacy.vocab import Vocab

    from entitype.common.files import fingerprint

    files = {"train": _read(train), "dev": _read(dev)}
    data = fingerprint([(s.tokens, s.entities) for file in files.values() for s in file], *options)
    out = SCRATCH / f"spacy-{data}-{seed}"
    if not (out / "finished").exists():
        print(f"Training spaCy, seed {seed}.", file=sys.stderr)
        out.mkdir(parents=True, exist_ok=True)
        for role, file in files.items():
            DocBin(docs=_docs(Vocab(), file, labelled=True)).to_disk(out / f"{role}.spacy")
        config = out / "config.cfg"
        run([*SPACY, "init", "config", config, "--force", "--lang=en", "--pipeline=ner"])
        paths = [*(f"--paths.{role}={out / role}.spacy" for role in files), *options]
        log = run([*SPACY, "train", config, f"--output={out}", f"--system.seed={seed}", *paths])
        (out / "finished").write_text(log.output)
    return out / "model-best"


def plain_texts(path: Path, size: int = SENTENCES_A_DOC) -> list[tuple[str, int]]:
    """A labelled file as texts of a few sentences, each with its number of tokens."""
    sentences = _read(path)
    starts = range(0, len(sentences), size)
    return [
        (" ".join(s.surface.text for s in group), sum(len(s.tokens) for s in group))
        for group in (sentences[start : start + size] for start in starts)
    ]


def _docs(vocab, sentences: list, *, labelled: bool):
    from spacy.tokens import Doc, Span

    from entitype.formats.sentences import documents

    def doc_of(sentence) -> Doc:
        offsets = sentence.surface.offsets
        spaces = [left[1] < right[0] for left, right in pairwise(offsets)]
        starts = [True] + [False] * len(spaces)
        doc = Doc(vocab, list(sentence.tokens), [*spaces, True], sent_starts=starts)
        if labelled:
            doc.set_ents([Span(doc, *entity) for entity in sentence.entities])
        return doc

    for document in documents(sentences):
        for start in range(0, len(document), SENTENCES_A_DOC):
            yield Doc.from_docs([doc_of(s) for s in document[start : start + SENTENCES_A_DOC]])


def _read(path: str | Path) -> list:
    """Labelled sentences, each with its text as it was written."""
    from entitype.formats.labelled.readers.surface import surface_of
    from entitype.formats.labelled.reading import SentenceStream

    return [
        replace(labelled, surface=written.surface or surface_of(written.tokens))
        for labelled, written in zip(
            SentenceStream(path), SentenceStream(path, labelled=False), strict=True
        )
    ]


def _plain(sentences: list) -> tuple[list[str], list[list[tuple]]]:
    """Each document as one line, and its entities by characters."""
    from entitype.formats.sentences import documents

    texts, entities = [], []
    for document in documents(sentences):
        text, spans = "", []
        for sentence in document:
            own, offsets = sentence.surface
            spans += [
                (len(text) + offsets[start][0], len(text) + offsets[end - 1][1], kind)
                for start, end, kind in sentence.entities
            ]
            text += f"{own} "
        texts.append(text.rstrip())
        entities.append(spans)
    return texts, entities


def _time(tag: Callable[[list[str]], object], file: str) -> dict:
    texts = Path(file).read_text(encoding="utf-8").split("\n")
    tag(WARM_UP)
    return {"seconds": cpu_seconds(lambda: tag(texts))}


def _scores(sentences: list, in_tokens: list, in_text: list) -> dict:
    return {
        "F1_on_tokens": _f1([sentence.entities for sentence in sentences], in_tokens),
        "F1_on_text": _f1(_plain(sentences)[1], in_text),
    }


def _f1(gold: list, found: list) -> float:
    right = sum(len({*a} & {*b}) for a, b in zip(gold, found, strict=True))
    return 200 * right / sum(map(len, gold + found))


def _summary(seeds: list[dict], turns: list[dict], words: int) -> dict:
    figures: dict = {"seeds": len(seeds)}
    for name in ("F1_on_tokens", "F1_on_text"):
        scores = [seed[name] for seed in seeds]
        spread = f" ± {statistics.stdev(scores):.2f}" if len(scores) > 1 else ""
        figures[name] = f"{statistics.mean(scores):.2f}{spread}"
    best = min(turns, key=lambda turn: turn["seconds"])
    return figures | {
        "words_per_second": words / best["seconds"],
        "seconds_of_each_turn": ", ".join(f"{turn['seconds']:.1f}" for turn in turns),
        "peak_memory_mb": best["peak_memory_mb"],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--encoder", default=ROOT / "runs/results/mini-large")
    parser.add_argument("--seeds", type=int, default=3)
    for role in ("train", "dev", "test"):
        parser.add_argument(f"--{role}", default=DATA / f"ner/en_ewt/{role}.conllu.gz")
    given = parser.parse_args()
    encoder, train, dev, test = map(existing, (given.encoder, given.train, given.dev, given.test))
    mine = [train_ours(encoder, train, dev, seed) for seed in range(given.seeds)]
    theirs = [train_peer(train, dev, seed) for seed in range(given.seeds)]

    sentences, texts = _read(train), SCRATCH / "fast-tagger.txt"
    texts.write_text("\n".join(_plain(sentences)[0]), encoding="utf-8")
    words = sum(len(sentence.tokens) for sentence in sentences)
    my_turns, their_turns = [], []
    for batch in SPACY_BATCHES:
        my_turns.append(side("fast_tagger.time_ours", mine[0], texts))
        their_turns.append(side("fast_tagger.time_peer", theirs[0], texts, batch))
    fast = _summary([side("fast_tagger.ours", one, test) for one in mine], my_turns, words)
    spacy = _summary([side("fast_tagger.peer", one, test) for one in theirs], their_turns, words)
    ratio = against(fast["words_per_second"] / spacy["words_per_second"], TARGET)
    report("The fast tagger", {"entitype": fast, "spaCy": spacy, "times_as_fast": ratio})


if __name__ == "__main__":
    main()
