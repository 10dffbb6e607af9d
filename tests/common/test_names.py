import itertools
import os
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from entitype.common.errors import InputError
from entitype.common.names import cells, merge
from entitype.common.names.cells import cells_of, sum_cells
from entitype.common.names.index import KeyIndex
from entitype.common.names.keys import LONGEST_NAME, HashedWords
from entitype.common.names.matching import find_matches
from entitype.common.names.table import NAME_TABLE, NameTable, as_arrays
from entitype.common.names.uses import HELD_OUT, Use
from tests.common.name_tables import all_cells, key_of, placed_words, table_of, words_of

texts = st.text("abAB1éÉeßsﬁfi\u0301北京の .-'\n😀", max_size=12)
tokens = st.sampled_from(["a", "A", "b", "é", "e", "a-b", "b.a", "ab", "-", "北京", "京"])
phrases = st.lists(tokens, min_size=1, max_size=4).map(" ".join)
keys = st.sampled_from([0, 1, 1 << 31, 1 << 32, 1 << 62, 1 << 63, (1 << 64) - 2, (1 << 64) - 1])
labels = st.sampled_from([-1, 0, 1])
counted = st.tuples(keys, st.integers(0, HELD_OUT + max(Use)), labels, st.integers(1, 70_000))


@given(st.lists(texts, max_size=6))
def test_words_start_where_plain_python_finds_them_and_equal_words_share_a_key(given_texts):
    found, expected = HashedWords.of(given_texts), placed_words("\n".join(given_texts))
    assert found.starts.tolist() == [place for place, _ in expected]
    pairs = set(zip(found.keys.tolist(), (letters for _, letters in expected), strict=True))
    assert len(pairs) == len(set(found.keys)) == len({letters for _, letters in expected})
    assert np.diff(found.before(found.origins)).tolist() == [len(words_of(t)) for t in given_texts]


def test_names_share_a_key_only_if_they_have_the_same_words_in_the_same_order():
    parts = ["a", "b", "ab", "ba", "aa"]
    names = [" ".join(w) for size in (1, 2, 3, 4) for w in itertools.product(parts, repeat=size)]
    assert len(set(map(key_of, names))) == len(names)
    assert key_of("São Paulo, U.S.") == key_of("SAO-paulo u s")


@given(st.lists(keys, unique=True), st.lists(keys))
def test_the_index_finds_what_a_list_does(known, wanted):
    known = sorted(known)
    found = KeyIndex(np.array(known, np.uint64)).find(np.array(wanted, np.uint64))
    expected = [(place, known.index(key)) for place, key in enumerate(wanted) if key in known]
    assert list(zip(*found, strict=True)) == expected


@given(st.lists(phrases, max_size=8), st.lists(st.lists(tokens, max_size=8), max_size=4))
def test_matches_are_those_of_trying_every_run_of_tokens(names, sentences):
    table, expected, origin = table_of(names), set(), 0
    known = {words_of(name) for name in names}
    known |= {(word,) for name in known for word in name}
    for sentence in sentences:
        for start, end in itertools.combinations(range(len(sentence) + 1), 2):
            words = words_of(" ".join(sentence[start:end]))
            options = [words, *((word,) for word in words if end == start + 1)]
            if words_of(sentence[start]) and words_of(sentence[end - 1]):
                spelled = (" ".join(option) for option in options if option in known)
                expected |= {(key_of(name), origin + start, origin + end) for name in spelled}
        origin += len(sentence)

    forms = sorted({token for sentence in sentences for token in sentence})
    form_of = np.array([forms.index(token) for sentence in sentences for token in sentence], int)
    found = find_matches(table, forms, form_of, np.array(list(map(len, sentences)), int))
    assert set(zip(table.arrays["keys"][found.names].tolist(), *found[1:], strict=True)) == expected


def test_the_longest_name_is_matched_whole_and_a_longer_one_is_not():
    forms = [f"w{number}" for number in range(LONGEST_NAME + 1)]
    table = table_of([" ".join(forms), " ".join(forms[1:])])
    _, starts, ends = find_matches(table, forms, np.arange(len(forms)), np.array([len(forms)]))
    spans = zip(starts, ends, strict=True)
    assert [(start, end) for start, end in spans if end > start + 1] == [(1, len(forms))]


@given(st.lists(counted, max_size=30), st.integers(1, 9))
def test_any_number_of_partitions_gives_the_sums_of_a_counter(tmp_path_factory, rows, partitions):
    expected = Counter()
    for key, use, label, count in rows:
        expected[key, use, {0: "A", 1: "B"}.get(label)] += count
    parts = [
        cells_of(np.array([key], np.uint64), words=1, use=use, labels=label, counts=count)
        for key, use, label, count in rows
    ]
    folder = tmp_path_factory.mktemp("table")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(merge, "_CELLS_A_PARTITION", 1)
        patch.setattr(cells, "_CELLS_HELD", 3)
        NAME_TABLE.write(folder, merge.merge_cells(parts, "AB", folder, cells=partitions - 1))
        in_memory = NameTable("AB", as_arrays(sum_cells(parts)))
    table = NameTable.open(folder)
    assert all_cells(table) == expected
    assert table.arrays["keys"].tolist() == sorted({key for key, *_ in rows})
    assert table.fingerprint == in_memory.fingerprint


@given(st.lists(counted, min_size=1, max_size=30), st.integers(0, 400))
def test_pruning_keeps_whole_the_commonest_names_that_fit(rows, most_bytes):
    key, use, label, count = zip(*rows, strict=True)
    given_cells = cells_of(np.array(key, np.uint64), words=1, use=use, labels=label, counts=count)
    table = NameTable("AB", as_arrays(sum_cells([given_cells])))
    whole, pruned = all_cells(table), table.pruned(most_bytes)
    totals = Counter()
    for key, _, _, count in sorted(rows):
        totals[key] += count
    ranked = [key for key, _ in totals.most_common()]

    def cells_of_commonest(names):
        return {cell: count for cell, count in whole.items() if cell[0] in ranked[:names]}

    assert all_cells(pruned) == cells_of_commonest(len(pruned))
    assert sum(array.nbytes for array in pruned.arrays.values()) <= most_bytes
    if len(pruned) < len(table):
        assert 17 * (len(pruned) + 1) + 9 * len(cells_of_commonest(len(pruned) + 1)) > most_bytes


def test_a_common_phrase_that_is_seldom_a_name_is_pruned_first():
    in_the, oslo = (np.array([key_of(name)], np.uint64) for name in ("in the", "Oslo"))
    parts = [
        cells_of(in_the, words=2, use=Use.PLAIN, counts=1000),
        cells_of(in_the, words=2, use=Use.TITLE),
        cells_of(oslo, words=1, use=Use.MENTION, counts=2),
    ]
    assert NameTable([], as_arrays(sum_cells(parts))).pruned(40).arrays["keys"] == oslo


def test_a_table_that_was_cut_short_is_refused(tmp_path):
    table_of(["Ada Berg"]).save(tmp_path / "table")
    os.truncate(tmp_path / "table/counts.npy", 130)
    with pytest.raises(InputError, match=r"damaged: counts\.npy"):
        NameTable.open(tmp_path / "table")
