"""The kernels over columns, each against plain Python."""

import re

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from entitype.common.names.counting import known_phrases
from entitype.common.names.index import KeyIndex
from entitype.common.names.keys import HashedWords, phrases, room_before
from entitype.pipeline.columns.characters import CharacterTable, Joined, codes_of, stretches
from entitype.pipeline.columns.hashing import grouped, numbered, places_in, string_hashes
from entitype.pipeline.columns.name_keys import name_words, sift_phrases
from entitype.pipeline.columns.places import count_before, last_up_to
from entitype.pipeline.columns.strings import flattened
from entitype.pipeline.columns.substrings import may_occur

words = st.text("ab\0😀", max_size=4)


@given(st.text("aB1 é\0😀"))
def test_a_table_gives_what_its_function_does_and_stretches_are_the_runs(text):
    kinds = CharacterTable(lambda character: 1 + character.isalpha()).of(codes_of(text))
    assert kinds.tolist() == [1 + character.isalpha() for character in text]
    spans = [found.span() for found in re.finditer("[aBé]+", text)]
    assert list(zip(*stretches(kinds == 2), strict=True)) == spans


@given(st.lists(st.tuples(words, st.integers(0, 2))), st.lists(words))
def test_hashes_are_numbered_and_found_as_in_a_dict(pairs, wanted):
    texts = [text for text, _ in pairs]
    groups = np.array([group for _, group in pairs], int)
    numbers, firsts = numbered(grouped(string_hashes(texts), groups))
    distinct = list(dict.fromkeys(pairs))
    assert numbers.tolist() == list(map(distinct.index, pairs))
    assert firsts.tolist() == list(map(pairs.index, distinct))
    places = places_in(string_hashes(texts), string_hashes(wanted))
    assert places.tolist() == [texts.index(one) if one in texts else -1 for one in wanted]


@given(st.lists(st.text("abA1éßﬁ\u0301北の .\n😀", max_size=12) | st.just("ﬁx" * 70), max_size=5))
def test_the_words_of_names_are_those_that_numpy_finds(texts):
    for found, expected in zip(name_words(texts), HashedWords.of(texts), strict=True):
        assert found.tolist() == expected.tolist()


@given(st.text("abc", max_size=60), st.lists(st.integers(0, 60), max_size=3), st.integers(1, 4))
def test_the_sifted_phrases_are_those_that_numpy_finds(letters, stops, step):
    keys = HashedWords.of(list(letters)).keys
    room = room_before(np.sort(np.minimum(np.array(stops, int), len(keys))), len(keys))
    every = np.unique(np.concatenate([found for _, _, found in phrases(keys, room)]))
    known = KeyIndex(every[::step].copy())
    found, expected = (
        zip(*sift(keys, room, known), strict=True) for sift in (sift_phrases, known_phrases)
    )
    assert sorted(found) == sorted(expected)


@given(st.lists(st.tuples(st.lists(words), st.text("ab\0😀")), max_size=4))
def test_no_string_that_a_text_holds_is_turned_away(groups):
    joined, (owners, names) = Joined.of([t for _, t in groups]), flattened([n for n, _ in groups])
    found = may_occur(names, owners, joined.codes, np.append(joined.starts, len(joined.text)))
    for owner, name, may in zip(owners, names, found, strict=True):
        assert may or name not in groups[owner][1]


def test_strings_of_another_text_are_turned_away():
    joined, (owners, names) = (
        Joined.of(["Oslo", "北京"]),
        flattened([["Oslo", "北京", "Osl o"]] * 2),
    )
    found = may_occur(names, owners, joined.codes, np.append(joined.starts, len(joined.text)))
    assert found.tolist() == [True, False, False, False, True, False]


@given(st.lists(st.integers(0, 3), max_size=9), st.integers(1, 40), st.lists(st.integers(-1, 400)))
def test_places_are_counted_as_numpy_counts_them(steps, repeats, wanted):
    places, wanted = np.cumsum(steps * repeats, dtype=int), np.array(wanted, int)
    assert count_before(places, wanted).tolist() == np.searchsorted(places, wanted).tolist()
    assert (last_up_to(places, wanted) == np.searchsorted(places, wanted, "right") - 1).all()
