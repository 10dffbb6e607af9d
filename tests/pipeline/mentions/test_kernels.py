"""The finders' kernels, each against a pattern or plain Python."""

import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from entitype.pipeline.columns.characters import codes_of
from entitype.pipeline.columns.hashing import HashTable, grouped, span_hashes
from entitype.pipeline.columns.strings import flattened
from entitype.pipeline.mentions.batch import AnnotationBatch
from entitype.pipeline.mentions.capitals import run_pattern
from entitype.pipeline.mentions.finders.neighbours import _reach
from entitype.pipeline.mentions.letters import FoldedWords
from entitype.pipeline.mentions.names import _search
from entitype.pipeline.mentions.sources import MentionSource
from entitype.pipeline.mentions.word_lists import WordLists
from entitype.pipeline.records import Article, Paragraph
from tests.pipeline.labelling import as_columns
from tests.pipeline.mentions.small_wiki import wiki


@pytest.mark.parametrize(
    ("text", "runs"),
    [
        ("the Bank of St. John's College fell", ["Bank of St. John's College"]),
        ("on Apollo 11 with Jean-Paul O'Neil", ["Apollo 11", "Jean-Paul O'Neil"]),
        ("the U.S. Army left Oslo 5 km behind", ["U.S. Army", "Oslo"]),
        ("saw Ada May 5, and John F. Berg. The end", ["Ada", "May", "John F. Berg", "The"]),
        ("an iPod and Jose\u0301e Berg", ["Jose\u0301e Berg"]),
    ],
)
def test_runs_of_capitals_are_whole_names(text, runs):
    assert run_pattern(WordLists(**wiki("en").table["mentions"])).findall(text) == runs


@given(st.lists(st.tuples(st.integers(2, 20), st.integers(1, 5))))
def test_a_span_is_marked_unless_an_earlier_one_has_any_of_it(spans):
    batch = AnnotationBatch(as_columns([Article("A", [Paragraph("a" * 30)])]))
    starts, sizes = np.array(spans, int).reshape(-1, 2).T.copy()
    assert batch.are_free(starts, starts + sizes).all()
    batch.mark(starts, starts + sizes, MentionSource.LINK, np.arange(len(spans)))
    taken, expected = set(), []
    for number, (start, size) in enumerate(spans):
        if taken.isdisjoint(span := range(start, start + size)):
            taken.update(span)
            expected.append(number)
    assert batch.marks.referents.tolist() == expected
    assert set(np.flatnonzero(batch.taken)) == taken


@given(st.lists(st.tuples(st.sets(st.text("ab😀", min_size=2, max_size=4)), st.text("ab😀"))))
def test_names_are_found_leftmost_and_longest_in_their_own_articles(articles):
    articles = [(sorted(names), f"{text}.") for names, text in [(set(), ""), *articles]]
    batch = AnnotationBatch(as_columns([Article("A", [Paragraph(text)]) for _, text in articles]))
    owners, names = (column[::-1] for column in flattened([names for names, _ in articles]))
    expected = [
        (origin + found.start(), origin + found.end(), number, found[0])
        for number, ((own, text), origin) in enumerate(zip(articles, batch.openings, strict=True))
        for found in re.finditer("|".join(sorted(own, key=len, reverse=True)) or "(?!)", text)
    ]
    starts, ends, found = _search(batch, names, owners)
    assert list(zip(starts, ends, owners[found], names[found], strict=True)) == expected


@given(st.text("aB1é .北\n"))
def test_folded_words_are_the_runs_of_letters_and_digits(text):
    words = FoldedWords(codes_of(f"{text}\n"))
    spans = [found.span() for found in re.finditer("[aB1é]+", text)]
    assert list(zip(words.starts, words.ends, strict=True)) == spans
    assert words.hashes.tolist() == span_hashes(words.bytes, words.starts, words.ends).tolist()


few = st.integers(0, 4)


@given(st.lists(st.tuples(few, st.lists(few))), st.lists(st.tuples(few, few)))
def test_a_neighbour_is_reached_by_a_link_that_is_followed_for_its_own_article(followed, asked):
    articles, entities = np.array(asked, int).reshape(-1, 2).T
    table = HashTable(len(asked))
    numbers, _ = table.add(grouped(entities, articles))
    owners = np.array([article for article, _ in followed], int)
    sizes = np.array([len(links) for _, links in followed], int)
    links = np.array([link for _, links in followed for link in links], np.int32)
    reached = np.zeros(table.size + 1, bool)
    _reach(table.slots, owners, links, np.cumsum(sizes) - sizes, sizes, reached)
    expected = {(article, link) for article, links in followed for link in links}
    assert reached[numbers + 1].tolist() == [pair in expected for pair in asked]
