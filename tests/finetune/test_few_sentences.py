"""Defaults that follow from the size of the training file."""

import json
from copy import deepcopy
from itertools import count

import pytest
import torch
from safetensors.torch import load_file

from entitype.finetune import Tagger
from entitype.finetune import settings as tagger_settings
from entitype.finetune.layers.emissions import Emissions
from entitype.finetune.models.network import TaggerNetwork
from entitype.finetune.settings import TrainingSettings
from entitype.finetune.training.checkpoint import Checkpoint
from entitype.finetune.training.defaults import current_defaults
from entitype.finetune.training.epochs import Trainer
from entitype.finetune.training.optimiser import Optimiser
from entitype.finetune.training.run import train_tagger
from entitype.formats.sentences import Sentence
from entitype.runtime.decoding.bioes import Bioes
from tests.finetune.toy import train, write_corpus


def stored(folder):
    return json.loads((folder / "config.json").read_text())


@pytest.mark.parametrize(
    ("size", "sample", "batch"), [(100, None, 4), (400, None, 16), (5000, None, 32), (5000, 100, 4)]
)
def test_the_batch_follows_from_the_sentences_that_are_trained_on(size, sample, batch):
    given = tagger_settings.load(flags={"sentences": sample})
    assert current_defaults(given, [Sentence(["a"])] * size)["training"]["batch"] == batch


@pytest.mark.parametrize(("given", "batch"), [([], 4), (["training.batch=32"], 32)])
def test_a_given_setting_wins_and_a_third_of_a_small_file_is_held_out(given, batch, tmp_path):
    settings = tagger_settings.load(None, ["features=shape", "network.units=2", "epochs=1", *given])
    train_tagger(settings, tmp_path / "out", train=write_corpus(tmp_path / "train.conllu"))
    config = stored(tmp_path / "out")
    assert config["settings"]["training"]["batch"] == batch
    assert (config["data"]["train"]["sentences"], config["data"]["dev"]["sentences"]) == (60, 20)


@pytest.mark.parametrize("extra", [[], ["model=syn-lstm-crf", "parser_epochs=1"]])
def test_the_final_tagger_learns_from_every_sentence_and_resumes(extra, tmp_path, monkeypatch):
    corpus, settings = write_corpus(tmp_path / "train.conllu"), ["refit=true", "epochs=3", *extra]
    test = write_corpus(tmp_path / "test.conllu", 10, seed=1)
    whole = train(tmp_path / "whole", corpus, *settings, test=test)
    first = train(tmp_path / "first", corpus, *settings, "refit=false")
    assert (whole["dev"], whole["refit_epochs"]) == (first["dev"], 3)
    words = [
        sum(json.loads((tmp_path / name / "vocabulary.json").read_text())["words"].values())
        for name in ("whole", "first")
    ]
    assert words[0] == corpus.read_text().count("NER=") > words[1]

    save = Checkpoint.save

    def save_then_stop(checkpoint, folder):
        save(checkpoint, folder)
        if folder.name == ".refit" and len(checkpoint.history) == 1:
            raise KeyboardInterrupt

    monkeypatch.setattr(Checkpoint, "save", save_then_stop)
    with pytest.raises(KeyboardInterrupt):
        train(tmp_path / "broken", corpus, *settings, test=test)
    assert train(tmp_path / "broken", corpus, *settings, test=test)["test"] == whole["test"]
    weights = (load_file(tmp_path / name / "model.safetensors") for name in ("whole", "broken"))
    torch.testing.assert_close(*weights, rtol=0, atol=0)
    assert not list((tmp_path / "broken").glob(".*"))
    assert Tagger.load(tmp_path / "broken").types == ["LOC", "PER"]


def test_the_final_tagger_is_the_mean_of_its_later_epochs(tmp_path, monkeypatch):
    train_epoch, ends = Trainer.train_epoch, []
    monkeypatch.setattr(
        Trainer,
        "train_epoch",
        lambda *given: ends.append(train_epoch(*given)) or deepcopy(ends[-1]),
    )
    train(tmp_path / "out", write_corpus(tmp_path / "train.conllu"), "refit=true", "epochs=5")
    mean = sum(weights["crf.moves"] for _, weights in ends[-3:]) / 3
    torch.testing.assert_close(load_file(tmp_path / "out/model.safetensors")["crf.moves"], mean)


def test_the_running_mean_weighs_later_epochs_more(tmp_path, monkeypatch):
    train_epoch, ends, rising = Trainer.train_epoch, [], count(1)
    monkeypatch.setattr(TaggerNetwork, "evaluate", lambda *_: next(rising))
    monkeypatch.setattr(
        Trainer, "train_epoch", lambda *given: ends.append(train_epoch(*given)) or ends[-1]
    )
    corpus = write_corpus(tmp_path / "train.conllu")
    train(tmp_path / "out", corpus, "training.running_mean=true", "epochs=3", dev=corpus)
    mean = sum(n * w["crf.moves"] for n, (_, w) in zip((1, 5, 15), ends, strict=True)) / 21
    torch.testing.assert_close(load_file(tmp_path / "out/model.safetensors")["crf.moves"], mean)


@pytest.mark.parametrize(("epochs", "is_said"), [(1, True), (30, False)])
def test_a_run_that_ends_while_still_improving_says_so(epochs, is_said, tmp_path, capsys):
    settings = f"epochs={epochs}", "training.patience=2", "training.learning_rate=0.01"
    train(tmp_path / "out", write_corpus(tmp_path / "train.conllu"), *settings)
    assert ("still rising" in capsys.readouterr().err) == is_said


def test_sparse_and_dense_gradients_are_clipped_together():
    network = torch.nn.Sequential(torch.nn.Embedding(5, 3, sparse=True), torch.nn.Linear(3, 1))
    before = torch.nn.utils.parameters_to_vector(network.parameters()).detach()
    settings = TrainingSettings(
        optimiser="sgd", learning_rate=1, momentum=0, weight_decay=0, clip=0.5
    )
    Optimiser(network, settings).step(network(torch.tensor([1, 1, 4])).sum() * 100)
    moved = torch.nn.utils.parameters_to_vector(network.parameters()).detach() - before
    assert float(moved.norm()) == pytest.approx(0.5, rel=1e-4)


def test_only_a_pretrained_module_warms_up():
    network = torch.nn.Sequential(torch.nn.Linear(1, 1), torch.nn.Linear(1, 1))
    network[0].own_rate = 0.5
    optimiser, rates = Optimiser(network, TrainingSettings(learning_rate=1, warmup=10)), []
    for step in (1, 5, 10, 99):
        optimiser.set_rates(1, step)
        rates.append([part.param_groups[0]["lr"] for part in optimiser.parts])
    assert rates == [[1, 0.05], [1, 0.25], [1, 0.5], [1, 0.5]]


def test_shared_tags_teach_one_type_where_the_names_of_another_start():
    torch.manual_seed(0)
    for shared in (False, True):
        layer, word = Emissions(3, Bioes(["LOC", "PER"]), shared=shared), torch.ones(1, 3)
        before = layer(word)[0].detach()
        layer(word)[0, 1].backward()  # B-LOC
        torch.optim.SGD(layer.parameters(), 1).step()
        moved = (layer(word)[0] != before).nonzero().flatten().tolist()
        assert moved == ([1, 2, 3, 4, 5] if shared else [1])
