"""The labels that an article's own words give its subject."""

from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from entitype.pipeline.open_labels.articles import article_labels
from entitype.pipeline.open_labels.parsers import phrase_parser
from entitype.pipeline.open_labels.wikidata import ClassLabels
from entitype.pipeline.records import Page
from entitype.pipeline.types.articles import article_types
from entitype.pipeline.types.wikidata import WikidataItem
from tests.pipeline.mentions.small_wiki import wiki

WORDS = ["of", "and", ",", "de", "und", "rivers", "Fluss", "tipo", "type", "s", "-", "(", "是", ""]
LANGUAGES = ["en", "de", "es", "ca", "fr", "zh"]


def labels(text, *categories, title="Vega", language="en"):
    filed = "".join(f"\n[[Category:{category}]]" for category in categories)
    article = wiki(language).parse(Page(title, 0, None, text + filed), Counter())
    return article_labels(article, article_types(article, language), language)


@pytest.mark.parametrize(
    ("category", "expected"),
    [
        ("Danish silent films", ["film", "silent film"]),
        ("Political parties in Peru", ["party", "political party"]),
        ("Programming languages created in 1991", ["language", "programming language"]),
        ("Chemical compounds", ["compound", "chemical compound"]),
        ("Towns and villages in Vega County", ["town"]),
        ("Rhythm and blues bands", ["band", "blues band"]),
        ("Churches in Oslo", ["church"]),
        ("Peruvian companies", ["company"]),
        ("1950 births", []),
        ("Living people", []),
        ("Articles with dead links", []),
        ("Norwegian river stubs", []),
        ("Physics", []),
        ("Texas", []),
        ("History of Norway", []),
        ("Vega College alumni", []),
        ("People from Oslo", []),
    ],
)
def test_a_category_says_what_its_pages_are_only_by_a_plural_head(category, expected):
    assert labels("Vega came first.", category) == expected


def test_a_first_word_is_a_modifier_only_if_the_article_has_it_in_lower_case():
    assert labels("Vega runs by sorting.", "Sorting algorithms") == [
        "algorithm",
        "sorting algorithm",
    ]
    assert labels("Vega runs on Windows.", "Windows algorithms") == ["algorithm"]


@pytest.mark.parametrize(
    ("definition", "expected"),
    [
        (
            "a Danish actor, singer and film director",
            ["actor", "singer", "director", "film director"],
        ),
        ("a large, flightless bird native to Peru", ["bird", "flightless bird"]),
        ("a 1932 film starring Ada Berg", ["film"]),
        ("a company providing legal services", ["company"]),
        ("a species of moth in the family Vegidae", ["moth", "species"]),
        ("a type of sorting algorithm", ["algorithm", "sorting algorithm"]),
        ("a unit of measurement used in Peru", ["unit of measurement"]),
        ("the name of two ships", []),
    ],
)
def test_the_first_sentence_gives_the_heads_of_its_definition(definition, expected):
    assert labels(f"'''Vega''' (also Wega) is {definition}. It is a river.") == expected


def test_only_the_first_sentence_defines():
    assert labels("Vega opened in 1905. Its owner is a bank.") == []


def test_sources_vote_and_a_category_at_odds_with_the_rest_is_dropped():
    text = "{{Short description|Norwegian rock band}}{{Infobox musical artist}}Vega is a trio."
    found = labels(text, "Norwegian rock bands", "Sleep disorders", "Orla Records singers")
    assert found[:3] == ["band", "rock band", "trio"]
    assert not {"disorder", "singer"} & set(found)


def test_an_infobox_and_a_qualifier_name_the_subject():
    assert labels("{{Infobox drug}}\nVega helps.") == ["drug"]
    assert labels("Vega opened.", title="Vega (1932 film)") == ["film"]


def test_lists_and_disambiguation_pages_get_none():
    assert labels("This is a river.", "Rivers of Peru", title="List of rivers") == []
    assert labels("{{disambiguation}}Vega is a river.") == []


@pytest.mark.parametrize(
    ("language", "text", "category", "expected"),
    [
        ("de", "Vega ist ein dänischer Filmregisseur.", "Mann", ["Regisseur", "Filmregisseur"]),
        ("de", "Vega ist eine politische Partei in Peru.", "Peru", ["Partei", "politische Partei"]),
        ("de", "Vega fließt.", "Fluss in Peru", ["Fluss"]),
        ("de", "Vega fließt.", "Geschichte (Peru)", []),
        ("es", "Vega es un director de cine chileno.", "Chile", ["director", "director de cine"]),
        ("es", "Vega ganó.", "Partidos políticos de Chile", ["partido", "partido político"]),
        ("es", "Vega ganó.", "Historia de Chile", []),
        ("ca", "Vega és una ciutat del Perú.", "Perú", ["ciutat"]),
        ("ca", "Vega va guanyar.", "Partits polítics del Perú", ["partit", "partit polític"]),
        ("fr", "Vega est un ancien acteur et chanteur belge.", "Belgique", ["acteur", "chanteur"]),
        ("fr", "Vega a gagné.", "Parti politique en Belgique", ["parti", "parti politique"]),
        ("zh", "维加是秘鲁的一座城市。", "秘鲁历史", ["城市"]),
        ("ru", "Вега — река.", "Реки Перу", []),
    ],
)
def test_each_language_is_read_by_its_own_rules(language, text, category, expected):
    assert labels(text, category, language=language) == expected


@pytest.mark.parametrize("language", LANGUAGES)
@given(st.lists(st.sampled_from(WORDS)))
def test_any_words_give_tidy_labels_or_none(language, words):
    phrases, text = phrase_parser(language), " ".join(words)
    for label in filter(None, [phrases.of_category(text), *phrases.of_description(text)]):
        assert all(one and one == " ".join(one.split()) for one in label.joined.split("\t"))


def test_wikidata_classes_are_read_as_phrases_and_maintenance_is_none():
    names = {1: "city in Peru", 2: "Wikimedia list article", 3: "film actor", 5: "human"}
    english = ClassLabels(names.items(), "en")
    assert english.of_item(WikidataItem(9, "Vega", classes=(1, 2))) == ["city"]
    assert english.of_item(WikidataItem(9, "Ada", (5,), occupations=(3,))) == [
        "actor",
        "film actor",
    ]
    assert ClassLabels([(1, "Река")], "ru").of_item(WikidataItem(9, "Вега", (1,))) == ["река"]
