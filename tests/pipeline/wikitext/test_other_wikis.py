"""What wikis other than English Wikipedia add: extensions, local names and namespaces."""

import pickle
from collections import Counter

import pytest

from entitype.common.errors import InputError
from entitype.pipeline.languages.mediawiki import read_messages
from entitype.pipeline.records import Page, Site
from entitype.pipeline.wikitext import Wiki
from tests.pipeline.wikitext.reading import links, parse, prose, wiki


def read(wiki, wikitext):
    (paragraph,) = wiki.parse(Page("Orla", 0, None, wikitext), Counter()).paragraphs
    return paragraph.text, [link.target for link in paragraph.links]


@pytest.mark.parametrize(
    ("wikitext", "expected"),
    [
        ("Tem {{fmtn|420}} casas e {{Tal| 1.200,5 |km}}.", "Tem 420 casas e 1.200,5 km."),
        ("{{fmtn|420}} casas arderam ({{fmtn|12}}%).", "420 casas arderam (12%)."),
        ("Ada{{Nota|1}} cantou.{{Nota|2}} Saiu. {{Nota|3}} Voltou.", "Ada cantou. Saiu. Voltou."),
        ("Ada cantou {{rp|12}} em {{Data|3|5|1990}} Oslo.", "Ada cantou em Oslo."),
    ],
)
def test_an_unknown_template_keeps_a_number_that_is_a_word_of_the_sentence(wikitext, expected):
    assert read(wiki("pt"), wikitext)[0] == expected


@pytest.mark.parametrize(
    ("wikitext", "expected"),
    [
        ('Ada sang.<vimeo size="9">{{7316</vimeo> She left.', "Ada sang. She left."),
        ("Ada sang.\n<quiz>\nWas it in [[Oslo]]?\n</quiz> She left.", "Ada sang.\nShe left."),
        ("Ada <Player id=3>x9Tq2</player> sang.<site-notice />", "Ada sang."),
        ("Ada sang.\n<survey>\nWho sang best?\n<b>Ada</b>\n</survey>", "Ada sang."),
        ("<fold>\nAda sang in [[Oslo]].<clip>a.mp4</clip>\n</fold>", "Ada sang in Oslo."),
        ("Ada sang <glow>her old song</glow>.", "Ada sang her old song."),
        ("Type <name> or List<T> here.", "Type <name> or List<T> here."),
    ],
)
def test_an_extensions_tags_go_with_what_is_no_prose(wikitext, expected):
    assert prose(wikitext) == expected


def test_a_page_marked_for_translation_reads_as_any_other():
    wikitext = (
        "<translate>\n<!--T:7--> Ada has <tvar name=n>3</tvar> or <tvar|m>4</> cats.</translate>\n"
        "== <translate><!--T:8-->\nLife</translate> ==\n"
        "<translate nowrap>She saw [[Special:MyLanguage/oslo#Port|the port]].</translate>"
    )
    paragraphs = [(one.section, one.text) for one in parse(wikitext).paragraphs]
    assert paragraphs == [("", "Ada has 3 or 4 cats."), ("Life", "She saw the port.")]
    assert links(wikitext) == [("the port", "Oslo")]


@pytest.mark.parametrize(
    ("database", "wikitext", "expected"),
    [
        ("ships", "Built in [[port::bergen]].", ("Built in bergen.", ["Bergen"])),
        ("ships", "A [[Flag::Owner::Norway|Norse]] ship.", ("A Norse ship.", ["Norway"])),
        ("ships", "It is [[Length::40 m]] long[[Rig::Brig| ]].", ("It is 40 m long.", [])),
        ("ships", "It sank.[[Has image::File:Wreck.png|thumb]]", ("It sank.", [])),
        ("enwiki", "Use [[Qt::Core]].", ("Use Qt::Core.", ["Qt::Core"])),
        (None, "Built in [[Has port::Bergen]].", ("Built in Bergen.", ["Bergen"])),
    ],
)
def test_a_semantic_link_shows_its_value(database, wikitext, expected):
    assert read(Wiki(Site(database, "en")), wikitext) == expected


@pytest.mark.parametrize(
    ("language", "switch"),
    [("en", "__NoEditSection__"), ("de", "__kein_inhaltsverzeichnis__"), ("ja", "＿＿目次＿＿")],
)
def test_a_switch_is_cut_in_any_case_and_a_name_from_code_is_not(language, switch):
    assert prose(f"{switch} Call __init__ or __index__.", language) == "Call __init__ or __index__."


@pytest.mark.parametrize(
    ("language", "wikitext", "link"),
    [
        ("ja", "{{仮リンク|ベルグ港|no|Berg havn|label=港}}にある。", ("港", "ベルグ港")),
        ("ru", "В {{нп5|Берг|Берге|no|Berg}}.", ("Берге", "Берг")),
        ("uk", "У {{нп|треба=Берг|текст=Бергу|є=Berg}}.", ("Бергу", "Берг")),
        ("ko", "{{임시링크|베르그|en|Berg}}에 있다.", ("베르그", "베르그")),
        ("de", "In {{Vorlage:ill|Berg|no}}.", ("Berg", "Berg")),
    ],
)
def test_a_local_template_for_an_article_abroad_is_a_link(language, wikitext, link):
    assert links(wikitext, language) == [link]


