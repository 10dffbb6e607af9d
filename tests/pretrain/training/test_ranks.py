"""However a run is spread over ranks, passes and workers, it is the same run."""

from pathlib import Path

import pytest
import torch
import torch.nn.functional as F
from safetensors.torch import load_file

from entitype.common.shards import Corpus
from entitype.pretrain import Encoder
from tests.pretrain.model.textbook import textbook_scores
from tests.pretrain.runs import assert_same_run, log_of, losses_of, weights_of


@pytest.mark.parametrize("name", ["two", "three", "zero1", "zero2", "zero3", "accumulated"])
def test_ranks_zero_stages_and_accumulation_give_the_run_of_one_rank(runs, name):
    assert len(losses_of(runs / "one")) == 8
    assert_same_run(runs / name, runs / "one")
    scores, expected = (log_of(runs / run)[-1]["validation"] for run in (name, "one"))
    assert scores == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("name", ["words_zero3", "words_resumed"])
def test_our_objective_gives_one_run_too_and_its_word_head_stays_out_of_the_encoder(runs, name):
    assert_same_run(runs / name, runs / "words")
    assert losses_of(runs / name)[0] > losses_of(runs / "one")[0]
    added = weights_of(runs / name).keys() - weights_of(runs / "one").keys()
    assert all("lexicon." in key for key in added)
    assert weights_of(runs / name)["lexicon.counts"].any()


def test_chosen_sentences_give_one_run_too(runs):
    assert_same_run(runs / "chosen_two", runs / "chosen_one")
    assert losses_of(runs / "chosen_one") != pytest.approx(losses_of(runs / "words"), abs=0.01)


@pytest.mark.parametrize("name", ["bf16", "autocast"])
def test_bf16_follows_fp32_to_its_own_precision(runs, name):
    losses, expected = losses_of(runs / name), losses_of(runs / "one")
    assert losses == pytest.approx(expected, abs=0.03)
    assert losses != pytest.approx(expected, abs=1e-4)


def test_fp16_with_clipping_learns_as_fp32_does(runs):
    losses, expected = losses_of(runs / "fp16"), losses_of(runs / "one")
    assert losses == pytest.approx(expected, abs=0.003)
    assert losses != pytest.approx(expected, abs=1e-6)


def test_the_timeout_also_ends_a_wait_for_another_ranks_gradients(runs):
    assert "Timed out waiting 4000ms" in runs.outcomes("stalled")[0]["error"]


def test_shards_of_five_one_and_no_rows_hang_no_rank_and_are_validated_once(runs):
    assert_same_run(runs / "uneven_two", runs / "uneven_one")
    scores = log_of(runs / "uneven_two")[-1]["validation"]
    rows = list(Corpus.open(runs / "uneven-corpus").rows(subsets=["validation"]))
    assert scores["rows"] == len(rows) == 6
    mentions = sum(len(row["mentions"]) for row in rows)
    assert scores["masked_mentions"] + scores["unmasked_mentions"] == mentions


def test_two_ranks_with_two_workers_each_read_every_row_once_an_epoch(runs):
    by_worker = runs.rows_read("workers")
    assert len(by_worker) == 4
    read = sorted(pair for pairs in by_worker for pair in pairs)
    assert read == [(epoch, row) for epoch in range(2) for row in range(40)]


@pytest.mark.parametrize("name", ["sparse_one", "sparse_two"])
def test_passes_with_one_nine_and_no_labelled_tokens_give_the_gradient_of_ten(runs, name):
    model = Encoder.load(runs / "untrained", "cpu").model
    scores, labels = [], []
    for row in Corpus.open(runs / "sparse-corpus").rows():
        row_scores = textbook_scores(model, torch.tensor(row["pieces"]))
        for mention in row["mentions"]:
            scores += row_scores[mention["piece_start"] : mention["piece_end"]]
            labels += [mention["label"]] * (mention["piece_end"] - mention["piece_start"])
    assert len(labels) == 10
    loss = F.cross_entropy(torch.stack(scores), torch.tensor(labels))
    loss.backward()

    assert losses_of(runs / name) == pytest.approx([loss.item()], abs=1e-5)
    # After one step, Adam's first moment is a tenth of the gradient.
    moments = load_file(runs / name / "checkpoints" / "step-1" / "exp_avg.safetensors")
    expected = {key: weight.grad / 10 for key, weight in model.named_parameters()}
    torch.testing.assert_close(moments, expected, atol=1e-6, rtol=1e-4)


def test_slow_preparation_on_rank_zero_does_not_time_the_others_out(runs):
    assert [outcome.get("finished") for outcome in runs.outcomes("slow")] == [True, True]


def test_jobs_with_one_home_share_no_compile_cache_and_leave_none(runs):
    outcomes = runs.outcomes("one") + runs.outcomes("two")
    folders = [Path(folder) for outcome in outcomes for folder in outcome["compile_caches"]]
    assert len(set(folders)) == 6
    assert not any(folder.exists() for folder in folders)
    assert not list((runs / "home").iterdir())


def test_a_second_job_in_one_folder_is_refused_on_every_rank(runs):
    for outcome in runs.outcomes("rival"):
        assert outcome["error"].startswith("InputError: Another job")
    assert not list((runs / "rival").iterdir())
