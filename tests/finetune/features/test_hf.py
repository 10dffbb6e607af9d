import json
import shutil

import pytest
import torch
from safetensors.torch import load_file, save_file
from torch.nn import functional as F
from transformers import AutoModel, AutoTokenizer

from entitype.common import InputError
from entitype.common.model_files import ModelFiles
from entitype.finetune.training.checkpoint import Checkpoint
from entitype.formats.sentences import Sentence
from entitype.runtime.features.text import Text
from tests.finetune.features.building import (
    INVISIBLE,
    assert_tags_as_it_did,
    build,
    train_and_move,
    vectors,
)
from tests.finetune.features.tiny_transformers import DEPTH, POSITIONS, WIDTH, write_model
from tests.finetune.toy import train, write_corpus

SHORT, LONGER = ["Ada", "sang"], ["Berg", "left", "Lyon", "and", "Oslo's", "pier", "."]
TUNED = ["model=crf", "inputs.hf_tune=true", "inputs.hf_layers=2", "inputs.hf_learning_rate=0.003"]


@pytest.fixture(scope="module")
def bert(tmp_path_factory):
    return write_model(tmp_path_factory.mktemp("bert"))


@torch.no_grad()
def library_layers(folder, words, pooling="first"):
    """(words, all layers, width), by the library's own word alignment and its whole model."""
    tokenizer = AutoTokenizer.from_pretrained(folder, add_prefix_space=True)
    model = AutoModel.from_pretrained(folder)
    model = model.get_encoder() if model.config.is_encoder_decoder else model
    encoded = tokenizer(words, is_split_into_words=True, return_tensors="pt")
    states = torch.cat(model(encoded["input_ids"], output_hidden_states=True).hidden_states)
    spans = [encoded.word_to_tokens(number) for number in range(len(words))]
    ends = [span.end if pooling == "mean" else span.start + 1 for span in spans]
    return torch.stack([states[:, s.start : e].mean(1) for s, e in zip(spans, ends, strict=True)])


def assert_close(found, expected):
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("kind", ["bert", "roberta", "distilbert", "albert", "modernbert", "t5"])
def test_each_family_gives_the_states_that_the_library_gives(kind, tmp_path):
    folder = write_model(tmp_path, kind)
    for pooling in ("first", "mean"):
        found = build("hf", folder, hf_layers="all", hf_pooling=pooling).embed([[SHORT], [LONGER]])
        expected = [library_layers(folder, words, pooling) for words in (SHORT, LONGER)]
        assert_close(found, torch.cat(expected))
    lower = build("hf", folder, hf_layers=[1, 2])
    assert_close(lower.embed([[SHORT]])[:, 0], library_layers(folder, SHORT)[:, 1])
    assert lower.embed([[LONGER * 20]]).shape == (140, 2, WIDTH)


@pytest.mark.parametrize(
    ("chosen", "layers"), [("top", [2, 3, 4, 5]), (3, [3]), (-1, [5]), ([2, 0, -4], [0, 2])]
)
def test_no_layer_above_the_highest_chosen_one_is_built(bert, chosen, layers):
    feature = build("hf", bert, hf_layers=chosen)
    assert_close(feature.embed([[LONGER]]), library_layers(bert, LONGER)[:, layers])
    assert len(feature.transformer.model.encoder.layer) == layers[-1]


def test_the_context_is_the_document_unless_the_setting_says_sentence(bert):
    together = build("hf", bert, hf_layers=-1).embed([[SHORT, [], LONGER]])
    assert_close(together, library_layers(bert, SHORT + LONGER)[:, -1:])
    apart = build("hf", bert, hf_layers=-1, hf_context="sentence").embed([[SHORT, [], LONGER]])
    assert_close(apart, torch.cat([library_layers(bert, s)[:, -1:] for s in (SHORT, LONGER)]))


