import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from entitype.pipeline.wikitext import PageSkipped
from tests.pipeline.wikitext.reading import links, parse, prose

MARKUP = [
    *("[[", "]]", "[", "]", "[[Oslo]]", "[[Oslo|", "[[File:A.png|", "[https://example.org ", "|"),
    *(
        "{{",
        "}}",
        "{{x}}",
        "{{lang|fr|",
        "{{USS|",
        "{{IPA|a}}",
        "{{convert|1|",
        "{{!}}",
        "-{",
        "}-",
    ),
    *("''", "'''", "<ref>", "</ref>", "<b>", "<br>", "<nowiki>", "</nowiki>", "<math>x</math>"),
    *("<!--", "-->", "\n", "\n\n", "\n{|", "\n|}", "\n*", "==", "(", ")", ",", ";", ".", ":"),
    *(
        " ",
        "\xa0",
        "\u200b",
        "&amp;",
        "&#1;",
        "&#10;",
        "&#xD800;",
        "\x01",
        "\x06",
        "Ada",
        "s",
        "北",
    ),
]
pieces = st.one_of(st.sampled_from(MARKUP), st.sampled_from(MARKUP), st.text(max_size=3))
words = st.from_regex(r"[A-Z][a-zé]{1,6}( [A-Z][a-z]{1,6})?", fullmatch=True)


@settings(max_examples=400)
@given(st.lists(pieces, min_size=5, max_size=40).map("".join), st.sampled_from(["en", "zh", "ca"]))
def test_any_text_gives_spans_in_bounds_that_never_overlap(wikitext, language):
    for paragraph in parse(wikitext, language).paragraphs:
        text = paragraph.text
        assert text == " ".join(text.split()) != ""
        assert not re.search("[\x00-\x07\ud800-\udfff]", text)
        for spans in (paragraph.links, paragraph.bold):
            previous_end = 0
            for start, end, *_ in spans:
                assert previous_end <= start < end <= len(text)
                assert text[start:end] == text[start:end].strip()
                previous_end = end


NOISE = [
    "",
    "<ref>[[No]]</ref>",
    " ({{IPA|a}})",
    "{{x|[[No]]}}",
    " [[File:A.png|[[No]]]]",
    "&nbsp;,",
]
WRAPPERS = ["%s", "'''%s'''", "''%s''", "{{nowrap|%s}}", "<span>%s</span>"]


@given(st.lists(st.tuples(words, words, st.sampled_from(WRAPPERS), st.sampled_from(NOISE))))
def test_links_keep_their_words_and_targets_whatever_is_cut_around_them(parts):
    wikitext = " and ".join(
        wrapper % f"[[{target}|{label}]]" + noise for target, label, wrapper, noise in parts
    )
    assert links(f"See {wikitext}.") == [(label, target) for target, label, _, _ in parts]


@pytest.mark.parametrize(
    ("opening", "closing"),
    [
        *[("<li><span>[[Oslo]]\n", ""), ("{{", ""), ("{{a|", "}}"), ("{{nowrap|", "}}")],
        *[("[[a|", ""), ("[[a|", "]]"), ("[ [[a]] [[a|]", ""), ("[https://example.org ", "")],
        *[
            ("[[File:a|", "]]"),
            ("<div>", "</div>"),
            ("<ref>", ""),
            ("\n{|", "\n|}"),
            ("'''''a", ""),
        ],
        *[("<odd>", "</odd>"), ("[[a b::", "]]"), ("\n==Source==\n", "")],
        *[("(", ")"), ("{{sclass|a|", "}}"), ("{{USS|", "|b}}")],
    ],
)
def test_deep_nesting_neither_stalls_nor_costs_the_prose_before_it(opening, closing):
    assert prose(f"Ada sang.\n\n{opening * 5000}x{closing * 5000}").startswith("Ada sang.")


@pytest.mark.parametrize(
    ("wikitext", "reason"),
    [
        ("[[a]] " * 340_000, "too much markup"),
        ("{{a|" * 500_000, "too many templates"),
        ("a" * 4_000_000, "too long"),
    ],
    ids=["links", "templates", "letters"],
)
def test_a_page_beyond_the_limits_is_skipped_with_a_reason(wikitext, reason):
    with pytest.raises(PageSkipped) as skipped:
        parse(wikitext)
    assert skipped.value.reason == reason


def test_a_table_of_two_megabytes_is_within_the_limits():
    assert prose("Ada sang.\n{|" + "\n|-\n|[[Oslo]]||1900" * 110_000 + "\n|}") == "Ada sang."
