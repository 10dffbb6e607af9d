"""Training fits the scores to dev sentences that people labelled, and changes no entity."""

import json
import shutil

import numpy as np
import pytest
import torch

from entitype.finetune import Sentence, Tagger
from entitype.finetune.tagger.storage import TaggerParts
from entitype.finetune.training.calibration import fit_scaling
from entitype.formats.labelled import read_sentences
from entitype.formats.results import ScoredSpan
from entitype.runtime.decoding.calibration import calibrated
from tests.finetune.test_forgetting import go_on, write_added
from tests.finetune.toy import train, write_corpus

SENTENCES = [Sentence(text.split()) for text in ("Ada Berg left Oslo .", "Mira saw Lyon Holt")]


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def scores_after(evidence, probabilities):
    spans = [ScoredSpan(0, 1, "X", one) for one in probabilities]
    return [one.score for one in calibrated(spans, {"X": fit_scaling(evidence)})]


def calibration_of(folder):
    return json.loads((folder / "config.json").read_text())["calibration"]


def metrics_of(folder):
    return json.loads((folder / "metrics.json").read_text())


def test_much_evidence_gives_the_true_chances():
    rng = np.random.default_rng(0)
    odds = rng.uniform(-3, 12, 20_000)
    right = rng.random(len(odds)) < sigmoid(0.9 * odds - 3)
    asked = np.array([0.0, 3, 6])
    found = scores_after(list(zip(sigmoid(odds), right, strict=True)), sigmoid(asked))
    assert found == pytest.approx(sigmoid(0.9 * asked - 3), abs=0.015)


@pytest.mark.parametrize("evidence", [[], [(0.9, True)], [(0.9, False)], [(0.5, True)] * 3])
def test_a_few_entities_leave_the_scores_moderate(evidence):
    low, high = scores_after(evidence, [0.5, 0.99])
    assert 0.2 < low < 0.6 < high < 0.95


@pytest.mark.parametrize("count", [1, 30, 5000])
@pytest.mark.parametrize(("low", "high"), [(True, False), (True, True), (False, False)])
def test_any_evidence_keeps_the_order_of_the_scores(count, low, high):
    evidence = [(0.0, low), (0.3, low), (0.99, high), (1.0, high)] * count
    found = scores_after(evidence, [0.0, 0.3, 0.99, 1.0])
    assert 0 <= found[0] < found[1] < found[2] < found[3] <= 1
    assert count < 30 or np.mean(found) == pytest.approx((low + high) / 2, abs=0.15)


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    return write_corpus(tmp_path_factory.mktemp("calibration") / "train.conllu")


@pytest.fixture(scope="module")
def dev(corpus):
    """Every other sentence has no labels, so half of what a good tagger finds is wrong."""
    blocks = write_corpus(corpus.with_name("dev.conllu"), 200, seed=1).read_text().split("\n\n")
    for tag in ("B-PER", "I-PER", "B-LOC", "I-LOC"):
        blocks[::2] = [block.replace(tag, "O") for block in blocks[::2]]
    corpus.with_name("dev.conllu").write_text("\n\n".join(blocks))
    return corpus.with_name("dev.conllu")


@pytest.fixture(scope="module")
def tagger(corpus, dev):
    train(corpus.with_name("tagger"), corpus, dev=dev, test=corpus)
    return corpus.with_name("tagger")


def test_the_scores_follow_the_dev_file(tagger, dev):
    gold = read_sentences(dev)
    pairs = zip(gold, Tagger.load(tagger).predict(gold), strict=True)
    score, right = np.mean([(e.score, e.span in s.entities) for s, own in pairs for e in own], 0)
    assert score == pytest.approx(right, abs=0.03)
    assert right < 0.55
    before = metrics_of(tagger)["calibration"]["dev"]["before"]
    assert before["mean_score"] > 0.8
    assert before["precision"] < 60


def test_only_the_scores_change(tagger, tmp_path):
    plain = shutil.copytree(tagger, tmp_path / "plain")
    config = json.loads((plain / "config.json").read_text())
    del config["calibration"]
    (plain / "config.json").write_text(json.dumps(config))
    before, after = Tagger.load(plain), Tagger.load(tagger)
    assert (before.tag_probabilities(SENTENCES) == after.tag_probabilities(SENTENCES)).all()
    for old, new in zip(before.assess(SENTENCES), after.assess(SENTENCES), strict=True):
        assert old.certainty == new.certainty
        assert old.spans
        for one, other in zip(old.spans, new.spans, strict=True):
            slope, intercept = calibration_of(tagger)[one.type]
            wanted = sigmoid(slope * np.log(one.score / (1 - one.score)) + intercept)
            assert other == (*one.span, pytest.approx(wanted))


def test_a_surer_refit_gets_a_flatter_scaling_than_the_first_training(corpus, tmp_path):
    for refit in ("false", "true"):
        train(tmp_path / refit, corpus, f"refit={refit}", "held_out_share=0.33")
    first, second = (calibration_of(tmp_path / refit)["PER"] for refit in ("false", "true"))
    assert 0 < second[0] < 0.95 * first[0]
    assert second[1] == first[1]


def test_automatic_labels_calibrate_nothing(entitype, tagger, corpus, dev, tmp_path):
    entitype("tag", tagger, dev, "--out", tmp_path / "guessed.jsonl")
    guessed, out = tmp_path / "guessed.jsonl", tmp_path / "out"
    metrics = train(out, corpus, "epochs=1", dev=guessed, test=guessed)
    assert metrics["calibration"] == {"entities": 0}
    assert calibration_of(out) == {}
    assert "is not calibrated" in (out / "README.md").read_text()


def test_fixed_types_keep_their_scaling_and_are_no_evidence(tagger, tmp_path):
    file = write_added(tmp_path / "pets.conll", "PET")
    file.write_text(file.read_text() + "\nAda O\nBerg O\nleft O\nOslo O\n. O\n")
    metrics = go_on(tagger, out := tmp_path / "out", file)
    found = calibration_of(out)
    assert found.pop("PET") != found["PER"]
    assert found == calibration_of(tagger)
    assert metrics["calibration"]["entities"] == metrics["dev"]["by_type"]["PET"]["predicted"] > 0


def test_sentences_that_the_first_tagger_learned_are_no_evidence(tagger, corpus, tmp_path):
    metrics = train(tmp_path / "out", corpus, f"start_from={tagger}", "epochs=1")
    assert metrics["dev_seen_before"]
    assert metrics["dev"]["predicted"]
    assert metrics["calibration"]["entities"] == 0
    assert TaggerParts.load(tmp_path / "out", torch.device("cpu")).calibration["PER"]
