import json
import shutil

import pytest
import torch
from safetensors.torch import load_file

from entitype.common import InputError
from entitype.finetune import Tagger
from entitype.finetune import settings as tagger_settings
from entitype.finetune.features.stack import FEATURES
from entitype.finetune.layers.sentence_encoders import SENTENCE_ENCODERS
from entitype.finetune.settings import DEFAULT_FEATURES, FEATURE_ARGUMENTS
from entitype.finetune.training.checkpoint import CHECKPOINT_FILE, Checkpoint
from tests.finetune.toy import train, write_corpus, write_encoder, write_vectors


@pytest.fixture
def corpus(tmp_path):
    return write_corpus(tmp_path / "train.conllu")


def assert_same_weights(one, other, file="model.safetensors"):
    torch.testing.assert_close(load_file(one / file), load_file(other / file), rtol=0, atol=0)


def test_the_settings_know_every_model_and_feature():
    assert DEFAULT_FEATURES.keys() == SENTENCE_ENCODERS.keys()
    assert FEATURE_ARGUMENTS.keys() == FEATURES.keys()


@pytest.mark.parametrize("model", DEFAULT_FEATURES)
def test_every_model_learns_the_toy_corpus(model, corpus, tmp_path):
    test = write_corpus(tmp_path / "test.conllu", 20, seed=1)
    train(tmp_path / "out", corpus, f"model={model}", "parser=none", "epochs=8", test=test)
    metrics = json.loads((tmp_path / "out" / "metrics.json").read_text())
    assert metrics["dev"]["f1"] == metrics["test"]["f1"] == 100
    assert metrics["train_tokens_per_second"] > 0


@pytest.mark.parametrize(
    ("config", "extra"),
    [(None, []), ("paper", []), ("paper", ["model=syn-lstm-crf", "parser_epochs=2"])],
)
@pytest.mark.parametrize("stop_after", [1, 3])
def test_a_stopped_run_resumes_to_the_unbroken_weights(
    config, extra, stop_after, corpus, tmp_path, monkeypatch, capsys
):
    overrides = ["epochs=4", "training.patience=0", *extra]
    whole = train(tmp_path / "whole", corpus, *overrides, config=config)

    save, saves = Checkpoint.save, []

    def save_then_stop(checkpoint, folder):
        save(checkpoint, folder)
        saves.append(folder)
        if len(saves) == stop_after:
            raise KeyboardInterrupt

    monkeypatch.setattr(Checkpoint, "save", save_then_stop)
    with pytest.raises(KeyboardInterrupt):
        train(tmp_path / "broken", corpus, *overrides, config=config)
    with pytest.raises(InputError, match="no finished tagger"):
        Tagger.load(tmp_path / "broken")

    resumed = train(tmp_path / "broken", corpus, *overrides, config=config)
    assert "Resuming after epoch" in capsys.readouterr().err
    assert [e["loss"] for e in resumed["epochs"]] == [e["loss"] for e in whole["epochs"]]
    assert_same_weights(tmp_path / "whole", tmp_path / "broken")
    if extra:
        assert_same_weights(tmp_path / "whole", tmp_path / "broken", "parser.safetensors")
    assert not (tmp_path / "broken" / CHECKPOINT_FILE).exists()


def test_a_finished_run_is_not_repeated_until_something_changes(corpus, tmp_path, capsys):
    first = train(tmp_path / "out", corpus)
    assert train(tmp_path / "out", corpus) == first
    assert "already holds this tagger" in capsys.readouterr().err
    assert (
        train(tmp_path / "out", corpus, "seed=1")["epochs"][0]["loss"] != first["epochs"][0]["loss"]
    )


def test_training_stops_once_dev_stalls_and_keeps_the_best_epoch(corpus, tmp_path):
    metrics = train(tmp_path / "out", corpus, "epochs=50", "training.patience=2")
    scores = [epoch["dev_f1"] for epoch in metrics["epochs"]]
    assert metrics["best_epoch"] == scores.index(max(scores)) + 1 == len(scores) - 2
    train(tmp_path / "short", corpus, f"epochs={metrics['best_epoch']}")
    assert_same_weights(tmp_path / "out", tmp_path / "short")


def test_without_a_dev_file_whole_documents_of_a_tenth_or_more_are_held_out(corpus, tmp_path):
    train(tmp_path / "out", corpus, "epochs=1")
    data = json.loads((tmp_path / "out" / "config.json").read_text())["data"]
    assert (data["train"]["sentences"], data["dev"]["sentences"]) == (50, 10)


