import bz2
import csv
import json
from collections import Counter
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from entitype.common.errors import InputError
from entitype.common.masking import NO_LABEL
from entitype.common.shards import SCHEMA, Corpus
from entitype.pipeline.job.tasks.sample import validation_size
from entitype.pipeline.mentions import Annotator
from entitype.pipeline.settings import CorpusSettings, ValidationSettings
from entitype.pipeline.wikitext import Wiki
from tests.pipeline.wikis import build, contents, dump, multistream, page, run

TYPED_COLUMNS = [name for name in SCHEMA.names if name != "open_mentions"]
QUICK = CorpusSettings(tokenizer="train", vocabulary_size=300, vocabulary_articles=3, workers=1)


def build_pages(folder, pages, **changes):
    (folder / "wiki.xml").write_bytes(dump(pages))
    return build(QUICK, folder / "out", dumps=[str(folder / "wiki.xml")], **changes)


def link_types(out):
    mentions = (mention for row in Corpus.open(out).rows() for mention in row["mentions"])
    return {one["entity"]: one["type"] for one in mentions if one["source"] == "link"}


def test_the_manifest_counts_what_the_shards_hold(invented):
    corpus = Corpus.open(invented.corpus)
    rows, counts = list(corpus.rows()), corpus.manifest["counts"]
    mentions = [mention for row in rows for mention in row["mentions"]]
    assert (counts["pages"], counts["articles"], counts["redirects"]) == (240, 120, 120)
    assert counts["rows"] == len({row["id"] for row in rows}) == len(rows)
    assert counts["words"] == sum(len(row["text"].split()) for row in rows)
    assert counts["by_type"] == Counter(mention["type"] for mention in mentions)
    assert counts["by_source"] == Counter(mention["source"] for mention in mentions)
    assert next(iter(counts["untyped_targets"].items())) == ("Sea", invented.xml.count(b"[[Sea]]"))
    for shard in corpus.manifest["shards"]["train"] + corpus.manifest["shards"]["validation"]:
        stored = pq.read_table(invented.corpus / shard["file"])
        assert stored.schema.equals(SCHEMA)
        assert shard["rows"] == len(stored) > 0


def test_a_hidden_mention_is_one_labelled_mask_and_nothing_else_has_a_label(invented):
    corpus = Corpus.open(invented.corpus)
    mask, hidden = corpus.word_pieces().mask_id, {True: [], False: []}
    for row in corpus.rows():
        ids, labels, done = [], [], 0
        for mention in row["mentions"]:
            ids += row["pieces"][done : mention["piece_start"]]
            labels += [NO_LABEL] * (len(ids) - len(labels))
            done = mention["piece_end"]
            hidden[mention["primary"]].append(is_hidden := row["input_ids"][len(ids)] == mask)
            ids += [mask] if is_hidden else row["pieces"][mention["piece_start"] : done]
            labels += [corpus.labels.index(mention["type"])] * (len(ids) - len(labels))
        assert row["input_ids"] == ids + row["pieces"][done:]
        assert row["labels"] == labels + [NO_LABEL] * len(row["pieces"][done:])
    assert sum(hidden[False]) / len(hidden[False]) == pytest.approx(0.2, abs=0.02)
    assert sum(hidden[True]) / len(hidden[True]) == pytest.approx(0.5, abs=0.12)


def test_every_typed_title_is_listed_as_a_name_even_if_no_row_mentions_it(tmp_path):
    table = "Ada Berg (singer)\t/person/artist /person\nViksund, Orla\t/location/city\n"
    (tmp_path / "types.tsv").write_text(table)
    pages = [page("Rain", "Rain falls on the [[Sea]].")]
    build_pages(tmp_path, pages, types=[str(tmp_path / "types.tsv")])
    corpus = Corpus.open(tmp_path / "out")
    cut, names = corpus.word_pieces().cut, corpus.names().to_pylist()
    assert {corpus.labels[n["label"]]: (tuple(n["pieces"]), n["last_word"]) for n in names} == {
        "/person/artist": (cut("Ada") + cut("Berg"), len(cut("Ada"))),
        "/location/city": (cut("Viksund"), 0),
    }


def test_validation_holds_whole_articles(invented):
    train, held = ({row["title"] for row in invented.contents[s]} for s in ("train", "validation"))
    assert (len(train), len(held), train & held) == (118, 2, set())


@pytest.mark.parametrize(("articles", "held"), [(1, 0), (2, 1), (1000, 20), (7_000_000, 2000)])
def test_validation_has_one_article_of_two_and_a_cap(articles, held):
    assert validation_size(articles, ValidationSettings()) == held


@pytest.mark.parametrize("articles", [1, 3])
def test_datasets_opens_the_folder_as_it_is(tmp_path, articles):
    import datasets

    build_pages(tmp_path, [page(f"A{n}", "Ada left in 1905.") for n in range(articles)])
    loaded = datasets.load_dataset(str(tmp_path / "out"), cache_dir=str(tmp_path / "cache"))
    ours = contents(tmp_path / "out")
    assert {split: rows.to_list() for split, rows in loaded.items()} == {
        split: ours[split] for split in ("train", "validation") if ours[split]
    }


