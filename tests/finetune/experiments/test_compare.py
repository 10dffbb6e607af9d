"""The command from end to end, on toy corpora."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from html.parser import HTMLParser
from statistics import fmean, stdev

import psutil
import pytest

from entitype.finetune import Tagger
from entitype.finetune.experiments.experiment import Experiment
from entitype.finetune.training.run import train_tagger
from entitype.formats.evaluation import score
from entitype.formats.labelled import read_sentences
from tests.finetune import toy
from tests.finetune.experiments.project import call, trained, weights, write_project

MARKUP = "<img src=x>|*a*"
SYSTEMS = f"""
out_of_domain.web = "{{data}}/web.conllu"
[systems."{MARKUP}"]
add = "encoder:{{data}}/encoder"
paper = {{ toy = 12.5, web = 7.25 }}
[systems.given]
model = "syn-lstm-crf"
sentences = 2
[systems.random]
model = "syn-lstm-crf"
trees = "random"
against = "given"
[systems.predicted]
model = "syn-lstm-crf"
trees = "predicted"
parser = "biaffine"
seeds = 1
"""
URL = r"url\((.*?)\)"
TWO = "[systems.a]\n[systems.b]\nremove = 'word'"


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    folder = tmp_path_factory.mktemp("whole")
    file = write_project(folder, SYSTEMS, top=f'title = "{MARKUP}"\nseeds = 2', epochs=2)
    toy.write_encoder(folder / "encoder")
    toy.write_corpus(folder / "web.conllu", sentences=10, seed=9)
    test = folder / "test.conllu"
    test.write_text(test.read_text().replace("Oslo", "<script>").replace("B-PER", "B-<i>", 3))
    done = call(file)
    assert done.status == 0, done.stderr
    done.file, done.corpus = file, done.report["corpora"]["toy"]
    return done


def test_scores_are_those_of_the_stored_taggers(whole):
    system = whole.corpus["systems"][MARKUP]
    taggers = [Tagger.load(whole.out / system["folder"] / f"seed-{seed}") for seed in (0, 1)]
    for name in ("dev", "test", "web"):
        gold = read_sentences(whole.corpus["files"][name])
        found = [[[e.span for e in sentence] for sentence in t.predict(gold)] for t in taggers]
        f1 = [score(gold, spans).f1 for spans in found]
        assert system["scores"][name]["by_seed"] == pytest.approx(f1)
        assert f"{fmean(f1):.2f} ± {stdev(f1):.2f}" in whole.stdout


@pytest.mark.parametrize("name", ["random", "predicted"])
def test_a_run_gives_what_the_train_command_gives(whole, tmp_path, name):
    experiment = Experiment.load(whole.file, whole.out)
    run = next(run for run in experiment.runs(experiment.systems) if run.system == name)
    files = {role: whole.corpus["files"][role] for role in ("train", "dev", "test")}
    metrics = train_tagger(run.settings, tmp_path, **files)
    scores = whole.corpus["systems"][name]["scores"]
    assert [scores[s]["by_seed"][0] for s in ("dev", "test")] == [
        metrics[s]["f1"] for s in ("dev", "test")
    ]
    assert scores["test"].get("las") == metrics.get("las")


def test_tables_set_each_system_against_its_baseline_and_the_paper(whole):
    scores = {name: system["scores"]["test"] for name, system in whole.corpus["systems"].items()}
    assert [s.get("gain", {}).get("over") for s in scores.values()] == [
        None,
        MARKUP,
        "given",
        MARKUP,
    ]
    gain = scores["random"]["gain"]
    assert gain["f1"] == pytest.approx(scores["random"]["mean"] - scores["given"]["mean"])
    assert gain["low"] < gain["f1"] < gain["high"]

    assert whole.stdout == (whole.out / "report.md").read_text()
    _, own, other = whole.stdout.split("\n## ")
    assert "12.50" in own
    assert "7.25" in other
    assert len({len(re.findall(r"(?<!\\)\|", row)) for row in own.splitlines()[2:]}) == 1
    assert "<img" not in whole.stdout.replace("\\<", "")


def test_mentions_are_seen_only_if_the_run_trained_on_their_sentence(whole):
    systems = whole.corpus["analysis"]["systems"]
    seen = {name: system["f1_by"]["training"]["seen"]["gold"] for name, system in systems.items()}
    train, test = (
        [
            s.tokens[a:b]
            for s in read_sentences(whole.corpus["files"][name])
            for a, b, _ in s.entities
        ]
        for name in ("train", "test")
    )
    assert seen["random"] == sum(name in train for name in test) < len(test)
    assert 0 < seen["given"] < 40


def test_the_page_has_every_plot_loads_nothing_and_keeps_text_as_text(whole):
    class Page(HTMLParser):
        def handle_starttag(self, tag, attributes):
            tags.add(tag)
            assert not {"src", "href"} & dict(attributes).keys()
            ids.extend(value for name, value in attributes if name == "id")
            for name, value in attributes:
                links.update([value] if name == "xlink:href" else re.findall(URL, value or ""))

        def handle_data(self, data):
            texts.append(data.strip())

    tags, texts, ids, links = set(), [], [], set()
    Page().feed((whole.out / "report.html").read_text())
    assert {"svg", "mark"} <= tags
    assert len(ids) == len(set(ids))
    assert set() < links <= {f"#{name}" for name in ids}
    assert not {"script", "img", "link"} & tags
    assert {MARKUP, "<i>", "Learning curves", "The gate m", "F1 by entity length"} <= set(texts)
    assert any("<script>" in text for text in texts)
    assert any(text.startswith("Most attended words") for text in texts)
    gates = {name: system["gate_m"] for name, system in whole.corpus["analysis"]["systems"].items()}
    assert gates[MARKUP] is None
    assert sum(gates["given"]) == pytest.approx(100)
    assert gates["given"] != gates["random"]


def test_a_second_call_trains_nothing_and_reports_the_same(whole):
    before, page = trained(whole.out), (whole.out / "report.html").read_bytes()
    again = call(whole.file)
    assert (whole.out / "report.html").read_bytes() == page
    assert (trained(whole.out), again.report) == (before, whole.report)
    assert "to do" not in again.stderr


def test_only_the_runs_that_a_change_touches_are_done_again(tmp_path):
    file = write_project(tmp_path, TWO)
    first = trained(call(file).out)
    os.utime(tmp_path / "train.conllu")
    toy.write_corpus(tmp_path / "test.conllu", sentences=7)
    done = call(file)
    assert trained(done.out) == first
    types = done.report["corpora"]["toy"]["analysis"]["systems"]["a"]["f1_by"]["type"]
    assert types["PER"]["gold"] == 7

    file.write_text(file.read_text() + "\nnetwork.units = 5")
    assert re.search(r"\| b +\| +0 of 1 \|", call(file, "--report").stdout)
    assert [line[:5] for line in call(file, "--list").stdout.splitlines()] == ["done ", "to do"]
    changed = trained(call(file).out).items() - first.items()
    assert [folder.parent.name for folder, _ in changed] == ["b"]


def test_dev_only_opens_no_test_file_and_its_taggers_are_scored_later(tmp_path):
    file = write_project(tmp_path, TWO)
    (tmp_path / "test.conllu").rename(tmp_path / "hidden")
    refused = call(file)
    assert (refused.status, trained(refused.out)) == (2, {})
    assert "test.conllu" in refused.stderr

    chosen = call(file, "--dev-only")
    before = trained(chosen.out)
    assert "Test F1" not in chosen.stdout
    assert "Gain" in chosen.stdout
    assert chosen.report["corpora"]["toy"]["analysis"]["set"] == "dev"

    (tmp_path / "hidden").rename(tmp_path / "test.conllu")
    assert "Test F1" in call(file).stdout
    assert trained(chosen.out) == before
    assert call(file, "--dev-only").report == chosen.report


def test_a_corpus_of_one_file_is_scored_on_held_out_sentences(tmp_path):
    file = write_project(tmp_path)
    file.write_text(re.sub(r"\n(dev|test) = .*", "", file.read_text()))
    done = call(file)
    metrics = json.loads((done.out / "runs/toy/baseline/seed-0/metrics.json").read_text())
    assert f"{metrics['dev']['f1']:.2f}" in done.stdout
    assert "Learning curves" in (done.out / "report.html").read_text()


def test_a_failed_run_stops_no_other_and_fails_the_command(tmp_path):
    done = call(write_project(tmp_path, "[systems.a]\nadd = 'vectors:absent.txt'\n[systems.b]"))
    assert done.status == 2
    assert re.search("Error: .*toy, a, seed 0.*absent.txt", done.stderr)
    assert [s["seeds"] for s in done.report["corpora"]["toy"]["systems"].values()] == [[], [0]]


def test_only_limits_the_runs(tmp_path):
    file = write_project(tmp_path, TWO)
    assert [folder.parent.name for folder in trained(call(file, "--only", "b").out)] == ["b"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--only", "c"], "choose from toy; a; b"),
        (["--task", "2/2"], "from 0"),
        (["--task", "0/2", "--report"], "only one"),
        (["--set", "pretraining_corpus=absent"], "no corpus folder"),
    ],
)
def test_wrong_options_are_refused_before_any_training(tmp_path, options, message):
    done = call(write_project(tmp_path, TWO), *options)
    assert (done.status, done.out.exists()) == (2, False)
    assert message in done.stderr


@pytest.mark.slow
def test_workers_and_tasks_give_the_taggers_of_one_process(tmp_path):
    file = write_project(tmp_path, TWO, top="seeds = 2")
    alone = call(file, out=tmp_path / "alone")
    pooled = call(file, "--workers", "2", out=tmp_path / "pooled")
    assert (weights(pooled.out), pooled.stdout) == (weights(alone.out), alone.stdout)
    assert all("Epoch 1" in (folder / "train.log").read_text() for folder in trained(pooled.out))

    counts = []
    for task in ("2/3", "0/3", "1/3"):
        share = call(file, "--task", task)
        assert (share.status, share.report) == (0, None)
        counts.append(len(trained(share.out)))
    assert counts == [1, 3, 4]
    assert weights(share.out) == weights(alone.out)
    assert call(file, "--report").stdout == alone.stdout


@pytest.mark.slow
def test_a_killed_command_leaves_no_worker_training(tmp_path):
    file = write_project(tmp_path, "training.patience = 0", epochs=100_000)
    line = [sys.executable, "-m", "entitype.launch", "compare", file, "--out=out", "--workers=1"]
    with psutil.Popen(line, cwd=tmp_path, stderr=subprocess.DEVNULL) as command:
        while command.poll() is None and not list(tmp_path.rglob("checkpoint.safetensors")):
            time.sleep(0.05)
        assert command.poll() is None
        workers = command.children()
        command.kill()

    def alive():
        return [w for w in workers if w.is_running() and w.status() != psutil.STATUS_ZOMBIE]

    deadline = time.monotonic() + 30
    while (left := alive()) and time.monotonic() < deadline:
        time.sleep(0.05)
    for worker in left:
        worker.kill()
    assert workers
    assert not left


GREEDY = """
features = ["shape"]
[greedy]
relation = "relation"
words = ["word", "char-cnn"]
pos = "pos"
"""


def test_greedy_stacking_adds_the_best_on_dev_first_also_as_tasks(tmp_path):
    file = write_project(tmp_path, GREEDY)
    done = call(file)
    dev = {}
    for folder in trained(done.out):
        features = json.loads((folder / "config.json").read_text())["settings"]["features"]
        added = tuple("words" if f == "word" else f for f in features[1:] if f != "char-cnn")
        dev[added] = json.loads((folder / "metrics.json").read_text())["dev"]["f1"]
    assert len(dev) == 1 + 3 + 2 + 1
    assert len({f1 for added, f1 in dev.items() if len(added) == 1}) > 1

    order = [step["chosen"] for step in done.report["greedy"]]
    for size in (1, 2, 3):
        assert dev[tuple(order[:size])] == max(f1 for a, f1 in dev.items() if len(a) == size)
    rows = done.report["corpora"]["toy"]["systems"]
    assert list(rows) == [" + ".join(["baseline", *order[:size]]) for size in range(4)]
    assert [row["scores"]["test"]["gain"]["over"] for row in list(rows.values())[1:]] == list(rows)[
        :-1
    ]

    shutil.rmtree(done.out)
    for task in ("0/2", "1/2") * 3:
        call(file, "--task", task)
    assert call(file, "--report").stdout == done.stdout
