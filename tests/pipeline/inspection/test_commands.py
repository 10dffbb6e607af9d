import io
import json
import re
from html.parser import HTMLParser

import pytest
from rich.console import Console
from typer.testing import CliRunner

from entitype.common.errors import InputError
from entitype.common.shards import Corpus
from entitype.formats.labelled import ReadOptions, read_sentences
from entitype.formats.labelled.automatic_labels import has_automatic_labels
from entitype.pipeline.cli import app
from entitype.pipeline.inspection.stats import summary, tables
from entitype.pipeline.job.build import build_corpus
from entitype.pipeline.settings import CorpusSettings
from tests.pipeline.wikis import dump, page

ODD_TITLE = 'Tom & "Jerry" onmouseover="x"'
ODD_TEXT = "<script>alert(1)</script> stays text."
PAGES = [
    page(
        "Ada Berg",
        "'''Ada Berg''' left [[Oslo]] in 1950. She met Zorba Quux.\n\nBerg saw [[Rain]].",
    ),
    page(
        ODD_TITLE,
        f"[[{ODD_TITLE}]] {{{{Mystery}}}} shows that <nowiki>{ODD_TEXT}</nowiki> [[Quill]]",
    ),
]
TYPES = {
    "Ada Berg": "/person/musician",
    "Oslo": "/location/city",
    "Rain": "/art/film",
    ODD_TITLE: "/<script>odd",
}


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inspection")
    (folder / "wiki.xml").write_bytes(dump(PAGES))
    (folder / "types.tsv").write_text("".join(f"{key}\t{TYPES[key]}\n" for key in TYPES))
    settings = CorpusSettings(
        dumps=[str(folder / "wiki.xml")],
        types=[str(folder / "types.tsv")],
        tokenizer="train",
        vocabulary_size=300,
        workers=1,
    )
    build_corpus(settings, folder / "corpus")
    return folder / "corpus"


