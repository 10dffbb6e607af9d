"""Open labels and terms in the rows that the job writes."""

import json
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

from entitype.common.errors import InputError
from entitype.common.shards import Corpus
from entitype.pipeline.cli import app
from entitype.pipeline.columns.characters import codes_of
from entitype.pipeline.columns.strings import strings
from entitype.pipeline.mentions.term_index import find_terms, index_slots, spellings
from entitype.pipeline.settings import CorpusSettings
from tests.pipeline.wikis import build, contents, dump, page

QUICK = CorpusSettings(tokenizer="train", vocabulary_size=300, vocabulary_articles=3, workers=1)
NOTES = """\
[[Ada Lind]] joined the [[Green Shore Party]] (GSP). Later, Lind left the GSP.

She saw [[Rain (film)|Rain]], won the [[Orla Award]] and met the physicist [[Quill Marsh]].
Many thanked [[Linkin Park]], [[Zorba]] and the [[Norway|Norwegian]] crew.

We gave [[ephedrine]] and [[water]]. Ephedrine is not Ephedrine Hall, nor pseudoephedrine.
Some use [[beam search]]es, a [[genetic algorithm]], a [[plain thing]] or [[Election|elected]] ones.
"""
PAGES = [
    page("Ada Berg", "'''Ada Berg''' is a film actor.\n[[Category:1950 births]]"),
    page("Ada Lind", "#REDIRECT [[Ada Berg]]", redirect="Ada Berg"),
    page("Green Shore Party", "The '''Green Shore Party''' is a political party in Peru."),
    page("Norway", "'''Norway''' is a country."),
    page("Beam search", "A '''beam search''' is a search algorithm. No beam search is exact."),
    page("Water", "'''Water''' is a chemical compound. Fish need water, and drink water."),
    page("Election", "An '''election''' is a process. Each election has voters."),
    page("Notes", NOTES),
    *(page(f"Day {number}", "It was hot, so we drank water.") for number in range(12)),
]
TYPES = "Ephedrine\t/medicine/drug\nLinkin Park\t/organization\nOrla Award\t/award\n"


def build_wiki(folder, pages=PAGES, out="out", language="en", **changes):
    (folder / "wiki.xml").write_bytes(dump(pages, language=language))
    return build(QUICK, folder / out, dumps=[str(folder / "wiki.xml")], **changes)


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("open-labels")
    (folder / "types.tsv").write_text(TYPES)
    build_wiki(folder, types=[str(folder / "types.tsv")])
    return Corpus.open(folder / "out")


def found(corpus, kind, title=None):
    return [
        (row["text"][one["start"] : one["end"]], one["type"], one["labels"])
        for row in corpus.rows()
        for one in row["open_mentions"]
        if one["kind"] == kind and title in (None, row["title"])
    ]


def test_labels_follow_redirects_reach_every_finder_and_come_from_names_too(corpus):
    actor, party = ["actor", "film actor"], ["party", "political party"]
    assert [(text, labels) for text, _, labels in found(corpus, "name", "Notes")] == [
        ("Ada Lind", actor),
        ("Green Shore Party", party),
        ("GSP", party),
        ("GSP", party),
        ("Rain", ["film"]),
        ("Orla Award", ["award"]),
        ("Quill Marsh", ["physicist"]),
    ]
    assert found(corpus, "name", "Ada Berg") == [("Ada Berg", "/person", actor)]


def test_terms_are_rare_or_often_linked_and_are_marked_in_every_form(corpus):
    search = ["algorithm", "search algorithm"]
    assert found(corpus, "term", "Notes") == [
        ("ephedrine", "/medicine/drug", []),
        ("Ephedrine", "/medicine/drug", []),
        ("beam searches", None, search),
        ("genetic algorithm", None, ["algorithm"]),
    ]
    assert found(corpus, "term", "Beam search") == [("beam search", None, search)] * 2
    assert "water" not in {text for text, *_ in found(corpus, "term")}


