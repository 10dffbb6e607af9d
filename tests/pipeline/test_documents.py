"""Corpora of plain documents: how files are read, and how the job treats them."""

import bz2
import gzip
import json
import random
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from entitype.common.errors import InputError
from entitype.common.names.corpus import name_table
from entitype.common.names.uses import HELD_OUT, Use
from entitype.common.records.options import RecordOptions
from entitype.common.shards import Corpus
from entitype.pipeline.documents import articles, reading
from entitype.pipeline.documents.files import assign_splits, open_inputs, with_encoding
from entitype.pipeline.documents.reading import Document, read_documents
from entitype.pipeline.dump.splits import cut
from entitype.pipeline.job.build import run_phase
from entitype.pipeline.settings import PHASES, CorpusSettings
from tests.common.name_tables import cells_named
from tests.common.tables import csv_text, parquet
from tests.pipeline.wikis import build, contents, dump, page

QUICK = CorpusSettings(tokenizer="train", vocabulary_size=200, workers=1)
TEXTS = [f"Jørn Lund took aspirin on day {number}.\nAcme paid for it." for number in range(60)]
JSON_LINES = "".join(json.dumps({"text": text}, ensure_ascii=False) + "\n" for text in TEXTS)


def read(path, content, split_bytes=None, encoding=None):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    [source] = open_inputs([str(path)])
    splits = cut(with_encoding(source, encoding), split_bytes)
    return [one.text for split in splits for one in read_documents(split, RecordOptions())]


@pytest.mark.parametrize("split_bytes", [None, 97])
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", JSON_LINES),
        ("a.JSONL", "\ufeff" + JSON_LINES.replace("\n", "\r\n\r\n").replace('"text"', '"Text"')),
        ("a.ndjson", JSON_LINES.rstrip().encode("utf-16")),
        ("a.json.gz", gzip.compress(JSON_LINES.encode("cp1252"), mtime=0)),
        ("a.jsonl.bz2", bz2.compress(JSON_LINES.encode())),
        ("a.parquet", parquet([{"id": 1, "text": text} for text in TEXTS])),
        ("a.parquet", parquet([{"text": text} for text in TEXTS], row_group_size=7)),
        ("a.json", json.dumps([{"id": "a1", "body": text} for text in TEXTS], indent=1)),
        ("a.csv", csv_text([{"title": "A day", "text": text} for text in TEXTS])),
        (
            "a.tsv",
            csv_text([{"id": 1, "content": t} for t in TEXTS], delimiter="\t").encode("utf-16"),
        ),
        ("a.txt", "\n\n".join(TEXTS)),
        ("a.txt", "\n \n\n".join(TEXTS).replace("\n", "\r\n").encode("cp1252")),
        ("a.txt.gz", gzip.compress("\n\n".join(TEXTS).encode("utf-16"), mtime=0)),
    ],
    ids=lambda value: value if len(value) < 20 else "",
)
def test_each_document_is_read_once_however_it_is_saved_and_split(
    tmp_path, monkeypatch, name, content, split_bytes
):
    monkeypatch.setattr(reading, "LONGEST_FILE", 2000)
    assert read(tmp_path / name, content, split_bytes) == TEXTS


@pytest.mark.parametrize("split_bytes", [None, 97])
def test_a_short_text_is_one_document_and_a_long_one_without_blank_lines_has_one_a_line(
    tmp_path, monkeypatch, split_bytes
):
    text = "\n".join(TEXTS)
    assert read(tmp_path / "a.txt", text, split_bytes) == [text]
    monkeypatch.setattr(reading, "LONGEST_FILE", 2000)
    assert read(tmp_path / "a.txt", text, split_bytes) == text.splitlines()


@pytest.mark.parametrize(("saved_as", "given"), [("cp1250", None), ("iso8859-2", "iso8859-2")])
def test_documents_are_read_in_an_older_encoding(tmp_path, saved_as, given):
    text = "It rained.\n" * 9000 + "Wałęsa był w Świnoujściu."
    assert read(tmp_path / "a.txt", text.encode(saved_as), encoding=given) == [text]


@given(st.text("ab \r\n\n", max_size=60), st.integers(1, 40))
def test_where_a_text_is_split_never_changes_its_documents(tmp_path_factory, text, split_bytes):
    path, content = tmp_path_factory.getbasetemp() / "random.txt", "a\n\n" * 30 + text
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(reading, "LONGEST_FILE", 90)
        assert read(path, content, split_bytes) == read(path, content)


