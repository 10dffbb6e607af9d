import re
from collections import Counter

from entitype.common.names.corpus import name_table
from entitype.common.shards import Corpus
from entitype.pretrain.data.lexicon import word_counts
from entitype.pretrain.model.lexicon import IN_MENTION, IN_TITLE, PLAIN, UNTYPED, WHOLE_TITLE
from tests.pretrain.corpora import (
    LABELS,
    NAMES,
    key_of,
    make_rows,
    word_pieces,
    write_corpus,
    written_row,
)

PERSON, LOCATION, OTHERS = 1, 0, 7  # groups go by the number of titles, and then by name


def count(folder, earlier=None):
    return word_counts(name_table(Corpus.open(folder)), word_pieces(), earlier)


def cells(table):
    counts = table.by_word()
    return {(int(table.keys[n]), c): int(counts[n, c]) for n, c in counts.nonzero().tolist()}


def small_corpus(folder, titles, labels=LABELS):
    return write_corpus(folder, [[written_row(0, "Oslo/? Kim the")]], [], titles, labels)


def test_counts_are_those_of_the_training_rows_word_by_word_however_large(tmp_path):
    shards = [make_rows(250), make_rows(20, first=400)]
    corpus = write_corpus(tmp_path / "corpus", shards, [make_rows(50, first=500)])
    groups = [PERSON, LOCATION, OTHERS]
    expected = Counter((name, WHOLE_TITLE + groups[n]) for n in (0, 1) for name in NAMES[n])
    for row in Corpus.open(corpus).rows(subsets=["train"]):
        names = [one for one in row["mentions"] if one["kind"] == "name"]
        for word in re.finditer(r"\w+", row["text"]):
            within = [one["label"] for one in names if one["start"] <= word.start() < one["end"]]
            expected[word[0], IN_MENTION + groups[within[0]] if within else PLAIN] += 1
    assert max(expected.values()) > 255
    assert cells(count(corpus)) == {(key_of(w), column): n for (w, column), n in expected.items()}


def test_titles_of_several_words_and_untyped_names_have_their_own_columns(tmp_path):
    corpus = small_corpus(tmp_path / "corpus", [(0, "Ada Kim"), (0, "Kim")])
    kim = {(key_of("Kim"), column): 1 for column in (PLAIN, IN_TITLE, WHOLE_TITLE)}
    others = ("Ada", IN_TITLE), ("Oslo", UNTYPED), ("the", PLAIN)
    assert cells(count(corpus)) == kim | {(key_of(word), column): 1 for word, column in others}


def test_the_kinds_with_the_most_titles_get_groups_of_their_own(tmp_path):
    labels = [f"/kind{number}" for number in range(9)] + ["/kind8/part"]
    titles = [(label, "Ada" + " Kim" * n) for label in range(9) for n in range(label)]
    table = count(small_corpus(tmp_path / "corpus", titles, labels))
    assert table.groups.tolist() == [OTHERS, OTHERS, 6, 5, 4, 3, 2, 1, 0, 0]


def test_a_corpus_without_titles_is_counted_too(tmp_path):
    assert len(cells(count(small_corpus(tmp_path / "corpus", [])))) == 3


def test_an_earlier_lexicon_is_added_and_a_new_kind_takes_the_group_of_a_dropped_one(tmp_path):
    old_labels, new_labels = ["/food", "/person"], ["/person", "/product"]
    old = count(small_corpus(tmp_path / "old", [(0, "Lyon"), (1, "Ada")], old_labels))
    corpus = small_corpus(tmp_path / "new", [(0, "Ada"), (1, "Orla")], new_labels)
    table = count(corpus, (old, old_labels))
    assert (old.groups.tolist(), table.groups.tolist()) == ([0, 1], [1, 0])
    assert cells(table) == {
        (key_of("Ada"), WHOLE_TITLE + 1): 2,
        (key_of("Orla"), WHOLE_TITLE): 1,
        (key_of("Lyon"), WHOLE_TITLE + OTHERS): 1,
        (key_of("Oslo"), UNTYPED): 2,
        (key_of("Kim"), PLAIN): 2,
        (key_of("the"), PLAIN): 2,
    }