def test_a_long_text_is_read_in_windows_that_leave_context_on_both_sides(bert):
    words = [chr(ord("a") + number * 7 % 26) for number in range(100)]
    found, room = build("hf", bert, hf_layers=-1).embed([[words]]), POSITIONS - 2
    margin = room // 4
    assert_close(found[: room - margin], library_layers(bert, words[:room])[:-margin, -1:])
    second = words[room - 2 * margin :][:room]
    expected = library_layers(bert, second)[margin:-margin, -1:]
    assert_close(found[room - margin :][: len(expected)], expected)
    assert_close(found[-margin:], library_layers(bert, words[-room:])[-margin:, -1:])


@pytest.mark.parametrize("settings", [{}, {"hf_pooling": "mean"}, {"hf_tune": True}])
def test_every_odd_token_gets_a_vector_of_its_own(bert, settings):
    words = [*INVISIBLE, "", "New York", "x" * 90, "[SEP]", "北京"]
    found = vectors(build("hf", bert, **settings), [[words], [[]]])
    assert found.shape == (len(words), WIDTH)
    assert len(found.unique(dim=0)) == len(words)
    assert (found.norm(dim=1) > 0.1).all()


def test_a_special_piece_in_a_text_stays_text(bert):
    backbone = build("hf", bert).transformer.backbone
    [pieces] = backbone.cut(["[SEP]"])
    assert backbone.tokenizer.convert_ids_to_tokens(pieces) == ["[", "S", "##E", "##P", "]"]


def test_bfloat16_changes_the_states_only_by_its_rounding(bert):
    exact, rounded = (build("hf", bert, hf_bfloat16=b).embed([[LONGER]]) for b in (False, True))
    assert 0 < (exact - rounded).abs().mean() < 0.05


def test_settings_that_change_the_states_change_the_cache_key(bert):
    changes = [{}, {"hf_layers": 1}, {"hf_pooling": "mean"}, {"hf_context": "sentence"}]
    changes += [{"hf_window": 16}, {"hf_bfloat16": True}]
    assert len({build("hf", bert, **change).fingerprint for change in changes}) == len(changes)


def test_a_tuned_model_starts_from_the_library_states_in_any_order_of_rows(bert):
    feature = build("hf", bert, hf_layers=2, hf_tune=True, hf_pooling="mean", initial_scale=1)
    sentences = [Sentence(SHORT), Sentence(SHORT, document=1), Sentence(LONGER, document=1)]
    rows = torch.tensor([10, 4, 7, 5, 6, 8, 9]).numpy()
    found = feature(feature.prepare(Text.of(sentences, reused=False)), rows)
    expected = library_layers(bert, SHORT + LONGER, "mean")[rows - len(SHORT), 2]
    assert_close(found, F.layer_norm(expected, [WIDTH]))


def test_a_tagger_carries_a_local_model_and_keeps_it_out_of_its_own_weights(bert, tmp_path):
    tagger, metrics = train_and_move(tmp_path, "hf", bert, "inputs.hf_layers=[0,-4]")
    assert_tags_as_it_did(tmp_path, tagger, metrics)
    assert not [
        name for name in load_file(tmp_path / "moved/model.safetensors") if "layer." in name
    ]


@pytest.mark.parametrize("optimiser", ["adam", "sgd"])
def test_a_step_moves_a_tuned_model_by_its_own_rate(bert, tmp_path, optimiser):
    corpus = write_corpus(tmp_path / "train.conllu", 8)
    settings = [f"features=hf:{bert}", *TUNED, "epochs=1", f"training.optimiser={optimiser}"]
    train(tmp_path / "out", corpus, *settings, "training.warmup=2", dev=corpus)
    name = "encoder.layer.0.output.dense.bias"
    tuned = load_file(tmp_path / "out/model.safetensors")[f"stack.members.0.model.{name}"]
    moved = (tuned - load_file(bert / "model.safetensors")[name]).abs()
    assert moved.max() == pytest.approx(0.003 / 2, rel=1e-2)  # Adam's first step is its rate