def test_open_mentions_are_whole_words_in_order_and_terms_overlap_nothing(corpus):
    for row in corpus.rows():
        marked = {(one["start"], one["end"]) for one in row["mentions"] + row["untyped"]}
        edges = [one[edge] for one in row["open_mentions"] for edge in ("start", "end")]
        assert edges == sorted(edges)
        assert set(edges[::2]) <= set(row["word_starts"])
        assert set(edges[1::2]) <= set(row["word_ends"])
        for one in row["open_mentions"]:
            touched = {(a, b) for a, b in marked if a < one["end"] and one["start"] < b}
            assert touched == ({(one["start"], one["end"])} if one["kind"] == "name" else set())


def test_the_folder_counts_its_labels_and_terms(corpus):
    opened = [one for row in corpus.rows() for one in row["open_mentions"]]
    labels, counts = Counter(x for one in opened for x in one["labels"]), corpus.manifest["counts"]
    commonest = sorted(labels.items(), key=lambda item: (-item[1], item[0]))
    assert [tuple(one.values()) for one in corpus.open_labels().to_pylist()] == commonest
    assert (counts["open_labels"], counts["by_open_label"]) == (len(labels), labels)
    kinds = {"name": counts["open_names"], "term": counts["term_mentions"]}
    assert kinds == Counter(one["kind"] for one in opened)


def test_splits_change_nothing(corpus):
    folder = corpus.folder.parent
    build_wiki(folder, out="split", types=[str(folder / "types.tsv")], split_bytes=1024)
    assert contents(folder / "split") == contents(corpus.folder)


def test_stats_show_and_export_give_labels_and_terms(corpus):
    def run(*arguments):
        return CliRunner().invoke(app, [*arguments, str(corpus.folder)]).stdout

    assert "political party" in run("stats")
    assert "beam search" in run("stats")
    shown = run("show", "--title", "Notes")
    assert "open labels: party, political party" in shown
    assert 'data-open="algorithm">beam searches</mark>' in shown
    exported = [json.loads(line)["open_mentions"] for line in run("export").splitlines()]
    assert exported == [row["open_mentions"] for row in corpus.rows()]


def test_wikidata_gives_labels_before_those_of_the_article(tmp_path):
    items = [
        {"id": "Q900001", "labels": {"en": "marine reserve"}, "claims": {"P279": ["Q900002"]}},
        {"id": "Q900003", "sitelinks": {"enwiki": "Vega"}, "claims": {"P31": ["Q900001"]}},
    ]
    (tmp_path / "items.json").write_text("\n".join(map(json.dumps, items)) + "\n")
    pages = [page("Vega", "'''Vega''' is a lagoon.")]
    build_wiki(tmp_path, pages, wikidata=str(tmp_path / "items.json"))
    [(_, _, labels)] = found(Corpus.open(tmp_path / "out"), "name")
    assert labels == ["reserve", "marine reserve", "lagoon"]


def test_names_that_documents_list_in_lower_case_are_terms(tmp_path):
    (tmp_path / "a.txt").write_text("Acme sells aspirin. Aspirin is cheap.\n")
    (tmp_path / "names.tsv").write_text("aspirin\tdrug\nAcme\tfirm\n")
    files = {"dumps": [str(tmp_path / "a.txt")], "types": [str(tmp_path / "names.tsv")]}
    manifest = build(QUICK, tmp_path / "out", **files)
    terms = found(Corpus.open(tmp_path / "out"), "term")
    assert terms == [("aspirin", "drug", []), ("Aspirin", "drug", [])]
    assert manifest["source"] == {"kind": "documents", "licence": None}


