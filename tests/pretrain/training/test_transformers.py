"""Runs whose network is a Hugging Face model."""

import pytest
import torch
import transformers
from safetensors.torch import load_file

from entitype.common.model_files import ModelFiles
from entitype.finetune import Sentence, Tagger
from entitype.pretrain import Encoder
from entitype.pretrain.encoder.label_model import LabelModel
from entitype.pretrain.model.places import OUTSIDE
from tests.pretrain.corpora import CUES, NAMES
from tests.pretrain.runs import (
    SAMPLES,
    assert_same_run,
    checkpoints_of,
    log_of,
    losses_of,
    weights_of,
)

PIECES = "embeddings.word_embeddings.weight"


@pytest.mark.parametrize("name", ["bert_two", "bert_zero3", "roberta_two"])
def test_two_ranks_give_the_run_of_one(runs, name):
    alone = runs / f"{name.partition('_')[0]}_one"
    assert len(losses_of(alone)) == 8
    assert_same_run(runs / name, alone)
    scores, expected = (log_of(run)[-1]["validation"] for run in (runs / name, alone))
    assert scores == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("name", ["bert_bf16", "bert_autocast"])
def test_bf16_follows_fp32_to_its_own_precision(runs, name):
    losses, expected = losses_of(runs / name), losses_of(runs / "bert_one")
    assert losses == pytest.approx(expected, abs=0.03)
    assert losses != pytest.approx(expected, abs=1e-4)


def test_a_killed_run_resumes_to_the_same_weights_on_other_ranks(runs):
    assert (checkpoints_of(runs / "bert_killed"), len(log_of(runs / "bert_killed"))) == (
        ["step-4"],
        6,
    )
    assert "Resuming from step 4" in runs.outcomes("bert_revived")[0]["messages"]
    assert_same_run(runs / "bert_revived", runs / "bert_one")


def test_a_stop_with_dropout_changes_nothing_at_all(runs):
    assert losses_of(runs / "bert_noisy")[0] != pytest.approx(losses_of(runs / "bert_two")[0])
    assert "Resuming from step 5" in runs.outcomes("bert_noisy_resumed")[0]["messages"]
    assert_same_run(runs / "bert_noisy_resumed", runs / "bert_noisy", exactly=True)


def test_another_backbone_is_refused(runs):
    assert "its backbone" in runs.outcomes("bert_other")[0]["error"]


def test_transformers_opens_the_trained_weights_whose_pieces_move_only_if_asked(runs, backbone):
    before = load_file(backbone / "model.safetensors")

    def unchanged(name):
        after = transformers.AutoModel.from_pretrained(runs / name / "encoder").state_dict()
        return {key for key in before if after[key].equal(before[key])}

    assert unchanged("bert_noisy") == {"pooler.dense.weight", "pooler.dense.bias"}
    assert unchanged("bert_one") == unchanged("bert_noisy") | {PIECES}


def test_the_encoder_has_learned_where_names_lie_and_their_types(runs):
    encoder = Encoder.load(runs / "bert_long", "cpu")
    for label in 0, 1:
        name = NAMES[label][0]
        [sentences] = encoder.embed(
            [[["the", CUES[label], name], ["the", CUES[label], name, name]]]
        )
        vectors = torch.cat(sentences)
        places = encoder.model.place_head(vectors[:, -1]).argmax(1)
        assert (places != OUTSIDE).nonzero().flatten().tolist() == [2, 5, 6]
        assert encoder.type_probabilities(vectors[[2, 5, 6]]).argmax(1).tolist() == [label] * 3
    scores = log_of(runs / "bert_long")[-1]["validation"]
    assert (scores["masked_mentions"], scores["unmasked_accuracy"] > 90) == (0, True)


def test_the_encoder_finds_types_and_open_labels_by_their_names(runs):
    sentence = Sentence(["the", "river", "met", "Ada", "left", "in", "Oslo", "a", "pier", "and"])

    def found(find):
        [spans] = Tagger.load(runs / "bert_long", "cpu", find=find).predict([sentence])
        return [(sentence.tokens[span.start], span.type) for span in spans]

    expected = [("Ada", "PER"), ("Oslo", "port"), ("pier", "structure")]
    assert found("PER=person,port,structure") == expected


def test_labels_are_embedded_by_the_untouched_backbone_also_after_a_second_run(runs, backbone):
    def vectors(folder):
        return LabelModel(ModelFiles.find(str(folder)), "cpu").embed(["pilot", "a wet pier"])

    for name in "bert_long", "bert_heir":
        torch.testing.assert_close(vectors(runs / name / "encoder"), vectors(backbone))


def test_a_run_of_format_version_2_goes_on_and_gains_a_span_head(runs):
    assert "now learns the text of labels" in runs.outcomes("by_types_resumed")[0]["messages"]
    old = load_file(SAMPLES / "checkpoint-v2" / "weight.safetensors")
    new = Encoder.load(runs / "by_types_resumed", "cpu").model.state_dict()
    torch.testing.assert_close({name: new[name] for name in old}, old, atol=0.05, rtol=0)
    assert new["span_head.weight"].any()


def test_a_run_goes_on_from_a_transformers_network_case_vectors_and_heads(runs):
    old, new = weights_of(runs / "bert_long"), weights_of(runs / "bert_heir")
    one_step = 1.01e-2  # Adam moves a weight by at most its rate
    assert old["network.cases.weight"].abs().max() > 2 * one_step
    torch.testing.assert_close(new, old, atol=one_step, rtol=0)
    assert not new["type_head.weight"].equal(old["type_head.weight"])


def test_the_card_names_the_backbone_without_its_path(runs, backbone):
    card = (runs / "bert_one" / "encoder" / "README.md").read_text()
    assert "word vectors from bert," in card
    assert ("`transformer.window`" in card, "`model.width`" in card) == (True, False)
    for name in "bert_one", "bert_heir":
        for path in (runs / name / "encoder").iterdir():
            assert bytes(backbone.parents[1]) not in path.read_bytes()
