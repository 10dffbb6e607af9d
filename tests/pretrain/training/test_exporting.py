"""`pretrain --export`"""

import shutil

import pytest
import torch
from safetensors.torch import load_file

from entitype.pretrain import Encoder
from entitype.pretrain.encoder.formats import CHECKPOINT


@pytest.fixture
def export(entitype, runs, corpus, tmp_path):
    def export(name, step, *flags, corpus=corpus, out=tmp_path / "out"):
        checkpoint = runs / name / "checkpoints" / f"step-{step}"
        return entitype(
            "pretrain", "--export", checkpoint, "--corpus", corpus, "--out", out, *flags
        )

    return export


@pytest.mark.parametrize(("name", "step"), [("words", 8), ("bert_two", 8), ("bert_heir", 1)])
def test_the_last_checkpoint_gives_the_runs_own_encoder(
    export, runs, backbone, tmp_path, name, step
):
    flags = {
        "bert_two": ["--backbone", backbone],
        "bert_heir": ["--start-from", runs / "bert_long"],
    }
    result = export(name, step, *flags.get(name, []))
    assert result.status == 0, result.err
    assert Encoder.load(tmp_path / "out").fingerprint == Encoder.load(runs / name).fingerprint


def test_a_killed_run_gives_the_weights_that_it_had_saved(export, runs, backbone, tmp_path):
    assert "from step 4" in export("bert_killed", 4, "--backbone", backbone).err
    saved = load_file(runs / "bert_killed" / "checkpoints" / "step-4" / "weight.safetensors")
    encoder = Encoder.load(tmp_path / "out", "cpu")
    weights = encoder.model.state_dict()
    torch.testing.assert_close({name: weights[name] for name in saved}, saved, atol=0, rtol=0)
    assert encoder.history["steps"] == 4


def test_other_inputs_than_the_runs_are_refused_with_the_flag_to_give(export, runs, tmp_path):
    refusals = [
        ("corpus.fingerprint", export("one", 8, corpus=runs / "uneven-corpus")),
        ("its backbone", export("bert_one", 8, "--backbone", runs / "roberta-backbone")),
        ("Give that as --backbone", export("bert_one", 8)),
        ("Give that as --start-from", export("bert_heir", 1)),
        ("no checkpoint folder", export("one", 7)),
        ("no place for this encoder", export("one", 8, out=runs / "one")),
    ]
    for message, result in refusals:
        assert (result.status, message in result.err) == (2, True), result.err
    assert not (tmp_path / "out").exists()


def test_a_damaged_checkpoint_is_refused(export, runs, tmp_path):
    copy = shutil.copytree(runs / "one", tmp_path / "copy")
    (copy / "checkpoints" / "step-8" / "weight.safetensors").write_bytes(b"")
    result = export(copy, 8)
    assert (result.status, "is damaged" in result.err) == (2, True)


def test_a_lexicon_that_was_counted_in_the_older_way_is_told_of(export, runs, tmp_path):
    assert "older lexicon" not in export("words", 8).err
    folder = shutil.copytree(runs / "words", tmp_path / "copy") / "checkpoints" / "step-8"
    CHECKPOINT.write(folder, CHECKPOINT.read(folder) | {"format_version": 1})
    assert "older lexicon" in export(tmp_path / "copy", 8).err
