"""Choosing the texts to label next, and handing them to a tool for labelling."""

import csv
import json
from itertools import product

import pytest
import torch

from entitype.finetune import Sentence, Tagger
from entitype.finetune.tagger.storage import TaggerParts
from entitype.formats.labelled import ReadOptions, read_sentences
from tests.finetune.commands.tiny_classifier import write_classifier

LINES = ["Ada Berg left Oslo.", "", "Zq xv Wk.", "Mira visited Lyon. Qq Zz left", "left", "Jon"]
ODD = ["  😀😀 . Ada  Berg left Oslo. ", " ", 'Mira left "e\u0301\t\u2028" Lyon.', "left"]


def tagged(entitype, tagger, lines, *flags):
    result = entitype("tag", tagger, *flags, stdin="\n".join(lines).encode())
    assert result.status == 0, result.err
    return result.out


def records(output):
    return [json.loads(line) for line in output.splitlines()]


def names(path, **options):
    sentences = read_sentences(path, ReadOptions(**options))
    return [(" ".join(s.tokens[a:b]), kind) for s in sentences for a, b, kind in s.entities]


@pytest.mark.parametrize("words", [["Zq", "left", "Wk"], ["left", "xv"], ["Ada", "Berg"]])
def test_certainty_is_that_of_enumerating_the_crfs_paths(tagger, words):
    network = TaggerParts.load(tagger, torch.device("cpu")).network.eval()
    batch = network.examples([Sentence(words)], name="", reused=False)
    batch = batch.batch(batch.chosen)
    paths = torch.tensor(list(product(range(network.tags.size), repeat=len(words))))
    with torch.no_grad():
        crf = network.crf
        totals = network(batch)[range(len(words)), paths].sum(1)
        totals += (crf.moves + crf.move_mask)[paths[:, :-1], paths[:, 1:]].sum(1)
        totals += (crf.start + crf.start_mask)[paths[:, 0]] + (crf.end + crf.end_mask)[paths[:, -1]]
    chances, best = totals.double().softmax(0), paths[totals.argmax()]

    others = [Sentence(["Mira"] * 5), Sentence([])]
    *_, (spans, certainty) = Tagger.load(tagger).assess([*others, Sentence(words)])
    decisions = [slice(*span[:2]) for span in spans]
    decisions += [slice(at, at + 1) for at in range(len(words)) if best[at] == 0]
    least = min(chances[(paths == best)[:, part].all(1)].sum() for part in decisions)
    assert certainty == pytest.approx(least.item(), abs=1e-5)


@pytest.mark.parametrize("kind", ["trained", "classifier"])
def test_the_least_certain_texts_come_first(entitype, tagger, tmp_path, kind):
    tagger = tagger if kind == "trained" else write_classifier(tmp_path)
    plain = records(tagged(entitype, tagger, LINES))
    ranked = records(tagged(entitype, tagger, LINES, "--least-certain", 99))
    assert sorted(record["item"] for record in ranked) == [1, 3, 4, 5, 6]
    assert all(plain[record["item"] - 1].items() <= record.items() for record in ranked)
    model = Tagger.load(tagger)
    for record in ranked:
        sentences = [Sentence(tokens.texts) for tokens in model.segmenter.split(record["text"])]
        least = min(assessed.certainty for assessed in model.assess(sentences))
        assert record["certainty"] == pytest.approx(least, abs=1e-4)
    assert ranked == sorted(ranked, key=lambda record: record["certainty"])
    assert records(tagged(entitype, tagger, LINES, "--least-certain", 2)) == ranked[:2]

    _, *rows = csv.reader(
        tagged(entitype, tagger, LINES, "--least-certain", 99, "--to", "csv").splitlines()
    )
    assert [int(row[0]) for row in rows] == [r["item"] for r in ranked for _ in r["entities"]]


def test_split_sentences_are_ranked_too(entitype, tagger):
    lines = [json.dumps({"tokens": line.split()}) for line in ("Ada left Oslo .", "Zq xv Wk")]
    [record] = records(tagged(entitype, tagger, lines, "--least-certain", 1))
    assert (record["item"], record["text"]) == (2, "Zq xv Wk")


def test_columns_cannot_be_ranked(entitype, tagger):
    result = entitype("tag", tagger, "--least-certain", 1, "--to", "conll")
    assert (result.status, "--to jsonl" in result.err) == (2, True)


@pytest.fixture(scope="module")
def by_table(tmp_path_factory):
    table = {"Ada": "B-PER", "Berg": "I-PER", "Oslo": "B-LOC"}
    return write_classifier(tmp_path_factory.mktemp("classifier"), table=table)


def test_label_studios_tasks_are_read_back_after_correction(entitype, by_table, tmp_path):
    tasks = json.loads(tagged(entitype, by_table, ODD, "--to", "label-studio"))
    assert [task["data"] for task in tasks] == [{"text": ODD[n - 1], "item": n} for n in (1, 3, 4)]
    [prediction] = tasks[0]["predictions"]
    first, second = prediction["result"]
    assert first["value"] == {"start": 7, "end": 16, "text": "Ada  Berg", "labels": ["PER"]}
    assert 0.5 < prediction["score"] <= first["score"]

    (file := tmp_path / "export.json").write_text(json.dumps(tasks))
    assert names(file, use_predictions=True) == [("Ada Berg", "PER"), ("Oslo", "LOC")]
    second["value"]["labels"] = ["ORG"]
    tasks[0]["annotations"] = [{"result": [first, second]}]
    file.write_text(json.dumps(tasks))
    assert names(file) == [("Ada Berg", "PER"), ("Oslo", "ORG")]


def test_no_text_gives_an_empty_list_of_tasks(entitype, tagger):
    assert json.loads(tagged(entitype, tagger, [], "--to", "label-studio")) == []


def test_doccanos_records_are_read_back_after_correction(entitype, by_table, tmp_path):
    found = records(tagged(entitype, by_table, ODD, "--to", "doccano"))
    assert [record["text"] for record in found] == [ODD[0], *ODD[2:]]
    units = ODD[0].encode("utf-16-le")
    shown = [units[2 * start : 2 * end].decode("utf-16-le") for start, end, _ in found[0]["label"]]
    assert shown == ["Ada  Berg", "Oslo"]

    found[1]["label"].append([0, 4, "PER"])
    exported = ({"id": number, **record, "Comments": []} for number, record in enumerate(found))
    (tmp_path / "all.jsonl").write_text("".join(json.dumps(record) + "\n" for record in exported))
    assert names(tmp_path / "all.jsonl") == [("Ada Berg", "PER"), ("Oslo", "LOC"), ("Mira", "PER")]
