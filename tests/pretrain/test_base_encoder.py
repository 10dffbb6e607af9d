import shutil
import sys

import pytest
import torch

from entitype.common.errors import InputError
from entitype.common.pieces import WordPieces
from entitype.pretrain import Encoder, settings
from entitype.pretrain.encoder.convolutional import Convolutional
from entitype.pretrain.model.settings import ModelSettings
from tests.pretrain.corpora import LABELS, key_of, word_counts, word_pieces
from tests.pretrain.runs import SAMPLES, TINY_TRANSFORMER, Processes, tiny_plan, transformer_plan

SHAPE = ModelSettings(
    width=8, layers=2, residual_layers=(1,), heads=2, feed_forward=8, window=64, lexicon=True
)
OLD_LABELS = ["/food", "/location", "/person"]


@pytest.fixture
def origin(tmp_path):
    encoder = Encoder(Convolutional(SHAPE, word_pieces(), OLD_LABELS))
    encoder.model.network.lexicon.fill(word_counts({"herring": 2}))
    encoder.save(tmp_path / "origin" / "encoder")
    return tmp_path / "origin"


def test_a_run_goes_on_from_the_network_and_from_the_shared_types(corpus, origin, tmp_path):
    with Processes() as processes:
        processes.start(
            *(sys.executable, "-m", "entitype.pretrain", "--corpus", corpus, "--config", "tiny"),
            *("--start-from", origin, "--steps", 1, "--out", tmp_path / "run"),
        )
        processes.finish()
    old, new = Encoder.load(origin), Encoder.load(tmp_path / "run")
    assert new.labels == LABELS
    assert new.architecture.settings.dropout.input == 0  # the preset's

    one_step = {"atol": 3.1e-3, "rtol": 0}  # Adam moves a weight by at most its rate
    networks = [encoder.model.network.state_dict() for encoder in (new, old)]
    torch.testing.assert_close(*networks, **one_step)
    assert not torch.equal(*(weights["pieces.weight"] for weights in networks))
    heads = new.model.type_head.weight, old.model.type_head.weight
    torch.testing.assert_close(heads[0][[0, 1]], heads[1][[2, 1]], **one_step)
    assert {key_of("herring"), key_of("Oslo")} <= {*new.model.network.lexicon.keys.tolist()}
    assert "started from another encoder" in (tmp_path / "run/encoder/README.md").read_text()

    assert tiny_plan(corpus, tmp_path / "run", f"start_from={origin}", "steps=1").is_done()
    Encoder(Convolutional(SHAPE, word_pieces(), OLD_LABELS)).save(origin / "encoder")
    with pytest.raises(InputError, match="the encoder that it starts from"):
        tiny_plan(corpus, tmp_path / "run", f"start_from={origin}", "steps=1").is_done()


def test_another_shape_is_refused(corpus, origin, tmp_path):
    with pytest.raises(InputError, match=r"cannot change model.width \(8, now 16\)"):
        tiny_plan(corpus, tmp_path, f"start_from={origin}", "model.width=16")


def test_a_corpus_with_other_pieces_is_refused_with_the_remedy(corpus, tmp_path):
    pieces = WordPieces(word_pieces().serialized.replace("river", "brook"))
    Encoder(Convolutional(SHAPE, pieces, OLD_LABELS)).save(tmp_path / "other")
    with pytest.raises(InputError, match=r"--tokenizer .*other/tokenizer.json"):
        tiny_plan(corpus, tmp_path, f"start_from={tmp_path / 'other'}")


def test_the_run_never_replaces_the_encoder_that_it_starts_from(corpus, origin):
    with pytest.raises(InputError, match="would replace"):
        tiny_plan(corpus, origin, f"start_from={origin}")


def test_a_transformer_to_start_from_is_the_backbone_and_brings_its_preset(corpus, backbone):
    origin = str(SAMPLES / "encoder-v2-transformer")
    expected = settings.load("transformer", [f"backbone={origin}", f"start_from={origin}"])
    assert settings.load(flags={"start_from": origin}) == expected
    assert settings.load(TINY_TRANSFORMER, flags={"start_from": origin}).backbone == origin
    with pytest.raises(InputError, match="has no other backbone"):
        transformer_plan(corpus, "unused", backbone, f"start_from={origin}")


def test_the_run_never_replaces_its_backbone(corpus, tmp_path):
    folder = shutil.copytree(SAMPLES / "encoder-v2-transformer", tmp_path / "encoder")
    with pytest.raises(InputError, match="would replace"):
        transformer_plan(corpus, tmp_path, folder)
