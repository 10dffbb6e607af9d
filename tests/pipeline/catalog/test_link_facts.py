from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from entitype.pipeline.catalog.facts import Role
from entitype.pipeline.catalog.format import key_of
from entitype.pipeline.catalog.link_facts import LinkFacts
from entitype.pipeline.records import Article, Link, Paragraph

BARE = {"Oslo": "Oslo", "Oslo (ship)": "Oslo", "Å (a) (b)": "Å (a)", "(film)": "(film)"}
TEXT = "Oslo and Å"
titles = st.sampled_from(list(BARE))
links = st.lists(st.builds(Link, st.sampled_from([0, 2]), st.sampled_from([4, 10]), titles))
paragraphs = st.lists(st.builds(Paragraph, st.just(TEXT), links=links), max_size=2)


@given(st.lists(st.builds(Article, titles, paragraphs, disambiguation=st.booleans()), max_size=3))
def test_the_columns_say_what_plain_loops_find(articles):
    facts, expected, anchors = LinkFacts(), [], Counter()
    for article in articles:
        facts.add(article)
        found = [link for paragraph in article.paragraphs for link in paragraph.links]
        anchors.update((target, TEXT[start:end]) for start, end, target in found)
        targets = [key_of(link.target) for link in found]
        expected.append((Role.ARTICLE, key_of(article.title), "", 0, 0, targets))
        if article.disambiguation:
            expected.append((Role.DISAMBIGUATION, key_of(article.title), "", 0, 0, None))
    for title in {article.title for article in articles} | {target for target, _ in anchors}:
        expected.append((Role.TITLE, key_of(title), title, key_of(BARE[title]), 0, None))
    for (target, text), count in anchors.items():
        expected.append((Role.ANCHOR, key_of(target), text, key_of(text), count, None))
    assert sorted(tuple(row.values()) for row in facts.take().to_pylist()) == sorted(expected)
    assert len(facts.take()) == 0
