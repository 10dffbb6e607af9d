"""The finders' kernels, each against a pattern or plain Python."""

import re
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from entitype.pipeline.columns.characters import codes_of
from entitype.pipeline.columns.hashing import HashTable, grouped, span_hashes
from entitype.pipeline.mentions.batch import AnnotationBatch
from entitype.pipeline.mentions.capitals import CapitalsScanner
from entitype.pipeline.mentions.finders.neighbours import _reach
from entitype.pipeline.mentions.letters import CLASSES, FoldedWords
from entitype.pipeline.mentions.patterns import LETTER, UPPER, any_of, with_capitals
from entitype.pipeline.mentions.sources import MentionSource
from entitype.pipeline.mentions.word_lists import WordLists
from entitype.pipeline.records import Article, Paragraph
from tests.pipeline.labelling import as_columns
from tests.pipeline.mentions.small_wiki import wiki


def run_pattern(word_lists):
    months, units = any_of(word_lists.months), any_of(word_lists.all_units | word_lists.scales)
    function_word = rf"{any_of(with_capitals(word_lists.function_words))}\b(?!\.)"
    shortened = "|".join(rf"(?<=\b{re.escape(word)})" for word in sorted(word_lists.abbreviations))
    # What follows a word's capital: the rest of `U.S.`, or of `Jean-Paul`, `O'Neil` and `B-52`.
    rest = (
        rf"(?:\.(?:{UPPER}\.)++|(?:{LETTER}|[\u0300-\u036f])*+"
        rf"(?:(?:[-'’&]{UPPER}|-\d){LETTER}*+){{0,4}}+)"
    )
    connector = any_of(word_lists.connectors | word_lists.particles | {"&"})
    gap = (
        rf"(?: (?:{connector}(?: |(?<=['’-])))?"
        rf"|(?=\. )(?:(?<=\b{UPPER})|{shortened or '(?!)'})\. (?!{function_word})"
        rf"|{any_of(word_lists.possessives)} (?={any_of(word_lists.last_word_types)}\b))"
    )
    word = rf"(?={UPPER})(?!{months} \d){UPPER}{rest}"
    number = rf" \d{{1,3}}(?![\w%°]|[-–.,:/]\d| (?:{months}|{units})\b)"
    not_month = "".join(rf"(?<!\b{re.escape(month)})" for month in sorted(word_lists.months))
    elisions = [word for word in sorted(word_lists.function_words) if word.endswith(("'", "’"))]
    not_elided = "".join(rf"(?!(?<={word[0].upper()}){word[1:]})" for word in elisions)
    return re.compile(
        rf"{UPPER}(?<!{LETTER}.){not_elided}{rest}(?:{gap}{word}){{0,12}}+"
        rf"(?:(?={number}){not_month} \d+)?"
    )


@cache
def twins(language):
    word_lists = WordLists(**wiki(language).table.get("mentions", {}))
    return CapitalsScanner(word_lists), run_pattern(word_lists)


WORDS = "Ada Berg A U.S. St Dr of the de la d' l' L' al- für The It 's College May mai km 5 1234 é"
bits = st.sampled_from([*WORDS.split(), *".-'’&%,_北\u0301ǅ٣", ". ", "-A" * 5, "Ab " * 13])
texts = st.lists(st.tuples(bits, st.sampled_from([" ", " ", ""])), max_size=20)


@pytest.mark.parametrize("language", ["en", "fr", "ltg"])
@settings(max_examples=200)
@given(texts)
def test_runs_of_capitals_are_the_matches_of_the_pattern(language, parts):
    capitals, pattern = twins(language)
    text = "\n " + "".join(bit + gap for bit, gap in parts) + "\n "
    found = capitals.find(codes_of(text), CLASSES.of(codes_of(text)))
    assert list(zip(*found, strict=True)) == [match.span() for match in pattern.finditer(text)]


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
