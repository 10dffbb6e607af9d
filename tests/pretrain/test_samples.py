"""Folders written in each format version, which every later release must still open."""

import pytest
import torch

from entitype.pretrain import Encoder
from entitype.pretrain.run.checkpoints import CheckpointFolder
from tests.pretrain.runs import SAMPLES


def test_a_version_1_encoder_gives_the_vectors_and_types_that_it_gave_then():
    encoder = Encoder.load(SAMPLES / "encoder-v1", "cpu")
    [[vectors]] = encoder.embed([[["she", "met", "Ada", "in", "Oslo"]]])
    recorded = torch.tensor([[1.402891, -0.061648, 0.228288], [1.956513, 0.127983, 0.388188]])
    torch.testing.assert_close(vectors[2, :, :3], recorded, atol=1e-4, rtol=0)
    types = encoder.model.type_head(vectors[[2, 4], 1]).argmax(1)
    assert [encoder.labels[number] for number in types] == ["/person", "/location"]


def test_a_version_1_encoder_still_finds_the_words_of_its_lexicon():
    encoder = Encoder.load(SAMPLES / "encoder-v1-lexicon", "cpu")
    recorded = torch.tensor([[0.524854, 0.924269, 1.493428], [0.931757, 1.200503, 1.528477]])

    def is_as_recorded():
        [[vectors]] = encoder.embed([[["she", "met", "Ada", "in", "Oslo"]]])
        return torch.allclose(vectors[2, :, :3], recorded, atol=1e-4, rtol=0)

    assert is_as_recorded()
    encoder.model.network.lexicon.counts.zero_()
    assert not is_as_recorded()


def test_a_version_1_checkpoint_holds_its_encoders_weights_and_moments_for_each():
    checkpoint = CheckpointFolder.open(SAMPLES / "checkpoint-v1")
    encoder = Encoder.load(SAMPLES / "encoder-v1", "cpu")
    state, weights = checkpoint.state(), encoder.model.state_dict()
    assert checkpoint.history["steps"] == encoder.history["steps"] == 150
    torch.testing.assert_close(state["weight"], weights, atol=0, rtol=0)
    for moment in "exp_avg", "exp_avg_sq":
        shapes = {name: tensor.shape for name, tensor in state[moment].items()}
        assert shapes == {name: weight.shape for name, weight in weights.items()}


@pytest.mark.parametrize(
    ("kind", "recorded", "probabilities"),
    [
        ("lexicon", [[0.062047, 1.945624], [-0.243623, 1.723468]], [0.4544, 0.3663]),
        ("transformer", [[1.583916, 0.093518], [1.611437, 0.864630]], [0.3781, 0.4826]),
    ],
)
def test_a_version_2_encoder_gives_what_it_gave_then(kind, recorded, probabilities):
    encoder = Encoder.load(SAMPLES / f"encoder-v2-{kind}", "cpu")
    [[vectors]] = encoder.embed([[["she", "met", "Ada", "in", "Oslo"]]])
    torch.testing.assert_close(vectors[2, -2:, :2], torch.tensor(recorded), atol=1e-4, rtol=0)
    best = encoder.type_probabilities(vectors[[2, 4]]).amax(1)
    assert best.tolist() == pytest.approx(probabilities, abs=1e-3)


def test_a_version_2_checkpoint_is_exported_as_its_runs_encoder(entitype, tmp_path):
    inputs = "--corpus", SAMPLES / "corpus-v1", "--backbone", SAMPLES / "transformer-v1"
    result = entitype("pretrain", "--export", SAMPLES / "checkpoint-v2", *inputs, "--out", tmp_path)
    assert result.status == 0, result.err
    expected = Encoder.load(SAMPLES / "encoder-v2-transformer", "cpu")
    assert Encoder.load(tmp_path, "cpu").fingerprint == expected.fingerprint


def test_a_version_3_checkpoint_holds_its_encoders_trained_weights():
    [folder] = (SAMPLES / "run-v3/checkpoints").iterdir()
    trained = CheckpointFolder.open(folder).state()["weight"]
    weights = Encoder.load(SAMPLES / "run-v3", "cpu").model.state_dict()
    assert "span_head.weight" in trained
    torch.testing.assert_close(trained, {name: weights[name] for name in trained}, atol=0, rtol=0)
