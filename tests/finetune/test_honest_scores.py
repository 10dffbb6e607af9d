"""What is held out, how sure a score is, and which settings a run keeps."""

import json
import random
import shutil
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from entitype.finetune import Sentence, Span
from entitype.finetune.training.held_out import hold_out
from entitype.formats.evaluation import score
from entitype.formats.evaluation.uncertainty import f1_interval
from tests.finetune.test_output_folder import stop_after_one_epoch
from tests.finetune.toy import SMALL, train, write_corpus

ROOT = Path(__file__).parents[2]
ENTITY = [Span(0, 1, "PER")]
OPTIONS = [word for setting in SMALL for word in ("--set", setting)]


def documents_of(sizes):
    return [Sentence(["Ada"], ENTITY, n) for n, size in enumerate(sizes) for _ in range(size)]


@given(st.lists(st.integers(2, 30), min_size=2, max_size=40), st.integers(0, 99))
def test_a_document_is_held_out_whole_or_not_at_all(sizes, seed):
    file = documents_of([*sizes, max(sizes)])
    held = set(hold_out(file, seed, 0.1).tolist())
    sides = [{s.document for n, s in enumerate(file) if (n in held) == side} for side in (0, 1)]
    assert all(sides)
    assert sides[0].isdisjoint(sides[1])
    assert len(held) <= max(len(file) / 5 + 1, min(sizes))


@pytest.mark.parametrize("document", [lambda _: None, lambda _: 0, lambda number: number])
@pytest.mark.parametrize(("size", "runs"), [(100, 1), (1000, 1), (10_000, 5)])
def test_without_marked_documents_a_tenth_is_held_out_in_long_runs(document, size, runs):
    held = hold_out([Sentence(["Ada"], ENTITY, document(n)) for n in range(size)], 1, 0.1)
    assert len(held) == size // 10
    assert sum(after > before + 1 for before, after in pairwise(held)) < runs


@pytest.mark.parametrize("seed", range(5))
def test_the_held_out_documents_have_an_entity_if_any_has(seed):
    file = [Sentence(["it"], ENTITY if n // 2 in (3, 7) else [], n // 2) for n in range(40)]
    assert any(file[number].entities for number in hold_out(file, seed, 0.1))


def test_for_independent_entities_the_interval_is_wilsons():
    gold = [Sentence(["Ada"], ENTITY)] * 400
    wilson = binomtest(300, 400).proportion_ci(method="wilson")
    expected = [200 * share / (1 + share) for share in wilson]
    assert f1_interval(gold, [ENTITY] * 300 + [[]] * 100) == pytest.approx(expected, abs=0.02)


def test_a_perfect_score_on_a_few_entities_is_uncertain_too():
    low, high = f1_interval([Sentence(["Ada"], ENTITY)] * 5, [ENTITY] * 5)
    assert (low < 75, high) == (True, pytest.approx(100))


def test_the_interval_covers_the_true_f1_also_where_whole_documents_go_wrong():
    rng, gold, covered = random.Random(0), documents_of([10] * 30), []
    for _ in range(200):
        skill = [rng.choice([0.4, 1.0]) for _ in range(30)]
        found = [ENTITY if rng.random() < skill[s.document] else [] for s in gold]
        low, high = f1_interval(gold, found)
        assert low < score(gold, found).f1 < high
        covered.append(low < 200 * 0.7 / 1.7 < high)
    assert 0.9 < np.mean(covered) < 0.99


@pytest.mark.parametrize(("sentences", "is_doubted"), [(5, True), (200, False)])
def test_the_run_and_the_card_say_when_dev_is_too_small(tmp_path, capsys, sentences, is_doubted):
    dev = write_corpus(tmp_path / "dev.conllu", sentences, seed=1)
    metrics = train(tmp_path / "out", write_corpus(tmp_path / "train.conllu"), dev=dev)
    card = (tmp_path / "out" / "README.md").read_text()
    assert "dev F1 runs from {:.1f} to {:.1f}".format(*metrics["f1_intervals"]["dev"]) in card
    assert ("is uncertain" in card) == ("is uncertain" in capsys.readouterr().err) == is_doubted


@pytest.mark.parametrize("flags", [["--train"], []])
def test_several_train_files_are_one_corpus_whose_documents_stay_apart(tmp_path, entitype, flags):
    first = write_corpus(tmp_path / "a.conllu", 5)
    second = write_corpus(tmp_path / "b.conllu", 5, seed=1)
    second.write_text(second.read_text().replace("LOC", "TOWN"))
    command = "train", "--train", first, *flags, second, *OPTIONS, "--out", tmp_path / "out"
    assert entitype(*command, "--dev", first).status == 0
    config = json.loads((tmp_path / "out" / "config.json").read_text())
    assert config["types"] == ["LOC", "PER", "TOWN"]
    assert config["data"]["train"].items() >= {("file", "a.conllu + b.conllu"), ("sentences", 10)}
    assert entitype(*command).status == 0
    assert (
        json.loads((tmp_path / "out" / "config.json").read_text())["data"]["dev"]["sentences"] == 5
    )


def test_a_sheet_of_ids_and_tags_has_no_column_of_words(tmp_path, entitype):
    rows = [f"{n // 4},{('B-PER', 'I-PER', 'O', 'O')[n % 4]}" for n in range(40)]
    for header in ("sentence_id,tag", "id,tag", "nr,tag"):
        (tmp_path / "a.csv").write_text("\n".join([header, *rows]))
        result = entitype("check", tmp_path / "a.csv")
        assert (result.status, "no column holds words" in result.err) == (2, True)


def test_a_run_keeps_its_defaults_when_a_release_changes_them(tmp_path):
    later = tmp_path / "later" / "entitype" / "finetune"
    settings = shutil.copytree(ROOT / "finetune", later) / "settings.py"
    settings.write_text(
        settings.read_text().replace("clip: float = Field(5.0", "clip: float = Field(0.01")
    )
    corpus = write_corpus(tmp_path / "train.conllu")
    whole = train(tmp_path / "whole", corpus)
    stop_after_one_epoch(tmp_path / "begun", corpus)
    program = "import sys; sys.path[:0] = ['later']; from entitype.launch.cli import main; main()"

    def in_later_release(out):
        command = sys.executable, "-c", program, "train", "--train", corpus, *OPTIONS, "--out", out
        subprocess.run(command, cwd=tmp_path, check=True)
        stored = [
            json.loads((tmp_path / out / f).read_text()) for f in ("config.json", "metrics.json")
        ]
        return stored[0]["settings"]["training"]["clip"], [e["loss"] for e in stored[1]["epochs"]]

    assert in_later_release("begun") == (5.0, [epoch["loss"] for epoch in whole["epochs"]])
    assert in_later_release("new")[0] == 0.01