def test_two_seeds_share_one_feature_cache_whose_size_is_announced(
    corpus, tmp_path, monkeypatch, capsys
):
    monkeypatch.setenv("ENTITYPE_CACHE", str(tmp_path / "cache"))
    features = f"features=word,encoder:{write_encoder(tmp_path / 'encoder')}"
    for seed in (1, 2):
        train(
            tmp_path / f"seed-{seed}", corpus, features, f"seed={seed}", "sentences=20", "epochs=1"
        )
    assert len(list((tmp_path / "cache" / "features").iterdir())) == 1
    assert capsys.readouterr().err.count("MB of features") == 1


def test_a_moved_tagger_needs_none_of_its_sources(corpus, tmp_path, monkeypatch):
    sources = tmp_path / "my sources, old"
    encoder, vectors = write_encoder(sources / "encoder"), write_vectors(sources / "vectors.txt")
    features = f"features=char-lstm,encoder:{encoder},vectors:{vectors}"
    train(tmp_path / "out", corpus, features, "inputs.tune_vectors=true")
    texts = ["Ada Berg left Oslo. Mira praised Paris."]
    before = Tagger.load(tmp_path / "out").tag(texts)

    shutil.rmtree(sources)
    (tmp_path / "out").rename(tmp_path / "moved")
    for variable in ("HOME", "ENTITYPE_CACHE"):
        monkeypatch.setenv(variable, str(tmp_path / "empty"))
    assert before[0].entities
    assert Tagger.load(tmp_path / "moved").tag(texts) == before
    card = (tmp_path / "moved" / "README.md").read_text()
    assert "CC BY-SA" in card
    assert "my sources" not in card + (tmp_path / "moved" / "config.json").read_text()


def test_low_vector_coverage_is_a_loud_warning(corpus, tmp_path, capsys):
    (tmp_path / "vectors.txt").write_text("uno 0.1 0.2\ndos 0.3 0.4\n")
    train(tmp_path / "out", corpus, f"features=vectors:{tmp_path / 'vectors.txt'}", "epochs=1")
    assert "ONLY 0.0% of the tokens" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("content", "overrides", "cause"),
    [
        (None, [], "train.conll"),
        ("", [], "train.conll"),
        ("Ada B-PER\n", [], "too few sentences"),
        ("it O\nrains O\n\nit O\nsnows O\n", [], "train.conll"),
        ("Ada B-PER\n\nMira B-PER\n", ["model=syn-lstm-crf"], "line 1: no dependency trees"),
        ("Ada B-PER\n\nMira B-PER\n", ["features=encoder:/nowhere"], "no encoder folder"),
        ("Ada B-PER\n\nMira B-PER\n", ["features=vectors:/nowhere"], "does not exist"),
    ],
)
def test_bad_input_is_named_and_leaves_no_folder(content, overrides, cause, tmp_path):
    if content is not None:
        (tmp_path / "train.conll").write_text(content)
    with pytest.raises(InputError, match=cause):
        train(tmp_path / "out", tmp_path / "train.conll", *overrides)
    assert not (tmp_path / "out").exists()


def test_a_folder_of_another_kind_is_never_overwritten(corpus, tmp_path):
    with pytest.raises(InputError, match="it holds an entitype-encoder"):
        train(write_encoder(tmp_path / "encoder"), corpus)


@pytest.mark.parametrize(
    ("override", "cause"),
    [
        ("model=lstm", "choose from bilstm-crf"),
        ("features=word,elmer", "no feature 'elmer'"),
        ("features=vectors", "as vectors:FILE"),
        ("features=word,word", "twice"),
        ("training.learning_rat=1", "did you mean training.learning_rate"),
        ("parser=stanza", "biaffine, spacy:NAME or none"),
    ],
)
def test_wrong_settings_are_named(override, cause):
    with pytest.raises(InputError, match=cause):
        tagger_settings.load(None, [override])


@pytest.mark.parametrize(
    ("model", "rate", "batch"),
    [("bilstm-crf", 0.011, 10), ("syn-lstm-crf", 0.2, 100), ("dglstm-crf", 0.01, 10)],
)
def test_the_paper_preset_is_that_of_the_models_own_paper(model, rate, batch):
    training = tagger_settings.load("paper", flags={"model": model}).training
    assert (training.optimiser, training.learning_rate, training.batch) == ("sgd", rate, batch)
