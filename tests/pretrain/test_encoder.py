import json
import shutil
import subprocess
import sys

import pytest
import torch

from entitype.common.errors import InputError
from entitype.pretrain import Encoder
from entitype.pretrain.encoder.convolutional import Convolutional
from entitype.pretrain.model.settings import ModelSettings
from tests.pretrain.corpora import LABELS, VOCABULARY, word_counts, word_pieces
from tests.pretrain.model.textbook import textbook_states

DOCUMENT = [["Ada", "left", "rivers"], ["Oslo", "sang"]]


@pytest.fixture
def encoder():
    torch.manual_seed(0)
    shape = ModelSettings(width=16, layers=3, residual_layers=(1,), heads=2, window=16)
    return Encoder(Convolutional(shape, word_pieces(), LABELS))


@pytest.fixture
def saved(encoder, tmp_path):
    encoder.save(tmp_path / "run" / "encoder")
    return tmp_path / "run" / "encoder"


def test_a_words_vectors_are_the_two_layers_at_its_first_piece_in_its_document(encoder):
    ids = [VOCABULARY.index(piece) for piece in ["Ada", "left", "river", "##s", "Oslo", "sang"]]
    expected = torch.stack(textbook_states(encoder.model.network, torch.tensor(ids)), dim=1)
    [sentences] = encoder.embed([DOCUMENT])
    torch.testing.assert_close(sentences, [expected[[0, 1, 2]], expected[[4, 5]]])


def test_a_document_alone_equals_that_document_among_others(encoder):
    long = [["the", "wet", "piers", "and", "Kim"] * 500]
    together = encoder.embed(iter([long, DOCUMENT, long]))
    torch.testing.assert_close(together, [encoder.embed([d])[0] for d in (long, DOCUMENT, long)])


def test_every_word_gets_vectors_however_odd_or_long_its_sentence(encoder):
    odd = ["Ada", "\u200b", "\u00ad", "", "[MASK]", "." * 99, "Oslo"]
    documents = [[odd, ["a"] * 900, []], [], [[]]]
    shapes = [[tuple(s.shape) for s in sentences] for sentences in encoder.embed(documents)]
    assert shapes == [[(7, 2, 16), (900, 2, 16), (0, 2, 16)], [], [(0, 2, 16)]]
    assert encoder.embed([]) == []


@pytest.mark.parametrize("documents", [["Ada left."], [["Ada", "left"]]])
def test_text_in_place_of_a_list_of_words_is_refused(encoder, documents):
    with pytest.raises(TypeError, match="list of sentences of words"):
        encoder.embed(documents)


def test_a_saved_encoder_loads_from_its_folder_or_its_runs(encoder, saved):
    for name in saved, str(saved.parent):
        loaded = Encoder.load(name, "cpu")
        torch.testing.assert_close(loaded.embed([DOCUMENT]), encoder.embed([DOCUMENT]))
        assert (loaded.fingerprint, loaded.labels) == (encoder.fingerprint, LABELS)
    loaded.model.network.norm.bias.data[0] += 1e-3
    assert loaded.fingerprint != encoder.fingerprint


def test_a_lexicon_changes_the_vectors_and_the_fingerprint_and_is_saved(encoder, tmp_path):
    encoder = Encoder(
        Convolutional(
            encoder.architecture.settings.model_copy(update={"lexicon": True}),
            word_pieces(),
            LABELS,
        )
    )
    empty, [[before, _]] = encoder.fingerprint, encoder.embed([DOCUMENT])
    encoder.model.network.lexicon.fill(word_counts({"rivers": 3}))
    encoder.save(tmp_path / "encoder")
    loaded = Encoder.load(tmp_path / "encoder", "cpu")
    torch.testing.assert_close(loaded.embed([DOCUMENT]), encoder.embed([DOCUMENT]))
    assert not torch.allclose(loaded.embed([DOCUMENT])[0][0], before, atol=0.01)
    assert loaded.fingerprint == encoder.fingerprint != empty


def test_loading_leaves_the_random_state_alone(saved):
    state = torch.get_rng_state()
    Encoder.load(saved)
    assert torch.equal(torch.get_rng_state(), state)


def test_a_hub_id_loads_without_the_training_libraries(encoder, saved, tmp_path, monkeypatch):
    repository, commit = tmp_path / "hub" / "models--someone--encoder", "0" * 40
    shutil.copytree(saved, repository / "snapshots" / commit)
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text(commit)
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    program = (
        "import sys; sys.modules.update(deepspeed=None, datasets=None, pyarrow=None)\n"
        "from entitype.pretrain import Encoder\n"
        "encoder = Encoder.load('someone/encoder'); encoder.embed([[['Ada']]])\n"
        "print(encoder.fingerprint)"
    )
    printed = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True)
    assert printed.strip() == encoder.fingerprint


def test_saving_never_replaces_a_users_file(encoder, tmp_path):
    (tmp_path / "README.md").write_text("mine")
    with pytest.raises(InputError, match=r"holds README\.md"):
        encoder.save(tmp_path)
    (tmp_path / "README.md").rename(tmp_path / "notes.txt")
    encoder.save(tmp_path)
    assert (tmp_path / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize("name", ["config.json", "model.safetensors", "tokenizer.json"])
@pytest.mark.parametrize("kept", [None, 0, 200])
def test_a_missing_empty_or_cut_short_file_is_named(saved, name, kept):
    content = (saved / name).read_bytes()
    (saved / name).unlink()
    if kept is not None:
        (saved / name).write_bytes(content[:kept])
    with pytest.raises(InputError, match=name):
        Encoder.load(saved)


def test_weights_of_another_shape_are_refused(saved):
    config = json.loads((saved / "config.json").read_text())
    config["model"]["width"] = 32
    (saved / "config.json").write_text(json.dumps(config))
    with pytest.raises(InputError, match="do not match"):
        Encoder.load(saved)
