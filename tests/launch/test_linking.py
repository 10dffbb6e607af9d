"""Linking in every command and interface, with the table of tests/pipeline/linked_wiki.py."""

import csv
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from entitype import runtime
from entitype.common.links.table import LinkTable

SAMPLES = Path(__file__).parents[1] / "samples"
TEXT = b"Ada Berg left Oslo, said Berg.\nBerg met Zed.\n"
TITLES = [["Ada Berg", "Oslo", "Ada Berg"], [None, None]]
TAGGER = "names:names.csv"


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(SAMPLES / "link-table-v1", "corpus/link-table")
    Path("names.csv").write_text("name,type\nAda Berg,PER\nBerg,PER\nZed,PER\nOslo,LOC\n")
    Path("in.txt").write_bytes(TEXT)


def titles(output):
    return [[one["title"] for one in json.loads(line)["entities"]] for line in output.splitlines()]


def test_link_takes_brackets_and_writes_each_form(entitype):
    def link(*options):
        return entitype("link", "corpus", *options, stdin=b"[[Zed]] saw [[oslo]].\n\n").out

    first, empty = map(json.loads, link().splitlines())
    assert (first["text"], empty) == ("Zed saw oslo.", {"text": "", "entities": []})
    zed, oslo = (list(one.values()) for one in first["entities"])
    assert zed == [0, 3, "Zed", None, 0, None]
    assert oslo == [8, 12, "oslo", "Oslo", pytest.approx(0.6, abs=0.3), "Q585"]
    rows = list(csv.DictReader(link("--to", "csv").splitlines()))
    assert [(row["text"], row["title"]) for row in rows] == [("Zed", ""), ("oslo", "Oslo")]
    assert "saw [oslo = Oslo]." in link("--to", "text")


def test_link_keeps_a_record_whole_and_needs_no_labels(entitype):
    text, spans = "Ada  Berg sang. So, Berg's here.", [[0, 9], [20, 24]]
    Path("in.jsonl").write_text(json.dumps({"text": text, "index": spans, "titles": ["A", "B"]}))
    linked = json.loads(entitype("link", "corpus", "in.jsonl").out)
    assert linked["text"] == text
    found = [([one["start"], one["end"]], one["title"]) for one in linked["entities"]]
    assert found == [(span, "Ada Berg") for span in spans]


@pytest.mark.parametrize("command", [["link", "corpus"], ["tag", TAGGER, "--link", "corpus"]])
def test_a_tokenised_files_documents_are_the_context(entitype, command):
    start, berg = "-DOCSTART- O\n\n", "Berg B-PER\nsang O\n\n"
    Path("in.conll").write_text(f"{start}Ada B-PER\nBerg I-PER\ncame O\n\n{berg}{start}{berg}")
    assert titles(entitype(*command, "in.conll").out) == [["Ada Berg"], ["Ada Berg"], [None]]


def test_tag_links_alike_with_workers_and_in_the_small_install(entitype):
    arguments = "tag", TAGGER, "in.txt", "--link", "corpus"
    alone = entitype(*arguments).out
    assert titles(alone) == TITLES
    assert entitype(*arguments, "--workers", 2).out == alone
    small = [sys.executable, "-m", "entitype.runtime", *arguments]
    assert subprocess.check_output(small, text=True) == alone
    assert 'href="https://wiki.example/wiki/Ada_Berg"' in entitype(*arguments, "--to", "html").out
    assert "Ada_Berg" in entitype(*arguments, "--to", "conllu").out


def test_a_folder_is_tagged_again_when_the_table_changes(entitype):
    def tag(*options):
        return entitype("tag", TAGGER, "in.txt", "--link", "corpus", "--out", "out/", *options)

    def written():
        return titles("".join(path.read_text() for path in Path("out").glob("part-*")))

    def prune(size):
        shutil.rmtree("corpus/link-table")
        LinkTable.open(SAMPLES / "link-table-v1").pruned(size).save(Path("corpus/link-table"))

    assert (tag().status, written()) == (0, TITLES)
    prune(0)
    assert (tag().status, written()) == (0, [[None] * 3, [None] * 2])
    prune(500)
    tag("--phase", "plan")
    prune(1000)
    assert "corpus has changed since" in tag("--phase", "tag").err


@pytest.mark.parametrize(
    ("corpus", "message"),
    [
        (SAMPLES / "corpus-v2", "build it again"),
        ("nowhere", "There is no corpus folder at nowhere"),
    ],
)
def test_a_corpus_without_a_table_is_refused(entitype, corpus, message):
    for command in (
        ("link", corpus, "in.txt"),
        ("tag", TAGGER, "in.txt", "--link", corpus),
        ("tag", TAGGER, "in.txt", "--link", corpus, "--out", "out/"),
        ("serve", TAGGER, "--port", 0, "--link", corpus),
        ("export", SAMPLES / "tagger-v3", "--link", corpus, "--out", "exported"),
    ):
        result = entitype(*command)
        assert (result.status, message in result.err) == (2, True), result.err


def test_python_spacy_and_beam_take_link():
    import apache_beam as beam
    import spacy
    from apache_beam.ml.inference.base import RunInference
    from apache_beam.testing.util import assert_that, equal_to

    from entitype.finetune import Tagger
    from entitype.launch import TaggerHandler

    texts = TEXT.decode().splitlines()
    for kind in (Tagger, runtime.Tagger):
        tagged = kind.load(TAGGER, link="corpus").tag(texts)
        assert [[entity.title for entity in one.entities] for one in tagged] == TITLES
    with beam.Pipeline("FnApiRunner") as pipeline:
        results = pipeline | beam.Create(texts) | RunInference(TaggerHandler(TAGGER, link="corpus"))
        found = results | beam.Map(lambda result: [one.title for one in result.inference])
        assert_that(found, equal_to(TITLES))
    nlp = spacy.blank("en")
    nlp.add_pipe("entitype", config={"model": TAGGER, "link": "corpus"})
    nlp.to_disk("saved")
    shutil.rmtree("corpus")
    assert [span.kb_id_ for span in spacy.load("saved")(texts[0]).ents] == TITLES[0]
