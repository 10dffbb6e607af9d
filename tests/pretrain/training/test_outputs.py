"""What a run writes: an encoder that has learned, its card, and the logs."""

import json

import numpy as np
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from entitype.common.shards import Corpus
from entitype.pretrain import Encoder
from entitype.pretrain.model.packing import PackedRows
from tests.pretrain.corpora import CUES, MASK_ID, VOCABULARY
from tests.pretrain.model.textbook import textbook_scores
from tests.pretrain.runs import assert_same_run, log_of, losses_of


def test_the_exported_encoder_types_a_hidden_mention_from_its_context(runs):
    model = Encoder.load(runs / "long", "cpu").model
    for label, cue in enumerate(CUES):
        ids = np.array([*map(VOCABULARY.index, ["the", "river", cue]), MASK_ID])
        assert model(PackedRows.of(ids, np.array([4])))[-1].argmax() == label
    scores = log_of(runs / "long")[-1]["validation"]
    assert min(scores["masked_accuracy"], scores["unmasked_accuracy"]) > 90


def test_accuracy_counts_each_mention_by_its_first_piece(runs, corpus):
    model = Encoder.load(runs / "unmasked", "cpu").model
    right = []
    for row in Corpus.open(corpus).rows(subsets=["validation"]):
        guesses = textbook_scores(model, torch.tensor(row["pieces"])).argmax(1)
        right += [int(guesses[m["piece_start"]]) == m["label"] for m in row["mentions"]]
    scores = log_of(runs / "unmasked")[-1]["validation"]
    assert 0 < np.mean(right) < 1
    assert (scores["masked_mentions"], scores["unmasked_mentions"]) == (0, len(right))
    assert scores["unmasked_accuracy"] == pytest.approx(100 * np.mean(right))


def test_the_log_counts_tokens_and_tells_speed_waiting_and_time_left(runs, corpus):
    lines = log_of(runs / "unmasked")
    pieces = sum(len(row["pieces"]) for row in Corpus.open(corpus).rows(subsets=["train"]))
    assert [(line["step"], line["epoch"]) for line in lines] == [(5, 1), (8, 1.6)]
    assert lines[0]["tokens"] == pieces
    assert lines[0]["tokens_per_second"] > 0
    assert 0 < lines[0]["data_wait_share"] < 1
    assert lines[-1]["seconds_left"] == 0


def test_tensorboard_shows_each_step_of_a_resumed_run_once(runs):
    events = EventAccumulator(str(runs / "freed" / "tensorboard")).Reload()
    losses = events.Scalars("train/loss")
    assert [event.step for event in losses] == list(range(1, 9))
    assert [event.value for event in losses] == pytest.approx(losses_of(runs / "freed"))
    assert [event.step for event in events.Scalars("validation/masked_accuracy")] == [8]


def test_probes_are_logged_from_step_zero_and_leave_the_run_as_it_was(runs):
    probes = {
        line["step"]: line["probe"]["f1"] for line in log_of(runs / "probed") if "probe" in line
    }
    assert list(probes) == [0, 5, 8]
    events = EventAccumulator(str(runs / "probed" / "tensorboard")).Reload().Scalars("probe/f1")
    assert {event.step: event.value for event in events} == pytest.approx(probes)
    first, second = (outcome["messages"] for outcome in runs.outcomes("probed"))
    assert f"Step 5: the probe has F1 {probes[5]:.2f}" in first
    assert "probe" not in second
    assert_same_run(runs / "probed", runs / "two", exactly=True)


def test_the_last_probe_is_the_score_of_that_tagger_on_the_finished_encoder(
    runs, entitype, tmp_path
):
    files = "--train", runs / "labelled.conllu", "--dev", runs / "harder.conll"
    features = "--features", f"shape,encoder:{runs / 'probed'}"
    result = entitype("train", *files, *features, "--config", "probe", "--out", tmp_path)
    f1 = log_of(runs / "probed")[-1]["probe"]["f1"]
    assert f1 != log_of(runs / "probed")[0]["probe"]["f1"]
    assert f"dev F1 {f1:.2f}" in result.out


def test_a_probe_file_without_labels_is_refused_on_every_rank_before_the_first_step(runs):
    for outcome in runs.outcomes("misprobed"):
        assert outcome["error"].startswith("InputError")
        assert "plain.txt" in outcome["error"]
    assert log_of(runs / "misprobed") == runs.rows_read("misprobed") == []


def test_the_model_card_tells_data_settings_scores_and_licence(runs, corpus):
    card = (runs / "long" / "encoder" / "README.md").read_text()
    scores = log_of(runs / "long")[-1]["validation"]
    assert f"| masked | {scores['masked_mentions']} | {scores['masked_accuracy']:.1f}% |" in card
    assert Corpus.open(corpus).fingerprint in card
    assert "| `optimizer.learning_rate` | `0.003` |" in card
    assert "CC BY-SA" in card


def test_a_card_tells_of_a_lexicon_where_there_is_one(runs):
    cards = [(runs / name / "encoder" / "README.md").read_text() for name in ("words", "one")]
    assert ["Its lexicon" in card for card in cards] == [True, False]


def test_no_steps_give_an_encoder_that_says_it_is_untrained(runs):
    assert log_of(runs / "untrained") == []
    assert "untrained" in (runs / "untrained" / "encoder" / "README.md").read_text()


def test_a_users_deepspeed_json_sets_the_batch_and_the_schedule_also_after_resuming(runs):
    run = runs / "own_json_resumed"
    history = json.loads((run / "encoder" / "config.json").read_text())["history"]
    assert history["settings"]["batch"]["rows"] == 4
    rates = [line["learning_rate"] for line in log_of(run)]
    assert rates == pytest.approx([step / 1000 for step in range(8)])


def test_a_json_that_deepspeed_refuses_is_named(runs):
    error = runs.outcomes("wrong_json")[0]["error"]
    assert error.startswith("InputError")
    assert "wrong.json" in error
    assert "no_such_key" in error