def run(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def test_jsonl_has_both_splits_and_exactly_the_promised_fields(corpus):
    rows = {
        row["title"]: row
        for row in map(json.loads, run("export", corpus, "--format", "jsonl").splitlines())
    }
    assert rows.keys() == {"Ada Berg", ODD_TITLE}
    row = rows["Ada Berg"]
    assert list(row) == ["title", "text", "mentions", "open_mentions"]
    assert row["text"] == "Ada Berg left Oslo in 1950. She met Zorba Quux.\nBerg saw Rain."
    assert row["mentions"][1] == {
        "start": 14,
        "end": 18,
        "type": "/location/city",
        "entity": "Oslo",
        "kind": "name",
        "source": "link",
        "primary": False,
    }
    kinds = [mention["kind"] for mention in row["mentions"]]
    assert kinds == ["name", "name", "date", "pronoun", "name", "name"]


def conll(corpus, *options):
    """The sentences of the article on Ada Berg, as `word/tag` with `O` left out."""
    exported = run("export", corpus, "--format", "conll", *options)
    documents = exported.split("-DOCSTART- -AUTOMATIC-\tO\n\n")
    (document,) = (each for each in documents if "Berg" in each)
    sentences = document.replace("\tO\n", "\n").strip().split("\n\n")
    return [sentence.replace("\n", " ").replace("\t", "|") for sentence in sentences]


def test_conll_tags_names_with_coarse_or_fine_types(corpus):
    assert conll(corpus, "--types", "coarse") == [
        "Ada|B-PER Berg|I-PER left Oslo|B-LOC in 1950 .",
        "She met Zorba Quux .",
        "Berg|B-PER saw Rain|B-MISC .",
    ]
    assert conll(corpus)[2] == "Berg|B-/person/musician saw Rain|B-/art/film ."


def test_conll_can_tag_every_kind_and_leave_out_sentences_with_untyped_names(corpus):
    assert conll(corpus, "--types", "coarse", "--all-kinds", "--complete") == [
        "Ada|B-PER Berg|I-PER left Oslo|B-LOC in 1950|B-DATE .",
        "Berg|B-PER saw Rain|B-MISC .",
    ]


@pytest.mark.parametrize("options", [[], ["--types=coarse", "--all-kinds", "--sentences=2"]])
def test_parquet_gives_datasets_and_train_the_sentences_of_conll(corpus, options, tmp_path):
    import datasets

    for form in ("conll", "parquet"):
        run("export", corpus, "--format", form, *options, "--out", tmp_path / f"a.{form}")
    expected, found = (
        [(one.tokens, one.entities, one.document) for one in read_sentences(tmp_path / name)]
        for name in ("a.conll", "a.parquet")
    )
    assert found == expected

    rows = datasets.Dataset.from_parquet(str(tmp_path / "a.parquet"), cache_dir=tmp_path / "cache")
    names = rows.features["ner_tags"].feature.int2str
    lines = [
        f"{word}\t{tag}"
        for row in rows
        for word, tag in zip(row["tokens"], names(row["ner_tags"]), strict=True)
    ]
    assert lines == re.findall(r"(?m)^(?!-DOCSTART-).+", (tmp_path / "a.conll").read_text())

    rows.select([0]).to_parquet(tmp_path / "part.parquet")
    rows.remove_columns("automatic").to_parquet(tmp_path / "corrected.parquet")
    assert has_automatic_labels(tmp_path / "part.parquet", ReadOptions())
    assert not has_automatic_labels(tmp_path / "corrected.parquet", ReadOptions())


def test_an_export_to_a_file_is_what_would_be_printed(corpus, tmp_path):
    run("export", corpus, "--out", tmp_path / "rows.jsonl")
    assert (tmp_path / "rows.jsonl").read_text() == run("export", corpus)


def test_stats_give_the_density_that_the_export_shows(corpus):
    rows = list(map(json.loads, run("export", corpus).splitlines()))
    words = sum(len(row["text"].split()) for row in rows)
    labelled = sum(
        len(row["text"][each["start"] : each["end"]].split())
        for row in rows
        for each in row["mentions"]
    )
    counts = json.loads(run("stats", corpus, "--json"))
    assert counts["labelled_density"] == round(100 * labelled / words, 2)


def test_stats_name_what_was_lost_and_print_labels_as_they_are(corpus):
    printed = run("stats", corpus)
    for expected in ("pronoun", "Quill", "mystery", TYPES[ODD_TITLE]):
        assert expected.lower() in printed.lower()


def test_stats_name_skipped_pages_without_obeying_markup_or_terminal_codes(corpus):
    skipped = {"title": "[red]A\x1b[2J[/blue]", "reason": "too long"}
    counts = summary(Corpus.open(corpus)) | {"skipped": {"too long": 1}, "skipped_pages": [skipped]}
    console = Console(file=io.StringIO())
    console.print(*tables(counts, top=5))
    assert re.search(r"\[red]A\ufffd\[2J\[/blue] +too long", console.file.getvalue())


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text, self.marked = [], set(), "", []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.attributes |= dict(attrs).keys()

    def handle_data(self, data):
        self.text += data
        if self.tags[-1:] == ["mark"] and "finder-" in self.get_starttag_text():
            self.marked.append(data)

    def handle_endtag(self, tag):
        self.tags.append(f"/{tag}")


def test_the_page_is_self_contained_and_its_text_stays_text(corpus):
    shown = Page(run("show", corpus))
    assert ODD_TEXT in shown.text
    assert ODD_TITLE in shown.marked
    assert not {"script", "link", "img"} & set(shown.tags)
    assert not {"src", "href", "onmouseover"} & shown.attributes


def test_the_page_of_one_article_marks_its_typed_and_untyped_mentions(corpus):
    shown = Page(run("show", corpus, "--title", "Ada_Berg"))
    assert shown.marked == ["Ada Berg", "Oslo", "1950", "She", "Zorba Quux", "Berg", "Rain"]


def test_a_seed_fixes_the_rows_drawn(invented):
    first, again, other = (
        run("show", invented.corpus, "--rows", 5, "--seed", seed) for seed in "112"
    )
    assert first == again != other
    assert Page(first).tags.count("article") == 5


def test_a_misspelt_title_gets_a_suggestion(corpus):
    with pytest.raises(InputError, match="Did you mean 'Ada Berg'"):
        run("show", corpus, "--title", "Ada Borg")


@pytest.mark.parametrize("command", ["export", "stats", "show"])
def test_a_folder_that_is_no_corpus_is_refused(command, tmp_path):
    with pytest.raises(InputError, match="no finished corpus"):
        run(command, tmp_path)