def item(number, title=None, **claims):
    def statement(value):
        snak = {"snaktype": "value", "datavalue": {"value": {"id": f"Q{value}"}}}
        return {"rank": "normal", "mainsnak": snak}

    links = {"enwiki": {"title": title}} if title else []
    claims = {name: [statement(value)] for name, value in claims.items()}
    return json.dumps({"id": f"Q{number}", "claims": claims, "sitelinks": links})


def test_tables_in_order_then_wikidata_then_the_dump_give_the_type(tmp_path):
    names = ["Ana", "Bo", "Cy", "Di"]
    pages = [page(name, f"{{{{Infobox river}}}}\n'''{name}''' flows.") for name in names]
    pages += [page("Was Eli", "#REDIRECT [[Eli]]", redirect="Eli")]
    pages += [
        page(
            "List", "We saw [[ana]], [[Bo]], [[Cy]], [[Di]] and [[Eli]].".replace("ana", "ana|Ana")
        )
    ]
    (tmp_path / "first.tsv").write_text("ana\t/first\n")
    (tmp_path / "second.tsv").write_text("Ana\t/second\nBo\t/second\nWas_Eli\t/second\n")
    # A class of our own, two steps below "city", whose lines lie in other splits than its items'.
    lines = [item(10**8 + n, name, P31=900_000_001) for n, name in enumerate(names[:3])]
    lines += [item(10**7 + n, f"Town {n}", P31=515) for n in range(40)]
    lines += [item(900_000_002, P279=515), item(900_000_001, P279=900_000_002)]
    (tmp_path / "items.json").write_text("[\n" + ",\n".join(lines) + "\n]\n")
    tables = [str(tmp_path / "first.tsv"), str(tmp_path / "second.tsv")]

    manifest = build_pages(
        tmp_path, pages, types=tables, wikidata=f"{tmp_path}/items.json", split_bytes=1024
    )
    expected = {"Ana": "/first", "Bo": "/second", "Cy": "/location/city", "Eli": "/second"}
    assert link_types(tmp_path / "out") == expected | {"Di": "/location/body_of_water"}
    assert manifest["inputs"]["wikidata"]["typed_items"] == 43

    saved = (tmp_path / "out/wikidata-types.tsv.gz").rename(tmp_path / "saved.tsv.gz")
    typed = list(Corpus.open(tmp_path / "out").rows(TYPED_COLUMNS))
    build_pages(tmp_path, pages, types=[*tables, str(saved)])
    assert list(Corpus.open(tmp_path / "out").rows(TYPED_COLUMNS)) == typed
    build_pages(tmp_path, pages, types=[*tables, str(saved)], dump_types=False)
    assert link_types(tmp_path / "out") == expected


@pytest.mark.parametrize("name", ["items-100.json.bz2", "items-2014.json.bz2"])
def test_real_wikidata_gives_one_table_however_it_is_cut(shared_data, tmp_path, name):
    wikidata, tables = shared_data / "wikidata" / name, []
    for size in (10**8, 300_000):
        manifest = build_pages(
            tmp_path, [page("A", "In [[Belgium]].")], wikidata=str(wikidata), split_bytes=size
        )
        tables.append((tmp_path / "out/wikidata-types.tsv.gz").read_bytes())
    assert tables[0] == tables[1]
    assert link_types(tmp_path / "out") == {"Belgium": "/location/country"}
    lines = bz2.decompress(wikidata.read_bytes()).splitlines()
    items = [json.loads(line.rstrip(b",")) for line in lines if len(line) > 2]
    with_page = sum("enwiki" in one.get("sitelinks", ()) for one in items)
    assert manifest["inputs"]["wikidata"]["items_with_a_page"] == with_page


def test_no_page_ends_the_job_and_each_lost_one_is_named(tmp_path, monkeypatch):
    def failing(method, title):
        def call(self, subject, *more):
            if title in getattr(subject, "titles", [getattr(subject, "title", None)]):
                raise RecursionError
            return method(self, subject, *more)

        return call

    monkeypatch.setattr(Wiki, "parse", failing(Wiki.parse, "Parser"))
    monkeypatch.setattr(Annotator, "annotate", failing(Annotator.annotate, "Finder"))
    texts = {
        "Huge": "word " * 500_000,
        "Nested": "{{a|[[" * 300_000,
        "Parser": "A.",
        "Finder": "A.",
    }
    texts |= {"Lists": "<li><span>[[Oslo]]\n" * 200, "Next": "It is whole.", "Last": "So is this."}
    counts = build_pages(tmp_path, [page(*one) for one in texts.items()])["counts"]
    reasons = {one["title"]: one["reason"] for one in counts["skipped_pages"]}
    assert reasons["Huge"] == "larger than 2 MiB"
    assert reasons["Parser"] == "RecursionError while parsing"
    assert reasons["Finder"] == "RecursionError while labelling"
    kept = {row["title"] for row in Corpus.open(tmp_path / "out").rows()}
    assert kept >= {"Next", "Last"}
    assert len(kept) + len(reasons) + counts["articles_without_prose"] == len(texts)


