from types import SimpleNamespace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from entitype.common.masking import NO_LABEL, MaskedRows
from entitype.common.shards import Corpus
from entitype.pretrain.data.batches import MaskedBatch
from entitype.pretrain.data.cache import prepare_cache
from entitype.pretrain.data.loader import StepBatches, rank_rows, tokens_that_fit
from entitype.pretrain.data.order import RowOrder, SentenceOrder, balance_rows
from entitype.pretrain.launchers import RankInfo
from entitype.pretrain.run.signals import StopRequest
from entitype.pretrain.training.exporting import encoder_at
from tests.pretrain.corpora import MASK_ID
from tests.pretrain.runs import tiny_plan


def batches_of(plan, place):
    return StepBatches(plan, encoder_at(plan, None), place, torch.device("cpu"))


def examples(corpus, steps, *overrides, ranks=1):
    """The (pieces, labels) of every row in those steps, sorted."""
    plan = tiny_plan(corpus, "unused", *overrides)
    prepare_cache(plan, StopRequest())
    found = []
    for rank in range(ranks):
        source = batches_of(plan, RankInfo(rank=rank, world_size=ranks))
        for batch in (batch for step in steps for batch in source[step] if batch.tokens):
            packed = batch.packed
            labels = torch.full_like(packed.ids, NO_LABEL).index_put((packed.wanted,), batch.labels)
            rows = (part.split(packed.rows.lengths) for part in (packed.ids, labels))
            found += [(ids.tolist(), tags.tolist()) for ids, tags in zip(*rows, strict=True)]
    return sorted(found)


def test_stored_masks_are_the_shards_own_in_every_epoch(corpus):
    rows = Corpus.open(corpus).rows(subsets=["train"])
    stored = sorted((row["input_ids"], row["labels"]) for row in rows)
    for epoch in range(5), range(5, 10):
        assert examples(corpus, epoch, "masking.fresh=false") == stored


def test_fresh_masks_change_with_the_epoch_and_the_seed(corpus):
    first = examples(corpus, range(5))
    assert first == examples(corpus, range(5))
    assert first != examples(corpus, range(5, 10))
    assert first != examples(corpus, range(5), "seed=1")


@pytest.mark.parametrize("ranks", [2, 3, 11])
@pytest.mark.parametrize("change", ["masking.swap=0.5", "masking.case=0.5", "selection.epochs=20"])
def test_a_step_holds_the_same_examples_on_any_number_of_ranks(corpus, ranks, change):
    assert examples(corpus, [6], change, ranks=ranks) == examples(corpus, [6], change)
    assert examples(corpus, [6], change) != examples(corpus, [6])


def test_hidden_words_lie_outside_mentions_and_are_what_their_masks_replaced(corpus):
    def step(*overrides):
        plan = tiny_plan(corpus, "unused", "batch.rows=40", *overrides)
        prepare_cache(plan, StopRequest())
        return batches_of(plan, RankInfo())[0]

    [plain], [batch] = step(), step("masking.words=0.3")
    places = batch.packed.wanted[batch.hidden]
    assert batch.packed.ids.equal(plain.packed.ids.index_fill(0, places, MASK_ID))
    assert batch.words.equal(plain.packed.ids[places])
    assert batch.packed.wanted[batch.labels != NO_LABEL].equal(plain.packed.wanted)
    assert batch.labelled == plain.labelled + len(places)
    assert len(places) / (plain.tokens - plain.labelled) == pytest.approx(0.3, abs=0.06)


@given(st.integers(1, 30), st.integers(1, 50))
def test_each_epoch_holds_every_row_once_in_whatever_order_steps_are_asked_for(rows, batch):
    order = RowOrder(rows, batch=batch, seed=0)
    steps = [order.step(step) for step in reversed(range(-(-3 * rows // batch)))]
    taken, epochs = map(np.concatenate, zip(*steps, strict=True))
    for epoch in range(3):
        assert sorted(taken[epochs == epoch]) == list(range(rows))


@given(st.lists(st.integers(1, 40), min_size=1, max_size=80), st.integers(1, 200))
def test_an_epoch_holds_every_sentence_once_in_steps_of_like_size_and_length(lengths, tokens):
    lengths = np.array(lengths)
    order = SentenceOrder(lengths, tokens=tokens, seed=0)
    count = max(1, round(lengths.sum() / tokens))
    assert order.epochs_after(2 * count) == 2
    for epoch in 1, 0:
        steps = [order.step(epoch * count + step) for step in range(count)]
        taken, epochs = map(np.concatenate, zip(*steps, strict=True))
        assert (sorted(taken), set(epochs)) == (list(range(len(lengths))), {epoch})
        sizes = np.array([lengths[rows].sum() for rows, _ in steps])
        assert abs(sizes - lengths.sum() / count).max() <= lengths.max()
        by_step = sorted(sorted(lengths[rows]) for rows, _ in steps)
        assert sum(np.ptp(own) for own in by_step if own) <= np.ptp(lengths)


def test_each_epoch_and_seed_has_an_order_of_its_own():
    orders = [RowOrder(50, batch=50, seed=seed).step(n)[0] for seed in (0, 1) for n in (0, 1)]
    assert len({tuple(order) for order in orders}) == 4


@given(st.lists(st.integers(1, 512), min_size=1, max_size=80), st.integers(1, 9))
def test_dealt_parts_hold_every_row_and_differ_by_at_most_one_rows_length(lengths, parts):
    lengths = np.array(lengths)
    dealt = balance_rows(lengths, parts)
    assert len(dealt) == parts
    assert sorted(np.concatenate(dealt)) == list(range(len(lengths)))
    assert np.ptp([lengths[part].sum() for part in dealt]) <= lengths.max()


def unlabelled(lengths):
    ids = np.arange(sum(lengths))
    return MaskedRows(ids, np.full_like(ids, NO_LABEL), np.array(lengths))


def test_long_rows_are_cut_into_windows_that_lose_nothing():
    packed = MaskedBatch.of(unlabelled([9, 0, 4, 3]), window=4).packed
    assert packed.rows.lengths == [4, 4, 1, 4, 3]
    assert packed.ids.tolist() == list(range(16))
    assert packed.before.tolist() == [0, 1, 2, 3, 0, 1, 2, 3, 0, 0, 1, 2, 3, 0, 1, 2]


def test_padding_for_the_compiler_is_under_a_twentieth_and_makes_few_shapes():
    steps = np.random.default_rng(0).integers(200, 513, size=(200, 64))
    sizes = [
        len(MaskedBatch.of(unlabelled(rows), window=512, pad=True).packed.ids) for rows in steps
    ]
    assert 0 < 1 - steps.sum() / sum(sizes) < 0.05
    assert len(set(sizes)) <= 8


def test_a_step_of_the_recipe_english_takes_passes_that_fit_one_gpu():
    """65,536 tokens of a base-sized transformer keep about 22 GB for the backward pass."""
    base, step = SimpleNamespace(depth=12, width=768), np.full(2048, 32)
    for gigabytes in 16, 24, 80:
        passes = rank_rows(step, RankInfo(), tokens_that_fit(gigabytes << 30, base))
        assert max(step[own].sum() for own in passes) * 22 / 65_536 < gigabytes / 2
    assert len(passes) == 1
