import re

import pytest

from entitype.pipeline.languages.rules import languages, load_table
from tests.pipeline.wikitext.reading import SAMPLE, articles_of

LEFTOVER = re.compile(
    r"\{\{|\}\}|\[\[|\]\]|\{\||\|\}|\|\||''|</?[a-z]+[ />]|&#?\w+;|==|__[A-Z]+__|\\[a-z]{2,}"
    r"|\bthumb\||\d+px\b|\b(?:File|Image|Category):|\[https?:|\( *[,;]? *\)|\( *[,;]"
)


def leftovers(articles):
    paragraphs = [paragraph.text for article in articles for paragraph in article.paragraphs]
    return [text for text in paragraphs if LEFTOVER.search(text)], paragraphs


def test_hardly_any_paragraph_of_the_sample_holds_markup(shared_data):
    marked, paragraphs = leftovers(articles_of(shared_data / SAMPLE))
    words = sum(len(text.split()) for text in paragraphs)
    print(f"{len(marked)} of {len(paragraphs)} paragraphs hold markup; {words} words")
    assert words > 1_800_000
    assert len(marked) < len(paragraphs) / 4000  # a row has about four paragraphs


@pytest.mark.parametrize(
    ("file", "language", "phrase", "target"),
    [
        ("es", "es", "la capital de Alemania", "Alemania"),
        ("ca", "ca", "és la capital i la ciutat més gran d'Alemanya", "Alemanya"),
        ("zh", "zh", "也是德国最大的城市", "施普雷河"),
        ("fr", "fr", "né le 11 novembre 1866 à Moulins", "Châteaumeillant"),
        ("de", None, "Alan Smithee steht als Pseudonym", "Pseudonym"),
        ("ltg", None, "mīsts vokoru Latgolā", "Latgola"),
        ("ltg", "without-a-file", "mīsts vokoru Latgolā", "Latgola"),
    ],
)
def test_other_languages_give_clean_prose(shared_data, file, language, phrase, target):
    articles = articles_of(shared_data / f"wikipedia/languages/{file}.xml.bz2", language)
    marked, paragraphs = leftovers(articles)
    assert len(marked) <= len(paragraphs) / 1000
    assert any(phrase in text for text in paragraphs)
    assert target in {link.target for a in articles for p in a.paragraphs for link in p.links}


@pytest.mark.parametrize("language", languages())
def test_a_language_file_has_only_keys_and_names_that_can_take_effect(language):
    table = load_table(language)
    assert set(table) <= {*load_table("without-a-file"), "months", "types", "mentions", "labels"}
    assert set(table["templates"]) == set(load_table("without-a-file")["templates"])
    names = [*table["print"], *(name for names in table["templates"].values() for name in names)]
    assert [name for name in names if name != name.lower().strip()] == []