@given(st.text("aB. \n\t-。", max_size=120))
def test_articles_keep_every_visible_character_within_their_limit(text):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(articles, "LONGEST_ARTICLE", 12)
        found = [
            [p.text for p in one.paragraphs] for one in articles.articles_of(Document("", text))
        ]
    assert "".join("".join(map("".join, found)).split()) == "".join(text.split())
    assert all(0 < len("".join(texts)) <= 12 for texts in found)
    assert all(one and one == " ".join(one.split()) for texts in found for one in texts)


def test_wrapped_lines_are_joined_and_headings_are_not():
    wrapped = "The trial that began last spring was led in Oslo by Ada\nBerg, who\nwrote it up."
    [article] = articles.articles_of(Document("a", f"Results\n{wrapped}\nAcme paid\n\nin full."))
    expected = ["Results", wrapped.replace("\n", " "), "Acme paid", "in full."]
    assert [paragraph.text for paragraph in article.paragraphs] == expected


def test_small_files_share_a_task_and_a_large_one_is_shared_out(tmp_path):
    for name, size in {"1": 400, "2": 400, "3": 0, "4": 400, "10": 3000}.items():
        (tmp_path / f"{name}.txt").write_text("a" * size)
    tasks = assign_splits(list(open_inputs([str(tmp_path)])), 1024)
    found = [[Path(split.source.name).stem for split in splits] for splits in tasks]
    assert found == [["1", "2"], ["4"], ["10"], ["10"], ["10"]]


@pytest.fixture(scope="module")
def company(tmp_path_factory):
    """Settings for a folder of all three forms, and its corpus."""
    folder = tmp_path_factory.mktemp("company")
    (folder / "docs/2024").mkdir(parents=True)
    (folder / "docs/2024/memo.txt").write_text("Ada Berg of Acme likes C#.\0 Berg said so.")
    (folder / "docs/empty.txt").write_text("\n")
    (folder / "docs/scan.pdf").write_text("%PDF")
    (folder / "docs/notes.jsonl").write_text(JSON_LINES + '{"text": NaN}\n{"text": "Oh \\ud83d"}\n')
    (folder / "docs/mail.parquet").write_bytes(parquet([{"title": "Re", "text": "Acme won."}]))
    (folder / "types.csv").write_text("name,type\naspirin,DRUG\nAcme,ORG\nAda Berg,PER\nC#,TOOL\n")
    inputs = {"dumps": (f"{folder}/docs",), "types": (f"{folder}/types.csv",)}
    settings = QUICK.model_copy(update=inputs)
    build(settings, folder / "out")
    return settings, Corpus.open(folder / "out")


def test_documents_are_labelled_from_the_type_table_and_counted_into_names(company):
    corpus = company[1]
    rows = {row["title"].partition(" #")[0]: row for row in corpus.rows()}
    text = rows["memo"]["text"]
    assert [
        (text[m["start"] : m["end"]], m["type"], m["source"]) for m in rows["memo"]["mentions"]
    ] == [
        ("Ada Berg", "PER", "listed"),
        ("Acme", "ORG", "listed"),
        ("C#", "TOOL", "listed"),
        ("Berg", "PER", "surname"),
    ]
    assert rows["Re"]["text"] == "Acme won."
    counts = corpus.manifest["counts"]
    assert (counts["articles"], counts["empty_pages"], counts["skipped"]) == (63, 2, {})
    assert (counts["by_type"]["DRUG"], counts["by_type"]["ORG"]) == (60, 62)
    assert len({row["id"] for row in corpus.rows()}) == 63
    cells = cells_named(name_table(corpus), "aspirin")
    assert sum(n for (use, _), n in cells.items() if use % HELD_OUT == Use.MENTION) == 60
    assert "wiki" not in (corpus.folder / "README.md").read_text().lower()


def test_small_splits_in_a_job_array_give_the_same_corpus(company, tmp_path, capsys):
    settings = company[0].model_copy(update={"split_bytes": 3000})
    for phase in PHASES:
        for task in [(1, 2), (0, 2)] if phase.parallel else [None]:
            run_phase(settings, tmp_path, phase.name, task)
    assert len(Corpus.open(tmp_path).files("train")) > 1
    assert contents(tmp_path) == contents(company[1].folder)
    build(settings, tmp_path)
    messages = capsys.readouterr().err
    assert "is up to date" in messages
    assert "scan.pdf" in messages