def test_other_unknown_templates_with_a_languages_code_print_nothing():
    assert prose("Ada {{span|5|km|Mi}} {{check|old|no|yes}} sang.") == "Ada sang."


def test_the_first_century_has_its_own_ending_in_french():
    assert prose("Du {{-s|I}} aux {{s2|i|er|II|e}}, au {{s|XI}}.", "fr") == (
        "Du Ier siècle av. J.-C. aux Ier et IIe siècles, au XIe siècle."
    )


@pytest.mark.parametrize("block", ["{{blockquote|It rains.}}", "It rains.<h2>Life</h2>"])
def test_a_space_after_a_block_does_not_indent_the_rest(block):
    assert prose(f"{block} She left.") == "It rains.\nShe left."


def test_a_section_named_like_back_matter_keeps_its_running_text():
    article = parse(
        "== Sources ==\nAmber is washed up on the shores of the [[Baltic Sea]].\n\n"
        "Berg, A. (1950). ''Amber and where it is found''. Oslo.\n\n"
        "The harbour board's yearly report on trade, 1950.\n"
        "* A history of amber in three volumes, with maps.\n"
        "=== Mines ===\nSome of it is also dug from open pits.\n"
        "== References ==\n=== Sources ===\nAll of this is taken from a single old book."
    )
    assert [(one.section, one.text[:12]) for one in article.paragraphs] == [
        ("Sources", "Amber is was"),
        ("Mines", "Some of it i"),
    ]


@pytest.mark.parametrize(
    ("language", "category", "file"),
    [
        ("ru", "К", "Изображение"),
        ("uk", "Категория", "Зображення"),
        ("sr", "Kategorija", "Slika"),
        ("pt-BR", "categoria", "Arquivo"),
        ("bar", "Kategorie", "Bild"),
    ],
)
def test_a_namespaces_aliases_never_leak_into_prose(language, category, file):
    article = parse(f"Oslo [[{category}:Ports]] [[{file}:Pier|thumb|A pier]] 1900.", language)
    assert ([one.text for one in article.paragraphs], article.categories) == (
        ["Oslo 1900."],
        ["Ports"],
    )


def test_an_abbreviation_of_category_counts_where_it_stands_in_no_sentence():
    article = parse("Ada read [[CAT:Tales]] twice.\n[[CAT:Singers|Berg]] [[Cat:Poets]]\n[[ca:Ada]]")
    assert [one.text for one in article.paragraphs] == ["Ada read CAT:Tales twice."]
    assert article.categories == ["Singers", "Poets"]


def test_a_redirect_is_known_in_a_language_without_a_file():
    assert wiki("pl").redirect(Page("Ada", 0, None, "#PATRZ [[Oslo]]")) == "Oslo"


def test_names_are_read_from_a_file_of_messages():
    php = """<?php
$fallback = 'aa, bb';
$namespaceNames = [
\tNS_PROJECT_TALK => '$1_talk',
\tNS_FILE => 'Pic\\'ture', // not 'this'
];
$namespaceAliases = [
\t# 'Old' => NS_FILE,
\t"Photo" => NS_FILE,
];
$magicWords = [
\t'redirect' => [ '0', '#GO', '#REDIRECT' ],
\t'index' => [ '1', '__INDEX__', '__ÍNDEX__' ],
\t'toc' => [ '0', '__LIST__' ],
];"""
    assert read_messages(php) == {
        "fallback": ["aa", "bb"],
        "6": ["Pic'ture", "Photo"],
        "redirect": ["go", "redirect"],
        "switches": ["ÍNDEX", "LIST"],
    }


LORE = Site("saga", "en", True, {0: "", 2: "User", 3000: "Lore"})


@pytest.mark.parametrize("chosen", [[0, 3000], ["0", "lore"]])
def test_links_lead_to_the_namespaces_that_hold_articles(chosen):
    wikitext = "See [[lore: orla|a]], [[User:Ada|b]] and [[Oslo|c]]."
    lore = pickle.loads(pickle.dumps(Wiki(LORE, None, chosen)))
    assert read(lore, wikitext)[1] == ["Lore:Orla", "Oslo"]
    assert read(Wiki(LORE), wikitext)[1] == ["Oslo"]


@pytest.mark.parametrize("chosen", ["Tales", 7])
def test_a_namespace_that_the_wiki_lacks_is_refused_with_those_it_has(chosen):
    with pytest.raises(InputError, match=r"no namespace.*--namespace.*3000 \(Lore\)"):
        Wiki(LORE, None, [chosen])