def test_a_users_types_may_be_phrases(tmp_path):
    (tmp_path / "types.tsv").write_text("Green Shore Party\tpolitical party\ninvar\tmetal alloy\n")
    pages = [page("Notes", "The [[Green Shore Party]] buys invar.")]
    build_wiki(tmp_path, pages, types=[str(tmp_path / "types.tsv")], dump_types=False)
    [row] = (corpus := Corpus.open(tmp_path / "out")).rows()
    assert [one["type"] for one in row["mentions"]] == ["political party"]
    assert found(corpus, "term") == [("invar", "metal alloy", [])]


def test_a_name_that_a_wikis_table_lists_in_lower_case_is_a_term_without_a_link(tmp_path):
    (tmp_path / "names.tsv").write_text("tool_steel\talloy\ninvar\talloy\nOasis\tband\n")
    pages = [page("Notes", "They found invar and tool steel at an oasis.")]
    build_wiki(tmp_path, pages, types=[str(tmp_path / "names.tsv")])
    terms = found(Corpus.open(tmp_path / "out"), "term")
    assert terms == [("invar", "alloy", []), ("tool steel", "alloy", [])]


@pytest.mark.parametrize(
    ("hosts", "source"),
    [
        (["en.wikipedia.org"], {"kind": "wikimedia", "licence": "CC BY-SA 4.0"}),
        (["notwikipedia.org"], {"kind": "wiki", "licence": None}),
        (["en.wikipedia.org", "wiki.example"], {"kind": "wiki", "licence": None}),
    ],
)
def test_the_manifest_says_where_the_text_is_from(tmp_path, hosts, source):
    for number, host in enumerate(hosts):
        base = f"<base>https://{host}/wiki/Main_Page</base><case>".encode()
        (tmp_path / f"{number}.xml").write_bytes(dump([PAGES[number]]).replace(b"<case>", base))
    manifest = build(QUICK, tmp_path / "out", dumps=[str(tmp_path / "*.xml")])
    assert (manifest["language"], manifest["source"]) == ("en", source)


def test_a_language_without_rules_stops_at_once_unless_something_gives_types(tmp_path):
    pages = [page("Vega", "'''Vega''' on [[Orla]]n haara."), page("Joki", "Joki virtaa.")]
    with pytest.raises(InputError, match=r"'fi'.*--wikidata.*--types.*--language"):
        build_wiki(tmp_path, pages, language="fi")
    (tmp_path / "a.txt").write_text("Vega on Orlan haara.\n")
    with pytest.raises(InputError, match=r"a\.txt.*'fi'.*--types"):
        build(QUICK, tmp_path / "out", dumps=[str(tmp_path / "a.txt")], language="fi")
    assert not (tmp_path / "out/work").exists()

    (tmp_path / "types.tsv").write_text("Vega\t/location\n")
    with_table = build_wiki(tmp_path, pages, language="fi", types=[str(tmp_path / "types.tsv")])
    pages[0] = page("Vega", "{{Infobox river}}\n'''Vega''' on joki.")
    with_infobox = build_wiki(tmp_path, pages, "boxed", "fi")
    assert with_table["counts"]["name_words"] == with_infobox["counts"]["name_words"] == 1


_WORDS = st.lists(st.sampled_from(["abc", "abcd", "äbc", "def"]), min_size=1, max_size=3)


@given(st.lists(_WORDS.map(" ".join), unique=True), st.lists(_WORDS.map(" ".join)))
def test_the_search_finds_the_leftmost_longest_whole_words(terms, clauses):
    text, expected, at = ", ".join(clauses) + "\n", [], 0
    while at < len(text):
        fitting = [one for one in terms if text.startswith((f"{one} ", f"{one},", f"{one}\n"), at)]
        if fitting and not text[at - 1].isalpha():
            longest = max(fitting, key=len)
            expected.append([at, at + len(longest), terms.index(longest)])
            at += len(longest)
        at += 1
    slots = index_slots([spellings(strings(terms), np.arange(len(terms)))])
    assert find_terms(slots, codes_of(text)).T.tolist() == expected
