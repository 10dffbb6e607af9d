"""Files written by each format version, which every later release must still open."""

import shutil
from pathlib import Path

import pytest

from entitype.finetune import Tagger
from entitype.finetune.tagger.card import LEAKAGE_WARNINGS
from entitype.finetune.training.checkpoint import Checkpoint
from tests.finetune.toy import train, write_corpus

SAMPLES = Path(__file__).parents[1] / "samples"


def test_a_version_1_tagger_with_its_encoder_and_parser_tags_as_it_did_then():
    tagger = Tagger.load(SAMPLES / "tagger-v1")
    [tagged] = tagger.tag(["Ada Berg left New Orla. Mira praised Lyon."])
    assert [(entity.text, entity.type, entity.score) for entity in tagged.entities] == [
        ("Ada Berg", "PER", pytest.approx(0.619, abs=2e-3)),
        ("New Orla", "LOC", pytest.approx(0.438, abs=2e-3)),
        ("Mira", "PER", pytest.approx(0.649, abs=2e-3)),
        ("Lyon", "LOC", pytest.approx(0.573, abs=2e-3)),
    ]


def test_a_version_2_tagger_with_shared_tags_and_names_tags_as_it_did_then():
    [tagged] = Tagger.load(SAMPLES / "tagger-v2").tag(["Ada Berg left New Orla."])
    assert [(entity.text, entity.type, entity.score) for entity in tagged.entities] == [
        ("Ada Berg", "PER", pytest.approx(0.968, abs=2e-3)),
        ("New Orla", "LOC", pytest.approx(0.918, abs=2e-3)),
    ]


def test_a_version_3_tagger_with_an_added_type_tags_as_it_did_then():
    [tagged] = Tagger.load(SAMPLES / "tagger-v3").tag(["Ada Berg left New Orla. We saw otter."])
    assert [(entity.text, entity.type, entity.score) for entity in tagged.entities] == [
        ("Ada Berg", "PER", pytest.approx(0.647, abs=2e-3)),
        ("New Orla", "LOC", pytest.approx(0.307, abs=2e-3)),
        ("otter", "PET", pytest.approx(0.612, abs=2e-3)),
    ]


def test_training_goes_on_from_a_version_1_checkpoint_and_says_that_its_dev_flatters(
    tmp_path, capsys
):
    out = shutil.copytree(SAMPLES / "tagger-checkpoint-v1", tmp_path / "out")
    stored = [epoch.seconds for epoch in Checkpoint.resume(out, "bf28485f7e63256e", {}).history]
    settings = "features=shape", "network.units=2", "epochs=3"
    epochs = train(out, write_corpus(tmp_path / "train.conllu"), *settings)["epochs"]
    assert [epoch["seconds"] for epoch in epochs[:2]] == stored
    assert len(epochs) == 3
    assert LEAKAGE_WARNINGS["dev_shares_documents"] in (out / "README.md").read_text()
    capsys.readouterr()
    assert train(out, tmp_path / "train.conllu", *settings)["epochs"] == epochs
    assert LEAKAGE_WARNINGS["dev_shares_documents"] in capsys.readouterr().err