def test_columns_and_encoding_describe_documents_and_type_tables(entitype, tmp_path):
    rows = [{"author": "Jon Lie", "message": "Ada saw Świnoujście."}]
    (tmp_path / "a.csv").write_bytes(csv_text(rows).encode())
    (tmp_path / "t.csv").write_bytes("term,title,type\nŚwinoujście,Dr,port city".encode("latin2"))
    inputs = tmp_path / "a.csv", "--types", tmp_path / "t.csv", "--out", tmp_path / "out"
    flags = "--columns", "text=message,name=term", "--encoding", "latin2"
    result = entitype("corpus", "build", *inputs, *flags, "--tokenizer", "train", "--workers", 1)
    assert result.status == 0, result.err
    [row] = Corpus.open(tmp_path / "out").rows()
    found = [(row["text"][one["start"] : one["end"]], one["type"]) for one in row["mentions"]]
    assert found == [("Świnoujście", "port city")]


def test_documents_without_a_type_table_give_untyped_names(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"body": ["We met Ada Berg.", "she left"]}')
    build(QUICK, tmp_path / "out", dumps=[f"{tmp_path}/a.jsonl"], text_field="body")
    [row] = Corpus.open(tmp_path / "out").rows()
    assert row["text"] == "We met Ada Berg.\nshe left"
    assert [row["text"][one["start"] : one["end"]] for one in row["untyped"]] == ["Ada Berg"]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.jsonl": b'{"q": "Who left", "a": "Ada left"}'}, "'q', 'a'.*--columns text=NAME"),
        ({"a.parquet": parquet([{"text": 7}])}, "a.parquet: 'text' holds no text, but 7"),
        ({"a.parquet": parquet([{"text": "x"}])[:-9]}, "a.parquet: this is no whole Parquet file"),
        ({"a.json": b'{"text": "x"}\n{"text": \n'}, "a.json, line 2: this is not valid JSON"),
        (
            {
                "a.txt.gz": gzip.compress(random.Random(0).randbytes(99).hex().encode(), mtime=0)[
                    :-9
                ]
            },
            "short",
        ),
        ({"a.txt": b""}, "a.txt is empty"),
        ({"a.log": b"text\nx"}, "a.log is not XML.*must end in .txt"),
        ({"a.csv": b"1,Ada left"}, "a.csv: no header names a column of texts"),
        ({"a.xml": dump([page("A", "B.")]), "b.txt": b"x"}, "b.txt holds plain documents"),
        ({"pages-index.txt": b"600:10:Orla\n"}, "multistream index"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_documents_are_refused_before_any_work(tmp_path, files, message):
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        build(QUICK, tmp_path / "out", dumps=[f"{tmp_path}/{name}" for name in files])
    assert not (tmp_path / "out").exists()


def test_a_record_may_lack_its_text_but_not_have_it_under_another_name(tmp_path):
    assert read(tmp_path / "a.jsonl", JSON_LINES + '{"id": 1}') == [*TEXTS, ""]
    with pytest.raises(InputError, match="has 'body', where the first ones have 'text'"):
        read(tmp_path / "a.jsonl", JSON_LINES + '{"body": "Ada left."}')


def test_a_corpus_may_not_lie_among_its_own_documents(tmp_path):
    (tmp_path / "a.txt").write_text("Ada left.")
    with pytest.raises(InputError, match="would be read as documents"):
        build(QUICK, tmp_path / "out", dumps=[str(tmp_path)])


def test_a_folder_without_documents_is_refused(tmp_path):
    (tmp_path / "dumps").mkdir()
    (tmp_path / "dumps/a.xml").write_bytes(dump([page("A", "B.")]))
    with pytest.raises(InputError, match=r"dumps is a folder\. Give a file, or a quoted glob"):
        build(QUICK, tmp_path / "out", dumps=[f"{tmp_path}/dumps"])


def test_decomposed_accents_give_the_same_article():
    composed, decomposed = (Document("", text) for text in ("Caf\xe9 won.", "Cafe\u0301 won."))
    assert list(articles.articles_of(decomposed)) == list(articles.articles_of(composed))