def test_titles_that_occur_twice_are_counted(tmp_path):
    counts = build_pages(tmp_path, [page(title, "Ada left.") for title in "ABA"])["counts"]
    assert (counts["rows"], counts["repeated_articles"]) == (3, 1)


PAGES = [page(f"A{n}", f"Ada left in {1900 + n}.") for n in range(45)]


@pytest.mark.parametrize(
    ("files", "changes", "message"),
    [
        ({}, {"dumps": ["gone.xml"]}, "gone.xml does not exist"),
        ({}, {"dumps": ["."]}, "is a folder"),
        ({}, {"dumps": []}, "No dump was given"),
        ({}, {"dumps": ["nowhere://a.xml"]}, "no file system for nowhere://"),
        ({"a": b""}, {}, "a is empty"),
        ({"a": multistream(PAGES)[:-30]}, {}, "a is cut short.*--keep-whole-pages"),
        ({"a": dump(PAGES)[:-30]}, {}, "a is cut short.*--keep-whole-pages"),
        ({"a": dump([page("Talk:A", "x", namespace=1)])}, {}, "no articles.*other namespaces: 1"),
        ({"b": dump(PAGES)}, {"dumps": ["a", "b"]}, "are the same dump"),
        ({"b": dump(PAGES, language="de")}, {"dumps": ["a", "b"]}, "different wikis"),
        ({}, {"types": ["gone.tsv"]}, "gone.tsv does not exist"),
        ({}, {"types": ["a"]}, "/a"),
        ({}, {"wikidata": "a"}, "a is not a Wikidata JSON dump"),
        ({"b": item(1, P279=2).encode()}, {"wikidata": "b"}, "No item of b has a page on enwiki"),
        ({"b": b'{"id": "enwiki" x}'}, {"wikidata": "b"}, "b: the line that begins"),
        ({"out/README.md": b"Mine"}, {}, "README.md, which entitype did not write"),
        ({"out": b"A file"}, {}, "out is a file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_named_and_leaves_no_manifest(tmp_path, monkeypatch, files, changes, message):
    monkeypatch.chdir(tmp_path)
    for name, content in ({"a": dump(PAGES)} | files).items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        build(QUICK, "out", **{"dumps": ["a"]} | changes)
    assert not Path("out/manifest.json").exists()
    assert all(Path(name).read_bytes() == content for name, content in files.items())


def test_a_workers_error_reaches_the_user_as_one_message_with_status_2(invented, tmp_path):
    (tmp_path / "cut.xml").write_bytes(invented.xml[:-5000])
    options = (
        "--tokenizer=train",
        "--workers=2",
        "--set=split_bytes=100000",
        f"--out={tmp_path}/out",
    )
    done = run(tmp_path / "cut.xml", *options)
    assert (done.returncode, done.stdout) == (2, "")
    assert [line.split()[0] for line in done.stderr.splitlines()] == ["Reading", "Error:"]
    assert not (tmp_path / "out/manifest.json").exists()

    done = run(tmp_path / "cut.xml", *options, "--keep-whole-pages")
    assert "cut.xml is cut short; its whole pages were kept" in done.stderr
    counts = Corpus.open(tmp_path / "out").manifest["counts"]
    assert counts["pages"] == invented.xml[:-5000].count(b"</page>")


def real_dumps():
    table = Path(__file__).parents[3] / "shared/data/expected.tsv"
    rows = csv.DictReader(table.read_text().splitlines(), delimiter="\t") if table.exists() else []
    return [
        pytest.param(row, id=row["file"]) for row in rows if row["file"].startswith("wikipedia/")
    ]


@pytest.mark.parametrize("row", real_dumps())
def test_each_real_form_of_dump_gives_its_known_outcome_and_counts(shared_data, tmp_path, row):
    path = shared_data / row["file"]
    expected = {name: int(n) for name, n in (pair.split("=") for pair in row["counts"].split())}
    expected.pop("revisions", None)
    changes = {"dumps": [str(path)], "split_bytes": 400_000}
    if "the language must be given" in row["remark"]:
        changes["language"] = path.name.partition(".")[0]
    if row["outcome"] == "refuse":
        with pytest.raises(InputError, match=r"cut short|no articles") as refusal:
            build(QUICK, tmp_path, **changes)
        assert not (tmp_path / "manifest.json").exists()
        if "whole_pages" not in expected:
            for name, count in expected.items():
                assert not count or f"{name.replace('_', ' ')}: {count}" in str(refusal.value)
            return
        expected["pages"], changes["keep_whole_pages"] = expected.pop("whole_pages"), True
    counts = build(QUICK, tmp_path, **changes)["counts"]
    assert {name: counts[name] for name in expected} == expected
    assert counts["rows"] > 0
    assert not counts["skipped"]
