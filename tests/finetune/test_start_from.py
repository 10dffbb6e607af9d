"""Going on from a tagger."""

import json
import shutil
from pathlib import Path

import pytest

from entitype.common import InputError
from entitype.finetune import Sentence, Tagger
from entitype.finetune import settings as tagger_settings
from entitype.finetune.training.base_tagger import BaseTagger
from entitype.finetune.training.parts import read_files
from entitype.finetune.training.run import train_tagger
from entitype.formats.labelled import ReadOptions, read_sentences
from tests.finetune.commands.tiny_classifier import write_classifier
from tests.finetune.toy import train, write_corpus, write_vectors

TEXT = "Ada Berg left Oslo. Ätna praised Lyon, or Paris."
READ = ReadOptions()
FORGET = "allow_forgetting=true"


def write_days(file):
    file.write_text(
        "\n".join(
            f"{who} O\nleft O\n{where} O\n{day} B-DAY\n. O\n"
            for who in ("Ada", "Mira")
            for where in ("Oslo", "Lyon")
            for day in ("today", "yesterday", "monday")
        )
    )
    return file


def go_on(origin, out, file, *overrides):
    settings = tagger_settings.load(None, overrides, {"start_from": str(origin)})
    return train_tagger(settings, out, train=file, dev=file)


def found(folder, text=TEXT):
    return [(one.text, one.type, one.score) for one in Tagger.load(folder).tag([text])[0].entities]


@pytest.fixture(scope="module")
def origin(tmp_path_factory):
    folder = tmp_path_factory.mktemp("origin")
    features = f"features=word,shape,char-cnn,vectors:{write_vectors(folder / 'vectors.txt')}"
    corpus = write_corpus(folder / "train.conllu")
    train(folder / "tagger", corpus, features, "inputs.tune_vectors=true")
    (folder / "vectors.txt").unlink()
    return folder / "tagger"


def test_new_words_and_letters_leave_what_it_knows_as_it_was(origin, tmp_path):
    file = tmp_path / "more.conll"
    file.write_text("!Ätna B-PER\n1 O\nParis B-LOC\n\nada B-PER\nleft O\nAbu B-LOC\n\n" * 2)
    go_on(origin, tmp_path / "out", file, "epochs=1", "training.learning_rate=1e-9", FORGET)
    assert len(found(origin)) >= 3
    sentences = [Sentence(tokens.texts) for tokens in Tagger.load(origin).segmenter.split(TEXT)]
    before, after = (
        Tagger.load(one).tag_probabilities(sentences) for one in (origin, tmp_path / "out")
    )
    assert after == pytest.approx(before, abs=1e-4)


def test_a_file_that_labels_only_a_new_type_adds_it_and_keeps_the_old(origin, tmp_path, capsys):
    file = write_days(tmp_path / "days.conll")
    copy = shutil.copytree(origin, tmp_path / "copy")
    metrics = go_on(copy, tmp_path / "out", file, "epochs=20", "training.learning_rate=0.03")
    assert list(metrics["dev"]["by_type"]) == ["DAY"]
    assert "labels no LOC, PER" in capsys.readouterr().err
    shutil.rmtree(copy)
    entities = [entity[:2] for entity in found(tmp_path / "out", "Mira left Bergen today .")]
    assert entities == [("Mira", "PER"), ("Bergen", "LOC"), ("today", "DAY")]
    config = (tmp_path / "out" / "config.json").read_text()
    assert json.loads(config)["settings"]["features"][-1] == "vectors:vectors.txt"
    assert str(tmp_path) not in config


def test_a_file_of_new_types_is_silent_about_the_old_ones(origin, tmp_path, capsys):
    old, days = origin.parent / "train.conllu", write_days(tmp_path / "days.conll")
    files = BaseTagger.open(str(origin), "cpu").with_supplied_labels(
        read_files([old, days], old, None, READ), ()
    )
    assert files["train"].file[:-12] == read_sentences(old)
    assert {tuple(span.type for span in s.entities) for s in files["train"].file[-12:]} == {
        ("PER", "LOC", "DAY")
    }
    err = capsys.readouterr().err
    assert ("train.conllu labels no DAY" in err, "broken trees" in err) == (True, False)


def test_without_a_dev_file_no_sentence_that_it_learned_is_held_out(origin, tmp_path):
    old, days = origin.parent / "train.conllu", write_days(tmp_path / "days.conll")
    days.write_text(days.read_text().replace(" B-DAY", "s B-DAY"))
    settings = tagger_settings.load(None, ["epochs=1"], {"start_from": str(origin)})
    metrics = train_tagger(settings, tmp_path / "a", train=[old, days])
    assert (list(metrics["dev"]["by_type"]), metrics["dev"]["gold"]) == (["DAY"], 4)
    assert "dev_seen_before" not in metrics
    train_tagger(settings, tmp_path / "b", train=old)
    assert "may have learned the dev sentences" in (tmp_path / "b" / "README.md").read_text()


def test_a_token_classifier_is_sent_to_distill(tmp_path):
    write_classifier(tmp_path / "bert", table={"Oslo": "B-LOC"})
    with pytest.raises(InputError, match="entitype distill"):
        go_on(tmp_path / "bert", tmp_path / "out", write_corpus(tmp_path / "a.conllu"))


def test_a_version_1_tagger_with_a_parser_goes_on(tmp_path):
    sample = Path(__file__).parents[1] / "samples" / "tagger-v1"
    metrics = go_on(sample, tmp_path / "out", write_corpus(tmp_path / "a.conllu", 20), "epochs=1")
    assert metrics["dev"]["f1"] > 90
    assert found(tmp_path / "out")[0][:2] == ("Ada Berg", "PER")


@pytest.mark.parametrize("change", ["features=word", "network.units=3", "model=crf"])
def test_another_shape_is_refused(change, origin, tmp_path):
    with pytest.raises(InputError, match=f"Do not change {change.partition('=')[0]}"):
        go_on(origin, tmp_path / "out", write_corpus(tmp_path / "a.conllu"), change)


def test_the_tagger_that_it_starts_from_is_never_replaced(origin, tmp_path):
    with pytest.raises(InputError, match="is an input"):
        go_on(origin, origin, write_corpus(tmp_path / "a.conllu"))
