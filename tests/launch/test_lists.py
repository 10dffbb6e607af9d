"""Lists of names and their ids in every command, in spaCy and in Beam."""

import json
import subprocess
import sys
from pathlib import Path
from urllib.request import Request, urlopen

import apache_beam as beam
import pytest
from apache_beam.ml.inference.base import RunInference
from apache_beam.testing.util import assert_that, equal_to

from entitype.finetune.distillation.teacher import Teacher
from entitype.formats.labelled import read_sentences
from entitype.launch import TaggerHandler
from tests.finetune.commands.conftest import corpus, tagger  # noqa: F401
from tests.runtime.serving.servers import in_a_process

# ruff: noqa: F811 (the fixtures above are arguments below)

TEXT = "Ada Berg left Oslo with aspirin."
LISTED = [("Oslo", "CITY", "Q585"), ("aspirin", "DRUG", "D1")]
BOTH = [("Ada Berg", "PER", None), *LISTED]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("list.csv").write_text("name,type,id\nOslo,CITY,Q585\naspirin,DRUG,D1\n")
    Path("in.txt").write_text(f"{TEXT}\n")


def entities(line):
    return [(one["text"], one["type"], one["id"]) for one in json.loads(line)["entities"]]


def test_a_list_tags_alone_and_before_a_tagger(entitype, tagger):
    assert entities(entitype("tag", "names:list.csv", "in.txt").out) == LISTED
    both = "tag", tagger, "in.txt", "--names", "list.csv"
    assert entities(entitype(*both).out) == BOTH
    assert "\tNER=B-DRUG|Id=D1\n" in entitype(*both, "--to", "conllu").out
    assert "aspirin" in entitype(*both, "--to", "html").out
    assert '"id"' not in entitype("tag", tagger, "in.txt").out


def test_workers_read_the_list_by_its_columns(entitype):
    Path("odd.csv").write_text("a,b,c\nQ585,Oslo,CITY\nD1,aspirin,DRUG\n")
    flags = "--columns", "name=b,type=c,id=a", "--workers", 2
    assert entities(entitype("tag", "names:odd.csv", "in.txt", *flags).out) == LISTED


def test_the_small_install_needs_neither_torch_nor_arrow():
    code = (
        "import runpy, sys; sys.modules.update(dict.fromkeys(['torch', 'pyarrow', 'numba']));"
        "runpy.run_module('entitype.runtime', run_name='__main__')"
    )
    command = sys.executable, "-c", code, "tag", "names:list.csv", "in.txt"
    assert entities(subprocess.run(command, capture_output=True, check=True).stdout) == LISTED


def test_a_server_gives_the_ids():
    with in_a_process([sys.executable, "-m", "entitype.runtime"], "names:list.csv") as (_, port):
        request = Request(f"http://127.0.0.1:{port}/tag", json.dumps({"texts": [TEXT]}).encode())
        with urlopen(request) as answer:
            [tagged] = json.load(answer)
    assert entities(json.dumps(tagged)) == LISTED


@pytest.mark.parametrize("alone", [True, False])
def test_a_folder_notices_a_changed_list(entitype, tagger, alone):
    first = ["names:list.csv"] if alone else [tagger, "--names", "list.csv"]
    command = "tag", *first, "in.txt", "--out", "out/"
    assert entitype(*command).status == entitype(*command, "--phase", "plan").status == 0
    Path("list.csv").write_text("name,type,id\naspirin,DRUG,D2\n")
    assert "list.csv has changed" in entitype(*command, "--phase", "tag").err
    assert entitype(*command).status == 0
    [shard] = Path("out").glob("part-*")
    assert entities(shard.read_text())[-1] == ("aspirin", "DRUG", "D2")
    assert str(Path.cwd()) not in Path("out/_manifest.json").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["tag", "names:none.csv", "in.txt"], "none.csv does not exist"),
        (["tag", "names:list.csv", "in.txt", "--out", "list.csv"], "list.csv"),
        (["tag", "names:list.csv", "in.txt", "--find", "person"], "has its own types"),
        (["export", "names:list.csv", "--out", "exported"], "Copy the list"),
    ],
)
def test_what_a_list_cannot_do_is_refused(entitype, arguments, message):
    result = entitype(*arguments)
    assert (result.status, message in result.err) == (2, True)
    assert Path("list.csv").read_text().startswith("name,type,id")


SPANS = [(0, 8, "PER", ""), (14, 18, "CITY", "Q1"), (24, 31, "DRUG", "D1")]
GOLD = {
    "pubtator": f"1|t|{TEXT}\n"
    + "".join(f"1\t{a}\t{b}\t{TEXT[a:b]}\t{kind}\t{i or -1}\n" for a, b, kind, i in SPANS),
    "spacy": json.dumps(
        {
            "text": TEXT,
            "ents": [dict(zip(("start", "end", "label", "kb_id"), s, strict=True)) for s in SPANS],
        }
    ),
}


@pytest.mark.parametrize("form", GOLD)
def test_evaluate_scores_the_ids_that_readers_keep(entitype, form):
    Path("gold").write_text(GOLD[form])
    Path("copy.jsonl").write_text(entitype("convert", "gold", "--to", "jsonl").out)
    for file in ("gold", "copy.jsonl"):
        assert [span.id for span in read_sentences(file)[0].entities] == [None, "Q1", "D1"]
    scores = json.loads(entitype("evaluate", "names:list.csv", "gold", "--json").out)
    assert (scores["correct"], scores["gold"]) == (2, 3)
    assert [scores["ids"][name] for name in ("correct", "predicted", "gold")] == [1, 2, 2]


def test_a_list_teaches():
    teacher = Teacher.load("names:list.csv", "cpu")
    [labelled] = teacher.labelled(teacher.split([TEXT]))
    assert labelled.entities == [(3, 4, "CITY"), (5, 6, "DRUG")]


def test_beam_keeps_the_ids(tagger):
    with beam.Pipeline("FnApiRunner") as pipeline:
        results = (
            pipeline | beam.Create([TEXT]) | RunInference(TaggerHandler(tagger, names="list.csv"))
        )
        found = results | beam.FlatMap(lambda result: result.inference) | beam.Reshuffle()
        assert_that(found | beam.Map(lambda one: (one.text, one.type, one.id)), equal_to(BOTH))


@pytest.mark.parametrize("alone", [True, False])
def test_a_saved_spacy_pipeline_carries_its_list(tagger, alone):
    spacy = pytest.importorskip("spacy")
    config = {"model": "names:list.csv"} if alone else {"model": str(tagger), "names": "list.csv"}
    (nlp := spacy.blank("en")).add_pipe("entitype", config=config)
    nlp.to_disk("pipeline")
    Path("list.csv").unlink()
    spans = spacy.load("pipeline")(TEXT).ents
    assert [(s.text, s.label_, s.id_ or None) for s in spans] == (LISTED if alone else BOTH)
    assert spans[-1].kb_id_ == "D1"
