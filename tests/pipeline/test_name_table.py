"""The job's name table against a count in plain Python."""

import re
from collections import Counter
from itertools import pairwise

import pytest

from entitype.common.names.corpus import name_table
from entitype.common.names.uses import HELD_OUT, Use
from entitype.common.shards import SUBSETS, Corpus
from entitype.pipeline.catalog import names as catalog_names
from entitype.pipeline.settings import CorpusSettings
from tests.common.name_tables import all_cells, cells_named, key_of, placed_words, words_of
from tests.pipeline.wikis import build, dump, page

TYPES = {
    "Ada Berg (singer)": "/person",
    "Viksund, Orla": "/location/city",
    "Old Mill": "/building",
    "The Long Winter": "/written_work",
    "北京": "/location/city",
}
REDIRECTS = {"A. Bérg": "Ada Berg (singer)", "Mill (Viksund)": "Old Mill"}
ARTICLES = {
    "Ada Berg (singer)": "Ada Berg was born in [[Viksund, Orla|Viksund]] in 1905. She sang at the "
    "[[Old Mill]], an old mill. Berg met Ines Kowal-Lund there in the long winter.",
    "Old Mill": "The Old Mill is old. Mill wheels turn in the long\n\nwinter, said "
    "[[A. Bérg|Ada]]. It stands by the [[sea]], in the long Winter Road.",
    **{
        f"Road {number}": f"Road {number} leads from [[Mill (Viksund)|the mill]] to [[北京]], past "
        f"{number} old mills and one old-mill. [[Ada Berg (singer)|Ada Berg]] walked it."
        for number in range(12)
    },
}
SETTINGS = CorpusSettings(
    tokenizer="train", vocabulary_size=200, dump_types=False, validation={"share": 0.3}, workers=1
)


def build_wiki(folder, **changes):
    pages = [page(title, text) for title, text in ARTICLES.items()]
    pages += [page(title, f"#REDIRECT [[{to}]]", redirect=to) for title, to in REDIRECTS.items()]
    (folder / "wiki.xml").write_bytes(dump(pages))
    (folder / "types.tsv").write_text("".join(f"{name}\t{TYPES[name]}\n" for name in TYPES))
    inputs = {"dumps": [f"{folder}/wiki.xml"], "types": [f"{folder}/types.tsv"]}
    build(SETTINGS, folder / "out", **inputs, **changes)
    return Corpus.open(folder / "out")


def count_by_hand(corpus):
    counts = Counter()

    def add(name, use, type_, part_use=None):
        words = words_of(name)
        counts[words, use, type_] += 1
        for word in words if part_use and len(words) > 1 else ():
            counts[(word,), part_use, type_] += 1

    def type_of(title):
        return TYPES.get(REDIRECTS.get(title, title))

    links = re.findall(r"\[\[([^]|]*)\|?(.*?)]]", " ".join(ARTICLES.values()))
    for title in {*TYPES, *REDIRECTS, *ARTICLES, "Sea"}:
        name = title.partition(" (")[0]
        for spelling in {name, name.partition(", ")[0]}:
            add(spelling, Use.TITLE, type_of(title), Use.IN_TITLE)
    for target, text in links:
        add(text or target, Use.ANCHOR, type_of(target))

    plain_runs = []
    for subset, flag in zip(SUBSETS, (0, HELD_OUT), strict=True):
        for row in corpus.rows(subsets=[subset]):
            names = [one for one in row["mentions"] if one["kind"] == "name"] + row["untyped"]
            for name in names:
                text = row["text"][name["start"] : name["end"]]
                add(text, Use.MENTION + flag, name.get("type"), Use.IN_MENTION + flag)
            edges = {0, *(row["word_ends"][end - 1] for end in row["sentence_ends"])}
            edges |= {name[edge] for name in names for edge in ("start", "end")}
            for start, end in pairwise(sorted(edges)):
                if not any(name["start"] == start for name in names):
                    words = placed_words(row["text"])
                    plain_runs.append((flag, [word for at, word in words if start <= at < end]))

    known = {words for words, _, _ in counts}
    for flag, run in plain_runs:
        for start in range(len(run)):
            for end in range(start + 1, len(run) + 1):
                if end == start + 1 or tuple(run[start:end]) in known:
                    counts[tuple(run[start:end]), Use.PLAIN + flag, None] += 1
    return {(key_of(" ".join(words)), *rest): count for (words, *rest), count in counts.items()}


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    return build_wiki(tmp_path_factory.mktemp("wiki"))


def test_the_table_equals_a_count_in_plain_python(corpus):
    table = name_table(corpus)
    assert all_cells(table) == count_by_hand(corpus)
    assert corpus.manifest["counts"]["table_names"] == len(table)
    assert {use for _, use, _ in all_cells(table)} >= {*Use, Use.MENTION + HELD_OUT}


def test_a_plain_phrase_crosses_no_sentence_paragraph_or_name(corpus):
    table = name_table(corpus)

    def plain(name):
        return sum(n for (use, _), n in cells_named(table, name).items() if use % HELD_OUT == 0)

    assert (plain("the long winter"), plain("old mill")) == (1, 13)


def test_splits_and_batches_do_not_change_the_table(corpus, tmp_path, monkeypatch):
    monkeypatch.setattr(catalog_names, "NAMES_AT_ONCE", 2)
    again = build_wiki(tmp_path, split_bytes=1500)
    assert len(again.files("train")) > 2
    assert name_table(again).fingerprint == name_table(corpus).fingerprint


def test_a_wiki_without_a_name_of_several_words_has_a_table(tmp_path):
    (tmp_path / "wiki.xml").write_bytes(dump([page("Rain", "The rain falls.")]))
    build(SETTINGS, tmp_path / "out", dumps=[f"{tmp_path}/wiki.xml"])
    table = name_table(Corpus.open(tmp_path / "out"))
    assert cells_named(table, "rain") == {(Use.PLAIN, None): 1, (Use.TITLE, None): 1}
