"""A score against labels that a program made is never called dev F1."""

import json
from pathlib import Path

import pytest

from entitype.formats.labelled import ReadOptions, read_sentences
from entitype.formats.labelled.automatic_labels import has_automatic_labels
from tests.finetune.toy import SMALL, write_corpus

SAMPLES = Path(__file__).parents[1] / "samples"
OPTIONS = [word for setting in [*SMALL, "epochs=2"] for word in ("--set", setting)]
EXPORT = "corpus", "export", SAMPLES / "corpus-v2", "--format"
MAKERS = {
    "labels.conll": (*EXPORT, "conll"),
    "labels.jsonl": (*EXPORT, "jsonl"),
    "tagged.jsonl": ("tag", SAMPLES / "tagger-v2"),
}


def made(name, folder, entitype):
    text = b"Ada Berg left Oslo.\nMira praised Lyon.\n" * 5
    (folder / name).write_text(entitype(*MAKERS[name], stdin=text).out)
    return folder / name


@pytest.mark.parametrize("name", ["labels.conll", "tagged.jsonl"])
def test_held_out_automatic_labels_give_an_agreement(name, tmp_path, entitype):
    file, out = made(name, tmp_path, entitype), tmp_path / "out"
    done = entitype("train", "--train", file, "--test", file, *OPTIONS, "--out", out)
    assert f"{out}: agreement F1" in done.out, done.err
    stored = (out / "README.md").read_text() + (out / "metrics.json").read_text()
    for score in ("dev F1", "dev_f1", "test F1"):
        assert score not in done.out + done.err + stored
    assert not {"dev", "test"} & set(json.loads((out / "metrics.json").read_text()))


def test_a_corpus_as_json_lines_is_automatic_too(tmp_path, entitype):
    assert has_automatic_labels(made("labels.jsonl", tmp_path, entitype), ReadOptions())


def test_a_corpus_as_parquet_gives_an_agreement(tmp_path, entitype):
    entitype(*EXPORT, "parquet", "--out", file := tmp_path / "labels.parquet")
    done = entitype("train", "--train", file, *OPTIONS, "--out", tmp_path / "out")
    assert "out: agreement F1" in done.out, done.err


def test_a_dev_file_with_true_labels_gives_a_dev_f1(tmp_path, entitype):
    files = "--train", made("tagged.jsonl", tmp_path, entitype)
    files += "--dev", write_corpus(tmp_path / "dev.conllu")
    assert "out: dev F1" in entitype("train", *files, *OPTIONS, "--out", tmp_path / "out").out


def test_an_experiment_reports_an_agreement(tmp_path, entitype):
    file = made("tagged.jsonl", tmp_path, entitype)
    (experiment := tmp_path / "free.toml").write_text(
        f'seeds = 1\n[corpora.free]\ntrain = "{file}"\nepochs = 1\n[systems.plain]\n'
    )
    done = entitype("compare", experiment, "--out", tmp_path / "out")
    assert "Agreement F1" in done.out, done.err
    assert "dev f1" not in (done.out + done.err).lower()


@pytest.mark.parametrize("name", ["labels.conll", "tagged.jsonl"])
@pytest.mark.parametrize("to", ["jsonl", "tags", "conll", "conllu"])
def test_a_converted_file_is_still_automatic_and_has_the_same_labels(name, to, tmp_path, entitype):
    file, out = made(name, tmp_path, entitype), tmp_path / "converted"
    out.write_text(entitype("convert", file, "--to", to).out)
    assert has_automatic_labels(out, ReadOptions())
    before, after = ([(s.tokens, s.entities) for s in read_sentences(one)] for one in (file, out))
    assert before == after


def test_scores_and_lost_marks_are_warned_of_only_for_automatic_labels(tmp_path, entitype):
    files = made("labels.conll", tmp_path, entitype), write_corpus(tmp_path / "true.conllu")
    for file, is_automatic in zip(files, (True, False), strict=True):
        for command in (
            ("evaluate", SAMPLES / "tagger-v2", file),
            ("score", file, file),
            ("convert", file, "--to", "csv"),
        ):
            assert ("program made" in entitype(*command).err) == is_automatic
