import numpy as np
import pytest
from scipy import stats

from entitype.finetune.experiments import bootstrap
from entitype.formats.evaluation import score
from entitype.formats.sentences import Sentence, Span

NAME = Span(0, 1, "PER")


def compare(gold, system, baseline):
    scores = bootstrap.resample([bootstrap.count(gold, found) for found in (system, baseline)])
    return bootstrap.difference(scores[:, :1], scores[:, 1:])


def test_wins_come_as_often_as_the_deciding_sentence_is_drawn():
    gold = [Sentence(["Ada"], [NAME])] * 4
    test = compare(gold, [[NAME]] * 4, [[NAME]] * 3 + [[]])
    never_drawn = (3 / 4) ** 4
    assert test.wins / bootstrap.RESAMPLES == pytest.approx(1 - never_drawn, abs=0.015)
    assert test.p == pytest.approx(2 * never_drawn, abs=0.03)
    assert compare(gold, [[NAME]] * 3 + [[]], [[NAME]] * 4).p == test.p


def test_equal_systems_do_not_differ():
    found = [[NAME], [], [NAME]]
    assert compare([Sentence(["Ada"], [NAME])] * 3, found, found) == (0, 0, 0, 1)


def test_the_interval_is_scipys_paired_percentile_interval():
    rng = np.random.default_rng(1)
    gold = [Sentence(["Ada"], [NAME] * (rng.random() < 0.7)) for _ in range(60)]
    system, baseline = (
        [s.entities if rng.random() < right else [NAME._replace(type="LOC")] for s in gold]
        for right in (0.8, 0.6)
    )

    def gain(drawn):
        sentences = [gold[n] for n in drawn]
        own, other = (score(sentences, [found[n] for n in drawn]) for found in (system, baseline))
        return own.f1 - other.f1

    truth = stats.bootstrap([np.arange(60)], gain, n_resamples=2000, method="percentile", rng=rng)
    test = compare(gold, system, baseline)
    assert (test.low, test.high) == pytest.approx(truth.confidence_interval, abs=1.5)