def test_a_tuned_model_is_stored_once_and_tags_after_a_move(bert, tmp_path):
    tagger, metrics = train_and_move(tmp_path, "hf", bert, *TUNED)
    assert_tags_as_it_did(tmp_path, tagger, metrics)
    assert not list((tmp_path / "moved/features").rglob("*.safetensors"))


def test_stopped_fine_tuning_resumes_to_the_unbroken_weights(bert, tmp_path, monkeypatch):
    corpus = write_corpus(tmp_path / "train.conllu", 20)
    settings = [f"features=hf:{bert}", *TUNED, "epochs=2", "training.rate_decay=0.5"]
    whole = train(tmp_path / "whole", corpus, *settings)

    def save_then_stop(checkpoint, folder, save=Checkpoint.save):
        save(checkpoint, folder)
        raise KeyboardInterrupt

    with monkeypatch.context() as patched:
        patched.setattr(Checkpoint, "save", save_then_stop)
        with pytest.raises(KeyboardInterrupt):
            train(tmp_path / "broken", corpus, *settings)
    resumed = train(tmp_path / "broken", corpus, *settings)
    assert [e["loss"] for e in resumed["epochs"]] == [e["loss"] for e in whole["epochs"]]


def test_a_hub_model_is_named_by_its_commit_and_found_again(bert, tmp_path, monkeypatch):
    from huggingface_hub import constants

    first, later = "a" * 40, "b" * 40
    repository = tmp_path / "hub" / "models--orla--tiny"
    shutil.copytree(bert, repository / "snapshots" / first)
    (repository / "refs").mkdir()
    (repository / "refs/main").write_text(first)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)

    feature = build("hf", "orla/tiny")
    feature.export(tmp_path / "kept")
    assert [path.name for path in (tmp_path / "kept").iterdir()] == ["source.json"]

    write_model(repository / "snapshots" / later, "roberta")
    (repository / "refs/main").write_text(later)
    assert ModelFiles.find("orla/tiny").hub_id == f"orla/tiny@{later}"
    assert_close(build("hf", tmp_path / "kept").embed([[SHORT]]), feature.embed([[SHORT]]))
    with pytest.raises(InputError, match="Check the path or the id"):
        build("hf", "orla/other")


def pickle_the_weights(folder):
    torch.save(load_file(folder / "model.safetensors"), folder / "pytorch_model.bin")
    (folder / "model.safetensors").unlink()


def ask_for_own_code(folder):
    config = json.loads((folder / "config.json").read_text())
    config |= {"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}}
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "own.py").write_text(f"open({str(folder / 'ran')!r}, 'w')")


def drop_a_weight(folder):
    weights = load_file(folder / "model.safetensors")
    kept = {name: w.clone() for name, w in weights.items() if "1.output.dense" not in name}
    save_file(kept, folder / "model.safetensors")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (pickle_the_weights, "pickled weights are never read"),
        (ask_for_own_code, "never runs"),
        (drop_a_weight, "lack encoder.layer.1.output"),
        (lambda folder: [path.unlink() for path in folder.glob("token*")], "has no tokenizer"),
        (lambda folder: (folder / "config.json").unlink(), "has no config.json"),
        (lambda folder: (folder / "model.safetensors").write_text("cut"), "cannot be loaded"),
        (shutil.rmtree, "no model folder"),
    ],
)
def test_a_model_that_cannot_be_used_gets_a_message(bert, tmp_path, spoil, message):
    spoil(folder := shutil.copytree(bert, tmp_path / "model"))
    with pytest.raises(InputError, match=message):
        build("hf", folder)
    assert not (folder / "ran").exists()


def test_a_layer_that_the_model_lacks_is_refused(bert):
    with pytest.raises(InputError, match=f"embeddings\\) to {DEPTH}"):
        build("hf", bert, hf_layers=DEPTH + 1)
