from collections import Counter

import pytest

from tests.pipeline.wikitext.reading import bold, links, parse, prose


@pytest.mark.parametrize(
    ("language", "wikitext", "expected"),
    [
        ("en", "The [[Orla]] is {{convert|12|km|mi}} long.", "The Orla is 12 km long."),
        ("en", "It has {{formatnum:4200}} residents.", "It has 4200 residents."),
        ("en", "A {{convert|5|to|9|sqmi|km2|abbr=on}}.", "A 5 to 9 sq mi."),
        ("en", "A {{cvt|6|ft|2|in|m}}, {{convert|20|C|0}}.", "A 6 ft 2 in, 20 °C."),
        ("en", "A {{convert|3|e6acre|ha}}.", "A 3 million acres."),
        ("en", "Born {{birth date|1900|01|02}}.", "Born January 2, 1900."),
        ("en", "Died {{death date and age|df=y|1980|3|4|1900|1|2}}.", "Died 4 March 1980."),
        ("en", "{{As of|2010|5}} and {{as of|2011|lc=y}}.", "As of May 2010 and as of 2011."),
        ("en", "A {{Nowrap|1=b = c {{small|d}}}}{{snd}}e.", "A b = c d – e."),
        ("en", "Oslo ({{lang-no|Kristiania}}).", "Oslo (Kristiania)."),
        ("en", "''Rain''{{'}}s {{frac|1|2}} {{US$|5}} {{circa|1900}}.", "Rain's 1/2 US$5 c. 1900."),
        ("en", "At {{coord|59|55|N|10|45|E}}.{{coord|1|2|display=title}}", "At 59°55′N 10°45′E."),
        ("en", "She said:{{quote|text=It rains.|author=Ada}}", "She said:\nIt rains."),
        ("en", "{{PAGENAME}} is {{{1|wet}}}.", "Orla is wet."),
        ("es", "El {{fecha|2|1|1900}}, {{siglo|XX||s}}.", "El 2 de enero de 1900, siglo XX."),
        ("ca", "El {{data naixement|1900|4|2}}.", "El 2 d'abril de 1900."),
        ("de", "Stadt ({{enS|town}}) auf {{Höhe|34|DE}}.", "Stadt (englisch town) auf 34 m."),
        ("fr", "Le {{date|2|janvier|1900}}, {{unité|5|km|2}}.", "Le 2 janvier 1900, 5 km²."),
        (
            "fr",
            "Au {{XXe siècle}}, au {{s-|XIX}}, le {{3e}}.",
            "Au XXe siècle, au XIXe siècle, le 3e.",
        ),
        ("zh", "-{zh-hant:雪梨;zh-hans:悉尼}-是-{城市}--{H|zh-cn:a;zh-tw:b}-。", "悉尼是城市。"),
        ("zh", "悉尼（-{{{lang|en|Sydney}}}-）。", "悉尼（Sydney）。"),
        ("fi", "Se on {{convert|5|to|9|km}} {{lang|sv|lång}}.", "Se on 5–9 km lång."),
    ],
)
def test_templates_print_their_words(language, wikitext, expected):
    assert prose(wikitext, language) == expected


def test_bold_and_links_survive_within_templates():
    wikitext = "{{nihongo|'''Kawa Line'''|川線}} serves {{lang|fr|[[Lyon]]}}."
    assert prose(wikitext) == "Kawa Line (川線) serves Lyon."
    assert bold(wikitext) == ["Kawa Line"]
    assert links(wikitext) == [("Lyon", "Lyon")]


@pytest.mark.parametrize(
    ("template", "link"),
    [
        ("{{nowrap|[[Oslo|the = city]]}}", ("the = city", "Oslo")),
        ("{{USS|Iowa|BB-61}}", ("USS Iowa", "USS Iowa (BB-61)")),
        ("{{HMS|Victory||2}}", ("Victory", "HMS Victory")),
        ("{{ship|German battleship|Bismarck||2}}", ("Bismarck", "German battleship Bismarck")),
        ("{{flag|Norway}}", ("Norway", "Norway")),
        ("{{flag|GER}}", ("Germany", "Germany")),
        ("{{NZL}}", ("New Zealand", "New Zealand")),
        ("{{ill|Ada Berg|no|lt=Berg}}", ("Berg", "Ada Berg")),
    ],
)
def test_templates_that_name_something_link_to_it(template, link):
    assert links(f"See {template} now.") == [link]


def test_unknown_templates_are_counted_only_where_prose_lost_them():
    dropped = Counter()
    parse(
        "{{Rivers of Norway}}\n{{Infobox river|a={{hidden}}}}\n"
        "It is {{Odd_unit|3|4}} long{{citation needed}} and {{odd unit|a}} wide.\n"
        "{|\n|{{in table}}\n|}\n==References==\nBy {{someone}}.",
        dropped=dropped,
    )
    assert dropped == {"odd unit": 2}
