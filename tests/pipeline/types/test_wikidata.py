import bz2
import gzip
import json

import pytest

from entitype.pipeline.types.wikidata import ClassGraph, WikidataItem, read_item

HUMAN, CITY, FILM, FOOD, LIST = 5, 515, 11424, 2095, 13406463
SINGER, POET, NOVELIST, SCIENTIST = 177220, 49757, 6625963, 901
A, B, C = 900_000_001, 900_000_002, 900_000_003  # in no map


def claim(number, rank="normal"):
    snak = {"snaktype": "value", "datavalue": {"value": {"id": f"Q{number}"}}}
    return {"rank": rank, "mainsnak": snak}


def line(claims, database="enwiki", id_="Q1"):
    entity = {"id": id_, "claims": claims, "sitelinks": {database: {"title": "Orla"}}}
    return json.dumps(entity).encode() + b",\n"


@pytest.mark.parametrize(
    ("claims", "expected"),
    [
        ([], ()),
        ({"P31": [{"rank": "normal", "mainsnak": {"snaktype": "somevalue"}}]}, ()),
        ({"P31": [claim(FILM, "deprecated"), claim(CITY)]}, ("/location/city",)),
        ({"P31": [claim(FILM), claim(CITY, "preferred")]}, ("/location/city",)),
        ({"P31": [claim(A)]}, ()),
        ({"P31": [claim(HUMAN)], "P106": [claim(SINGER)]}, ("/person/musician",)),
    ],
)
def test_only_the_best_statements_with_a_value_count(claims, expected):
    assert ClassGraph([]).types(read_item(line(claims), "enwiki")) == expected


def test_only_pages_of_the_wiki_and_classes_are_read():
    assert read_item(line({"P31": [claim(CITY)]}, "dewiki"), "enwiki") is None
    assert read_item(line({"P279": [claim(CITY)]}, id_="P7"), "enwiki") is None
    assert read_item(b"[\n", "enwiki") is None
    assert read_item(line({"P279": [claim(CITY)]}, "dewiki"), "enwiki") == WikidataItem(
        1, None, (), (), (CITY,)
    )


@pytest.mark.parametrize("broken", [line({})[:-9], b'["enwiki"]'])
def test_a_broken_line_is_an_error(broken):
    with pytest.raises(ValueError, match=r"unexpected|not a Wikidata entity"):
        read_item(broken, "enwiki")


@pytest.mark.parametrize(
    ("edges", "item", "expected"),
    [
        ([(A, B), (B, A), (B, C), (C, CITY)], WikidataItem(1, "x", (A,)), "/location/city"),
        ([(A, B), (B, A)], WikidataItem(1, "x", (A,)), ""),
        ([(A, CITY), (A, B), (B, FILM)], WikidataItem(1, "x", (A,)), "/location/city"),
        ([(A, LIST), (LIST, FILM)], WikidataItem(1, "x", (A,)), ""),
        ([(A, FOOD)], WikidataItem(1, "x", superclasses=(A,)), "/food"),
        ([], WikidataItem(1, "x", superclasses=(CITY,)), ""),
        ([(A, SINGER)], WikidataItem(1, "x", (HUMAN,), (A,)), "/person/musician"),
        ([(A, SCIENTIST), (SCIENTIST, POET)], WikidataItem(1, "x", (HUMAN,), (A,)), "/person"),
        (
            [],
            WikidataItem(1, "x", (HUMAN,), (SINGER, POET, NOVELIST)),
            "/person/author /person/musician",
        ),
    ],
)
def test_the_nearest_listed_class_gives_the_type(edges, item, expected):
    for ordered in (edges, edges[::-1]):
        assert " ".join(ClassGraph(ordered).types(item)) == expected


def test_the_map_alone_types_most_real_items_that_are_not_people(shared_data):
    items = json.loads(
        gzip.decompress((shared_data / "wikidata/item-classes.json.gz").read_bytes())
    )
    graph = ClassGraph([])
    typed = [
        bool(graph.types(WikidataItem(0, "x", tuple(int(class_[1:]) for class_ in classes))))
        for classes in items.values()
        if "Q5" not in classes
    ]
    print(f"typed {sum(typed)} of {len(typed)} items")
    assert sum(typed) >= 0.85 * len(typed)


@pytest.mark.parametrize(
    ("file", "expected"),
    [
        ("items-100.json.bz2", {"Belgium": "/location/country"}),
        ("items-2014.json.bz2", {"Douglas Adams": "/person/author"}),
    ],
)
def test_both_generations_of_real_dump_lines_are_typed(shared_data, file, expected):
    with bz2.open(shared_data / "wikidata" / file) as lines:
        items = {item.title: item for line in lines if (item := read_item(line, "enwiki"))}
    graph = ClassGraph([])
    assert {title: graph.types(items[title])[0] for title in expected} == expected


@pytest.mark.parametrize(
    ("claims", "sitelink"),
    [
        ({"P31": ["Q5", None], "P106": ["Q36180"]}, "Ada Berg"),
        (
            {
                "P31": [{"value": "Q5", "qualifiers": {}}, {"value": "Q8", "rank": "deprecated"}],
                "P106": [{"value": "Q36180"}],
            },
            {"title": "Ada Berg", "url": "https://example.org"},
        ),
    ],
)
def test_a_simplified_dump_gives_the_same_item(claims, sitelink):
    line = json.dumps({"id": "Q7", "claims": claims, "sitelinks": {"enwiki": sitelink}})
    assert read_item(line.encode(), "enwiki") == WikidataItem(7, "Ada Berg", (5,), (36180,))
