"""Whatever ends a run early, the same command gives the result of an unbroken one."""

import pytest

from tests.pretrain.runs import assert_same_run, checkpoints_of, log_of, losses_of


@pytest.mark.parametrize(
    "name", ["two_to_one", "zero1_to_one", "zero0_to_zero1", "zero1_to_zero3", "zero3_to_zero2"]
)
def test_four_steps_on_two_ranks_and_four_on_others_are_eight_straight_steps(runs, name):
    assert "Resuming from step 4" in runs.outcomes(name)[0]["messages"]
    assert_same_run(runs / name, runs / "one")


def test_a_checkpoint_of_format_version_1_goes_on_as_its_release_did(runs):
    assert "Resuming from step 150" in runs.outcomes("released_resumed")[0]["messages"]
    recorded = [0.00350188, 0.018044, 0.00309458]  # by release 0.1.0
    assert losses_of(runs / "released_resumed") == pytest.approx(recorded, rel=1e-3)


def test_bf16_resumes_from_its_fp32_weights(runs):
    assert_same_run(runs / "bf16_resumed", runs / "bf16", exactly=True)


def test_a_stop_in_the_second_epoch_with_dropout_changes_nothing(runs):
    assert 1 < log_of(runs / "terminated")[-1]["epoch"] < 2
    assert losses_of(runs / "noisy")[0] != pytest.approx(losses_of(runs / "two")[0], abs=1e-3)
    assert "Resuming from step 7" in runs.outcomes("noisy_resumed")[0]["messages"]
    assert_same_run(runs / "noisy_resumed", runs / "noisy", exactly=True)


@pytest.mark.parametrize(("name", "step"), [("terminated", 7), ("warned", 3)])
def test_a_signal_to_one_rank_in_a_step_or_in_validation_saves_and_stops_all(runs, name, step):
    assert [outcome["finished"] for outcome in runs.outcomes(name)] == [False, False]
    assert checkpoints_of(runs / name) == [f"step-{step}"]
    assert log_of(runs / name)[-1]["step"] == step
    assert not (runs / name / "encoder").exists()


def test_a_half_written_checkpoint_is_passed_over_aloud(runs):
    messages = runs.outcomes("damaged")[0]["messages"]
    assert "step-8 is half-written or damaged" in messages
    assert "Resuming from step 6" in messages
    assert_same_run(runs / "damaged", runs / "one")


def test_a_write_that_fails_stops_every_rank_and_spoils_nothing(runs):
    for outcome in runs.outcomes("full"):
        assert outcome["error"].startswith("OSError")
        assert "step-6" in outcome["error"]
    assert checkpoints_of(runs / "full") == ["step-2", "step-4"]
    assert not (runs / "full" / "encoder").exists()
    assert_same_run(runs / "freed", runs / "one")


def test_only_the_last_few_checkpoints_are_kept(runs):
    assert checkpoints_of(runs / "freed") == ["step-6", "step-8"]


def test_a_loss_that_is_not_finite_stops_every_rank_with_its_step(runs):
    for outcome in runs.outcomes("diverged"):
        assert "The loss is nan at step 6" in outcome["error"]
    assert checkpoints_of(runs / "diverged") == ["step-4"]


def test_weights_that_are_not_finite_are_never_saved(runs):
    assert "not finite after step 5" in runs.outcomes("overflowed")[0]["error"]
    assert checkpoints_of(runs / "overflowed") == ["step-4"]


def test_a_diverged_run_goes_on_at_a_lower_rate(runs):
    [outcome] = runs.outcomes("recovered")
    assert outcome["finished"]
    assert "optimizer.learning_rate (0.003, now 0.001)" in outcome["messages"]
    assert [line["learning_rate"] for line in log_of(runs / "recovered")] == [3e-3] * 4 + [1e-3] * 4


@pytest.mark.parametrize(
    ("name", "change"),
    [("reshaped", "model.width (32, now 48)"), ("other_corpus", "corpus.fingerprint")],
)
def test_a_changed_model_or_corpus_is_refused_by_name(runs, name, change):
    error = runs.outcomes(name)[0]["error"]
    assert error.startswith("OtherRunError")
    assert change in error
