"""What a tagger's folder gives away of the text that it learned."""

import json
from pathlib import Path

import numpy as np
import pytest

from entitype.finetune import settings as tagger_settings
from entitype.finetune.training.run import train_tagger
from entitype.formats.segmenter.gaps import GapModel, _features
from tests.finetune.toy import SMALL, train, write_corpus

SAMPLES = Path(__file__).parents[1] / "samples"
SECRET = "Zelda B-PER\nwhispered O\nswordfish O\n4711 O\n\n"
USUAL = "Ada B-PER\npaid O\n9182 O\nin O\nOslo B-LOC\n\n"


def words_of(folder):
    return list(json.loads((folder / "vocabulary.json").read_text())["words"])


def assert_keeps_the_secret(folder):
    assert words_of(folder) == sorted(words_of(folder))
    stored = b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file()).lower()
    assert [word for word in (b"zelda", b"whispered", b"swordfish") if word in stored] == []
    assert not {"4711", "9182"} & set(words_of(folder))


@pytest.fixture
def file(tmp_path):
    (file := tmp_path / "private.conll").write_text(USUAL * 5 + SECRET + USUAL * 5)
    return file


def test_only_repeated_words_are_stored_sorted_and_without_their_digits(file, tmp_path):
    train(tmp_path / "out", file, "epochs=1", dev=file)
    assert words_of(tmp_path / "out") == ["0000", "Ada", "Oslo", "in", "paid"]
    assert_keeps_the_secret(tmp_path / "out")


def test_a_tagger_that_reads_no_words_stores_none(file, tmp_path):
    train(tmp_path / "out", file, "epochs=1", "features=shape,char-cnn", dev=file)
    assert words_of(tmp_path / "out") == []


def test_a_sentence_that_is_learned_twice_still_counts_once(file, tmp_path, entitype):
    train(first := tmp_path / "first", file, dev=file)
    settings = tagger_settings.load(None, ["epochs=1"], {"start_from": str(first)})
    train_tagger(settings, tmp_path / "second", train=file, dev=file)
    assert_keeps_the_secret(tmp_path / "second")

    (text := tmp_path / "text.txt").write_text("Ada paid 30 in Oslo again.\n" * 1000)
    options = [word for setting in [*SMALL, "epochs=1"] for word in ("--set", setting)]
    files = "--text", text, "--train", file, "--out", tmp_path / "student"
    assert entitype("distill", first, *files, *options).status == 0
    assert_keeps_the_secret(tmp_path / "student")
    metrics = json.loads((tmp_path / "student" / "metrics.json").read_text())
    assert ("dev" in metrics, "agreement" in metrics) == (False, True)


def test_the_segmenter_has_no_weight_for_words_that_met_once():
    """Capitals repeat as a shape, so the model does learn. Each pair of words is met once."""
    units = [f"{a}{b}{c}" for a in "ABCDEFG" for b in "hijklmn" for c in "opqrstu"]
    gaps = range(len(units) - 1)
    weights = GapModel.learn(units, gaps, [-1.0] * len(gaps), [True] * len(gaps))._weights
    assert weights.any()
    word_features = _features(units, gaps, len(weights))[:, :9]
    assert np.mean(weights[word_features] != 0) < 0.02


def test_the_run_and_the_card_say_that_a_list_of_names_is_in_the_folder(file, tmp_path, capsys):
    (names := tmp_path / "watchlist.csv").write_text("name,type\nAda,suspect\n")
    train(tmp_path / "out", file, "epochs=1", f"features=word,names:{names}", dev=file)
    for text in (capsys.readouterr().err, (tmp_path / "out" / "README.md").read_text()):
        assert "features/names-1 holds the names of watchlist.csv" in text.replace("`", "")
        assert "vocabulary.json lists 5 words" in text


def test_going_on_from_an_earlier_format_warns_against_sharing(tmp_path, capsys):
    corpus, flags = write_corpus(tmp_path / "a.conllu"), {"start_from": str(SAMPLES / "tagger-v2")}
    train_tagger(tagger_settings.load(None, ["epochs=1"], flags), tmp_path / "out", train=corpus)
    assert words_of(tmp_path / "out") == sorted(words_of(SAMPLES / "tagger-v2"))
    for text in (capsys.readouterr().err, (tmp_path / "out" / "README.md").read_text()):
        assert "before you share it" in text
