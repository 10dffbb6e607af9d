from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from entitype.pipeline.records import Article, Link, Paragraph
from entitype.pipeline.types.families import VALUE_LABELS
from entitype.pipeline.wikitext import PageSkipped
from tests.pipeline.labelling import annotate
from tests.pipeline.mentions.small_wiki import TYPES, parse

WORDS = "Berg Ada the The of de d' L' 's Dr. King May 5 1950 3rd km (NRU) is a city it She he U.S."
SIGNS = '年月第他是该市,.;"()-–%$ \xa0\u3000\u200b\u0301😀İßǅ٣'
BITS = [*TYPES, *WORDS.split(), *SIGNS, "French"]
titles = st.sampled_from([*TYPES, "Quill"])
texts = st.lists(
    st.tuples(st.sampled_from(BITS) | st.text(max_size=3), st.sampled_from([" ", " ", ""])),
    max_size=30,
).map(lambda parts: "".join(bit + gap for bit, gap in parts).replace("\n", " "))


@st.composite
def paragraphs(draw):
    """Links and bold spans may start and end anywhere, inside words and spaces too."""
    text = draw(texts)
    edges = st.lists(st.integers(0, len(text)), max_size=6, unique=True).map(sorted)
    links, bold = (list(pairwise(draw(edges)))[::2] for _ in range(2))
    targets = st.sampled_from([*TYPES, "Quill", "Not in the catalog"])
    return Paragraph(text, "", [Link(*span, draw(targets)) for span in links], bold)


@pytest.mark.parametrize("language", ["en", "es", "ca", "fr", "de", "zh", "ltg"])
@given(title=titles, drawn=st.lists(paragraphs(), max_size=3))
def test_any_text_gives_ordered_spans_in_bounds_that_never_overlap(label, language, title, drawn):
    found = annotate(label.annotator(language), Article(title, drawn))
    for paragraph, mentions in zip(drawn, found, strict=True):
        reached = 0
        for mention in mentions:
            assert reached <= mention.start < mention.end <= len(paragraph.text)
            words = paragraph.text[mention.start : mention.end]
            assert words == words.strip()
            assert mention.type in (None, *VALUE_LABELS, *label.catalog.labels)
            reached = mention.end


def test_an_articles_labels_do_not_depend_on_the_articles_before_it(label):
    article = parse("They saw [[Quill]] and Zorba Quux, then Kowal.")
    annotator = label.annotator("en")
    before = annotate(annotator, article)
    annotate(annotator, parse("The film [[Quill]] has the actor Zorba Quux and Mary Kowal."))
    assert annotate(annotator, article) == before


@pytest.mark.parametrize("language", ["en", "zh"])
@given(st.lists(st.builds(Article, titles, st.lists(paragraphs(), max_size=2)), max_size=4))
def test_articles_get_the_same_labels_together_as_alone(label, language, articles):
    annotator = label.annotator(language)
    alone = [found for article in articles for found in annotate(annotator, article)]
    assert annotate(annotator, *articles) == alone


def test_prose_of_the_largest_size_is_labelled_to_its_end(label):
    sentence = "After a long and rather dull winter by the sea, Berg went back to Oslo in 1950. "
    copies = 2**21 // len(sentence)
    paragraph = Paragraph(f"Ada Berg sang. {sentence * copies}", links=[Link(0, 8, "Ada Berg")])
    (found,) = annotate(label.annotator("en"), Article("Notes", [paragraph]))
    assert len(found) == 1 + 3 * copies


def test_a_page_of_nothing_but_mentions_is_skipped_with_a_reason(label):
    with pytest.raises(PageSkipped, match="too many mentions"):
        annotate(label.annotator("en"), Article("Notes", [Paragraph("1 " * 2**20)]))
