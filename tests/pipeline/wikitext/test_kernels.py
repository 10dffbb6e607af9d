"""Each kernel against its plain twin, on seeded text that is dense with the signs it looks for."""

import random

import pytest

from entitype.pipeline.columns.characters import codes_of
from entitype.pipeline.languages.rules import load_table
from entitype.pipeline.records import Site
from entitype.pipeline.wikitext.blocks import split_blocks
from entitype.pipeline.wikitext.codes import decode_all
from entitype.pipeline.wikitext.links import LinkMarker
from entitype.pipeline.wikitext.marks import BOLD, END, FORMULA, GAP, HOLE, LINK
from entitype.pipeline.wikitext.spans import to_paragraphs
from entitype.pipeline.wikitext.templates import outermost
from entitype.pipeline.wikitext.tidy import tidy
from entitype.pipeline.wikitext.titles import Titles
from tests.pipeline.wikitext import textbook


def pages(pieces, longest):
    """Each page is a few texts, and uses only some of the pieces, so that these meet often."""
    rng = random.Random(0)
    for _ in range(1500):
        some = rng.sample(pieces, rng.randint(2, len(pieces)))
        yield [
            "".join(rng.choices(some, k=rng.randint(0, longest))) for _ in range(rng.randrange(4))
        ]


def test_braces_are_matched_as_in_the_textbook():
    for text in map("".join, pages(["{{", "}}", "{", "}", "a"], longest=12)):
        assert outermost(text) == textbook.outermost(text)


def test_lines_become_the_blocks_of_the_textbook():
    pieces = [*"\n\n\n \t\xa0=*:;#|!-{.北", "==", "----", "{|", "|}", "word " * 5, "ISBN"]
    for texts in pages([*pieces, GAP, HOLE, FORMULA, "\x0612\x07"], longest=20):
        text = "\n".join(texts)
        assert list(
            zip(*split_blocks(text, frozenset(), frozenset()), strict=True)
        ) == textbook.blocks(text)


def test_paragraphs_are_tidied_and_lose_their_marks_as_in_the_textbook():
    pieces = [
        *' \t\xa0\xad\u200b,;:.()[]（），。“”«»《》「」"/–-a北😀',
        "  ",
        " a ",
        GAP,
        BOLD,
        LINK,
    ]
    for texts in pages(pieces, longest=14):
        texts = [text + LINK * (text.count(LINK) % 2) for text in texts]
        targets = [[f"T{n}" for n in range(text.count(LINK) // 2)] for text in texts]
        tidied = tidy(codes_of(END.join([*texts, ""])))
        found = to_paragraphs(tidied, [one for some in targets for one in some], [""] * len(texts))
        expected = map(textbook.paragraph, map(textbook.tidy, texts), targets)
        assert list(found) == list(expected), texts


@pytest.mark.parametrize("language", ["en", "zh", "ru"])
def test_each_paragraph_is_marked_by_itself_with_two_marks_for_each_target(language):
    pieces = [
        *("[[a]]", "[[b c|d]]", "[[Help: a]]", "[[#a|b]]", "[[e|", "[[", "]]", "[[f", "g]]"),
        *("&nbsp;", "&amp;", "&apos;", "&#91;", "&#124;", "&#58;", "&#0;", "&#1;", "&eacute;"),
        *("https://", "mailto:", *"[]{}|:/>& sя北", GAP, BOLD),
    ]
    table = load_table(language)
    titles = Titles(Site(), language, table)
    links = LinkMarker(titles, table["link_trail"])
    for texts in pages(pieces, longest=8):
        marked, targets = links.mark(texts)
        alone = [links.mark([text]) for text in texts]
        assert decode_all(marked) == [decode_all(codes)[0] for codes, _ in alone], texts
        assert targets == [target for _, some in alone for target in some], texts
        assert "".join(decode_all(marked)).count(LINK) == 2 * len(targets), texts
