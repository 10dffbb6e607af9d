"""Folders that each version of the formats wrote still open whole. These files never change."""

from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

from entitype.common.names.corpus import name_table
from entitype.common.names.uses import HELD_OUT, Use
from entitype.common.shards import Corpus
from entitype.pipeline.catalog import Catalog
from entitype.pipeline.cli import app
from tests.common.name_tables import cells_named
from tests.pipeline.catalog.building import aliases, named, out_links

SAMPLES = Path(__file__).parents[1] / "samples"


@pytest.fixture(params=[1, 2, 3])
def corpus(request):
    corpus = Corpus.open(SAMPLES / f"corpus-v{request.param}")
    assert corpus.manifest["format_version"] == request.param
    return corpus


def test_a_corpus_opens(corpus):
    rows = {row["title"]: row for row in corpus.rows()}
    assert sorted(rows) == ["Ada Berg", "Orla (river)", "Viksund"]
    assert all(corpus.files(split) for split in ("train", "validation"))
    row = rows["Ada Berg"]
    assert row["text"] == "Ada Berg was born in Viksund in 1905. She sang on the Orla."
    found = {row["text"][one["start"] : one["end"]]: one for one in row["mentions"]}
    assert found["Ada Berg"]["primary"]
    assert corpus.labels[found["Viksund"]["label"]] == "/location/city"
    pieces = row["pieces"][found["Viksund"]["piece_start"] : found["Viksund"]["piece_end"]]
    assert tuple(pieces) == corpus.word_pieces().cut("Viksund")
    assert len(row["input_ids"]) == len(row["labels"])


def test_a_corpus_gives_its_name_table(corpus):
    """Version 1 kept no links' texts, and its table is counted from the rows."""
    table, town = name_table(corpus), "/location/city"
    anchors = {(Use.ANCHOR, town): 2} if corpus.manifest["format_version"] > 1 else {}
    mentions = {(Use.MENTION, town): 2, (Use.MENTION + HELD_OUT, town): 1}
    assert cells_named(table, "Viksund") == {(Use.TITLE, town): 1} | mentions | anchors
    assert (Use.TITLE, "/person") in cells_named(table, "Ada Berg")
    assert {use % HELD_OUT for use, _ in cells_named(table, "sang")} == {Use.PLAIN}


def test_a_corpus_lists_its_typed_titles(corpus):
    listed = {tuple(name["pieces"]): name["label"] for name in corpus.names().to_pylist()}
    cut = corpus.word_pieces().cut
    assert listed.keys() == {cut(title) for title in ("Ada Berg", "Orla", "Viksund")}
    assert corpus.labels[listed[cut("Viksund")]] == "/location/city"


def test_a_corpus_gives_open_mentions_even_if_it_has_none(corpus):
    rows = {row["title"]: row for row in corpus.rows(["title", "open_mentions", "text"])}
    assert list(rows["Viksund"]) == ["title", "open_mentions", "text"]
    assert [row["open_mentions"] for row in corpus.rows(["open_mentions"])] == [
        row["open_mentions"] for row in corpus.rows()
    ]
    found = [(one["entity"], one["labels"]) for one in rows["Viksund"]["open_mentions"]]
    if corpus.manifest["format_version"] < 3:
        assert (found, len(corpus.open_labels())) == ([], 0)
    else:
        assert found == [("Viksund", ["town"]), ("Orla (river)", ["river"])]
        assert corpus.open_labels().to_pydict() == {"label": ["river", "town"], "mentions": [3, 3]}


def test_a_corpus_can_be_inspected(corpus):
    for command in ("stats", "show", "export"):
        result = CliRunner().invoke(app, [command, str(corpus.folder)], catch_exceptions=False)
        assert result.exit_code == 0
        assert "/location/city" in result.stdout


@pytest.mark.parametrize(("version", "labels"), [(1, ["", ""]), (2, ["river", "town"])])
def test_a_catalog_opens(version, labels):
    catalog = Catalog.open(SAMPLES / f"catalog-v{version}")
    river, town = catalog.resolve("River Orla"), catalog.resolve("Viksund")
    assert catalog.open_labels(np.array([river.id, town.id])).tolist() == labels
    assert (river.title, river.types) == ("Orla (river)", ("/location/body_of_water",))
    assert aliases(catalog, river.id) == [("River Orla", "redirect", 0), ("Orla", "anchor", 2)]
    assert named(catalog, "Orla") == [(river.id, 2)]
    assert out_links(catalog, river.id) == [town.id]
    assert catalog.all_in_links[town.id] == 2
    assert not catalog._arrays["disambiguation"][town.id]
