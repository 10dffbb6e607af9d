"""Exported taggers: a student beside spaCy, a classifier in int8 beside the last release, and each
kind of export beside its original.

The student is taught by dslim/bert-base-NER on the text of wikigold's training file, and spaCy
learns from that file's labels, with its default settings for a CPU. The student runs in a new venv
that has only `pip install ./runtime`. Each side runs on one core, in turns, and the best turn
counts. Models are kept in runs/bench/deploying/, and the same command resumes.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from benchmarks.fast_tagger import SPACY_BATCHES, plain_texts, train_peer
from benchmarks.harness import (
    CROSSNER,
    DATA,
    ROOT,
    SCRATCH,
    against,
    cpu_seconds,
    crossner,
    entitype,
    existing,
    report,
    run,
    side,
    within,
)

OUT = SCRATCH / "deploying"
CLASSIFIER, RELEASE = "dslim/bert-base-NER", "a746585"
MINILM = "sentence-transformers/all-MiniLM-L6-v2"
SENTENCE = "Angela Merkel met the board of Siemens in Munich on Tuesday."
OF_ANY_VENV = ("pip", "setuptools", "pkg_resources")
TURNS, CALLS = 3, 1000
# Only its speed is compared. By then it finds entities, which is what a trained one spends time on.
SPACY_STEPS = "--training.max_steps=201"
# spaCy imports torch wherever that is installed, which an install of spaCy alone is spared.
WITHOUT_TORCH = "import sys; sys.modules['torch'] = None; "
SPACY_PROGRAM = "import spacy, sys; print(spacy.load(sys.argv[1])(open(sys.argv[2]).read()).ents)"


def wikigold(role: str) -> Path:
    return existing(DATA / f"ner/wikigold/{role}.conll")


def exported(tagger: Path | str, name: str, *options: object) -> Path:
    if not ((out := OUT / f"{name}-exported") / "config.json").exists():
        entitype("export", tagger, *options, "--out", out)
    return out


def default_student() -> Path:
    if not ((out := OUT / "student") / "config.json").exists():
        entitype("distill", CLASSIFIER, "--text", wikigold("train"), "--out", out)
    return out


def small_install() -> Path:
    """Its Python. The packages are installed once, and our own code each time."""
    if not (python := OUT / "venv/bin/python").exists():
        subprocess.run([sys.executable, "-m", "venv", OUT / "venv"], check=True)
    pip = [python, "-I", "-m", "pip", "install", "--quiet", ROOT / "runtime"]
    subprocess.run(pip, check=True, capture_output=True)
    return python


def time_ours(folder: str, file: str) -> dict:
    from entitype.runtime import Tagger

    tagger = Tagger.load(folder)
    return _timed(tagger.tag, lambda text: tagger.tag([text]), file)


def time_spacy(folder: str, file: str, batch: int) -> dict:
    import spacy

    nlp = spacy.load(folder)
    return _timed(
        lambda texts: [doc.ents for doc in nlp.pipe(texts, batch_size=batch)],
        lambda text: nlp(text).ents,
        file,
    )


def time_classifier(name: str, file: str, device: str | None) -> dict:
    from entitype.finetune import Tagger

    tagger, texts = Tagger.load(name, device), Path(file).read_text("utf-8").split("\n")
    tagger.tag([SENTENCE])
    return {"seconds": cpu_seconds(lambda: tagger.tag(texts))}


def _timed(bulk, single, file: str) -> dict:
    def call() -> float:
        started = time.perf_counter()
        single(SENTENCE)
        return time.perf_counter() - started

    texts, one = Path(file).read_text("utf-8").split("\n"), median(call() for _ in range(CALLS))
    seconds = cpu_seconds(lambda: bulk(texts))
    peak = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]
    return {"sentence": one, "bulk": seconds, "memory": int(peak) / 1024}


def _write_texts(files: list[Path], count: int | None = None) -> tuple[Path, int]:
    lines, sizes = zip(*[one for file in files for one in plain_texts(file)][:count], strict=True)
    (path := OUT / "timed.txt").write_text("\n".join(lines), encoding="utf-8")
    return path, sum(sizes)


def student(given: argparse.Namespace) -> dict:
    tagger = given.student or default_student()
    ours, python = exported(tagger, tagger.name), small_install()
    theirs = train_peer(wikigold("train"), wikigold("dev"), 0, SPACY_STEPS)
    texts, words = _write_texts(
        [crossner(domain, role) for domain in CROSSNER for role in ("dev", "test")]
    )
    (line := OUT / "sentence.txt").write_text(SENTENCE)
    commands = {
        "entitype": [python, "-I", "-m", "entitype.runtime", "tag", ours, line],
        "spaCy": [sys.executable, "-c", WITHOUT_TORCH + SPACY_PROGRAM, theirs, line],
    }
    turns: dict[str, list[dict]] = {name: [] for name in commands}
    for batch in SPACY_BATCHES[:TURNS]:
        timed = (
            side("deploying.time_ours", ours, texts, python=python),
            side("deploying.time_spacy", theirs, texts, batch, before=WITHOUT_TORCH),
        )
        for (name, command), figures in zip(commands.items(), timed, strict=True):
            turns[name].append(figures | {"start": run(command).seconds})
    best = {
        name: {key: min(one[key] for one in own) for key in own[0]} for name, own in turns.items()
    }
    ratio = {key: best["entitype"][key] / best["spaCy"][key] for key in best["spaCy"]}
    [packages] = (OUT / "venv").glob("lib/*/site-packages")
    installed = [one for one in packages.iterdir() if not one.name.startswith(OF_ANY_VENV)]
    files = [path for one in installed for path in (one, *one.rglob("*")) if path.is_file()]
    shown = {
        name: {
            "seconds_to_the_first_answer": own["start"],
            "peak_memory_mb": own["memory"],
            "ms_for_a_sentence": 1000 * own["sentence"],
            "words_per_second": words / own["bulk"],
        }
        for name, own in best.items()
    }
    return shown | {
        "model_mb": sum(path.stat().st_size for path in ours.rglob("*")) / 1e6,
        "installed_mb": within(sum(path.stat().st_size for path in files) / 1e6, 250),
        "start_over_spaCy": within(ratio["start"], 0.6),
        "memory_over_spaCy": within(ratio["memory"], 1),
        "sentence_over_spaCy": within(ratio["sentence"], 0.6),
        "bulk_speed_over_spaCy": against(1 / ratio["bulk"], 7),
    }


def classifier(_: argparse.Namespace) -> dict:
    int8, (texts, words) = (
        exported(CLASSIFIER, "int8", "--int8"),
        _write_texts([wikigold("test")], 12),
    )
    timed = "deploying.time_classifier"
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.check_output(
            ["git", "archive", "--prefix=entitype/", RELEASE], cwd=ROOT
        )
        subprocess.run(["tar", "x", "-C", folder], input=archive, check=True)
        released = f"import sys; sys.path.insert(0, {folder!r}); "
        seconds = {
            "last_release": side(timed, CLASSIFIER, texts, "cpu", before=released)["seconds"],
            "exported_in_int8": side(timed, int8, texts, None)["seconds"],
            "by_default": side(timed, CLASSIFIER, texts, None)["seconds"],
        }
    f1 = {
        name: json.loads(entitype("evaluate", model, wikigold("test"), "--device=cpu", "--json"))[
            "f1"
        ]
        for name, model in (("float32", CLASSIFIER), ("int8", int8))
    }
    return {
        "words_per_second": {name: words / one for name, one in seconds.items()},
        "times_as_fast": against(seconds["last_release"] / seconds["exported_in_int8"], 3.5),
        "F1": {name: f"{one:.2f}" for name, one in f1.items()},
        "F1_lost": within(f1["float32"] - f1["int8"], 1),
    }


def kinds(given: argparse.Namespace) -> dict:
    """What `export --check` prints for a whole test file. The taggers learn only briefly."""
    few = DATA / "ner/wnut17_small"
    files, test = (
        [f"--{role}={next(few.glob(f'{role}.*'))}" for role in ("train", "dev")],
        next(few.glob("test.*")),
    )
    ewt = DATA / "ner/en_ewt"
    trees = [
        f"--train={ewt}/dev.conllu.gz",
        "--epochs=3",
        "--set=refit=false",
        "--set=parser_epochs=3",
    ]
    convolutional = ROOT / "tests/samples/encoder-v2-lexicon"
    (vectors := OUT / "vectors.txt").write_text("the 0.1 0.2\nin 0.3 -0.1\nand -0.2 0.4\n")
    trained = {
        "default": (
            [f"--train={wikigold('train')}", f"--dev={wikigold('dev')}", "--epochs=5"],
            wikigold("test"),
        ),
        "fast": (
            [*trees[:3], "--config=fast", f"--features=word,shape,encoder:{convolutional}"],
            ewt / "test.conllu.gz",
        ),
        "names, vectors and encoder": (
            [
                *files,
                "--epochs=10",
                f"--features=shape,names:{given.run}/names,vectors:{vectors},encoder:{given.run}",
            ],
            test,
        ),
        "hf": ([*files, "--epochs=10", f"--features=shape,hf:{MINILM}"], test),
        "syn-lstm-crf": (
            [*trees, "--model=syn-lstm-crf", "--set=trees=predicted"],
            ewt / "test.conllu.gz",
        ),
    }
    models = {
        "student": ([default_student()], wikigold("test")),
        "--find": ([existing(given.run), "--find=person,location,group,product"], test),
        "classifier": ([CLASSIFIER], wikigold("test")),
    }
    for name, (options, file) in trained.items():
        entitype("train", *options, "--out", out := OUT / name.partition(",")[0])
        models[name] = [out], file
    figures = {}
    for name, (model, file) in models.items():
        with tempfile.TemporaryDirectory() as folder:
            printed = entitype("export", *model, "--check", file, "--out", folder)
        figures[name] = printed.partition(": ")[2].strip()
    return figures


PARTS = {part.__name__: part for part in (student, classifier, kinds)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=PARTS, nargs="+", default=PARTS)
    parser.add_argument("--student", type=existing, help="another tagger to export and time")
    parser.add_argument(
        "--run", default=SCRATCH / "by-names/minilm", help="of `pretrain --config transformer`"
    )
    given = parser.parse_args()
    OUT.mkdir(parents=True, exist_ok=True)
    for name in given.only:
        report(f"Deploying: {name}", PARTS[name](given))


if __name__ == "__main__":
    main()
