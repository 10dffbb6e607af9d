import pytest

from entitype.pipeline.records import Article, Paragraph
from entitype.pipeline.types.articles import article_types
from entitype.pipeline.types.type_tables import read_table
from tests.pipeline.wikitext.reading import SAMPLE, articles_of, parse


def types(*, title="Orla", box=None, categories=(), description="", text="", language="en"):
    infoboxes = [f"infobox {box}"] if box else []
    article = Article(title, [Paragraph(text)], infoboxes, list(categories), description)
    return " ".join(article_types(article, language))


@pytest.mark.parametrize(
    ("evidence", "expected"),
    [
        ({"box": "river"}, "/location/body_of_water"),
        ({"box": "norwegian lighthouse"}, "/building"),
        ({"box": "settlement"}, "/location/city"),
        ({"box": "settlement", "description": "Province of Peru"}, "/location/province"),
        ({"box": "musical artist", "categories": ["Irish rock bands"]}, "/organization"),
        ({"box": "musical artist", "categories": ["Living people"]}, "/person/musician"),
        ({"box": "organization", "categories": ["Banks of Peru"]}, "/organization/company"),
        (
            {"box": "person", "description": "Danish actress and politician (born 1950)"},
            "/person/actor /person/politician",
        ),
        ({"categories": ["1900 births", "People from Oslo"]}, "/person"),
        ({"categories": ["1900 births", "Irish painters", "Rivers of Peru"]}, "/person/artist"),
        ({"box": "racehorse", "categories": ["1990 racehorse births"]}, "/livingthing/animal"),
        ({"description": "1999 film by Ada Berg"}, "/art/film"),
        ({"categories": ["Cities in Peru", "Peru"]}, "/location/city"),
        ({"title": "Bread", "text": "Most bread is.", "categories": ["Breads"]}, "/food"),
    ],
)
def test_infoboxes_descriptions_and_categories_give_a_type(evidence, expected):
    assert types(**evidence) == expected


@pytest.mark.parametrize(
    "evidence",
    [
        {},
        {"categories": ["Mississippi River"]},
        {"categories": ["Rivers of Peru", "1999 films"]},
        {"title": "Suspension bridge", "categories": ["Bridges"]},
        {"title": "Viaduct", "text": "A viaduct is long.", "categories": ["Bridges"]},
        {"title": "Guitarist", "categories": ["Guitarists"]},
        {"title": "List of rivers of Peru", "box": "river"},
        {"title": "Rock music in Peru", "categories": ["Peruvian musical groups"]},
    ],
)
def test_topics_lists_and_common_nouns_get_no_type(evidence):
    assert types(**evidence) == ""


@pytest.mark.parametrize(
    ("language", "wikitext", "expected"),
    [
        ("en", "{{Infobox film}}{{disambiguation}}", ""),
        ("es", "{{Ficha de película}}", "/art/film"),
        ("es", "[[Categoría:Nacidos en 1900]][[Categoría:Pintores de Perú]]", "/person/artist"),
        ("ca", "{{Infotaula d'edifici}}", "/building"),
        ("de", "{{Infobox Gemeinde in Deutschland}}", "/location/city"),
        ("de", "[[Kategorie:Frau]][[Kategorie:Filmregisseur]]", "/person/director"),
        ("fr", "{{Infobox Commune de France}}", "/location/city"),
        ("zh", "[[分类:1900年出生]][[分类:中国电影演员]]", "/person/actor"),
        ("fi", "{{Infobox film}}", "/art/film"),
    ],
)
def test_each_language_has_its_own_evidence(language, wikitext, expected):
    assert " ".join(article_types(parse(wikitext, language), language)) == expected


def test_the_dump_alone_types_the_sample_as_the_public_table_does(shared_data):
    table = dict(read_table(shared_data / "types/enwiki-titles.tsv.gz"))
    articles = articles_of(shared_data / SAMPLE)
    ours = {article.title: article_types(article, "en") for article in articles}
    boxed = [bool(ours[article.title]) for article in articles if article.infoboxes]
    agreed = [
        found[0].split("/")[1] == table[title][0].split("/")[1]
        for title, found in ours.items()
        if found and title in table
    ]
    print(
        f"typed {sum(boxed)} of {len(boxed)} with an infobox; {sum(agreed)} of {len(agreed)} agree"
    )
    assert sum(boxed) >= 0.90 * len(boxed) > 400
    assert sum(agreed) >= 0.95 * len(agreed) > 150
