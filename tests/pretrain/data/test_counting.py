from collections import Counter

import pyarrow as pa
import pyarrow.parquet as pq
import torch

from entitype.common.shards import CORPUS, NAMES_FILE, NAMES_SCHEMA, Corpus
from entitype.pretrain.data import counting
from entitype.pretrain.data.counting import count_words
from entitype.pretrain.model.lexicon import IN_MENTION, IN_TITLE, PLAIN, UNTYPED, WHOLE_TITLE
from tests.pretrain.corpora import NAMES, VOCABULARY, key_of, make_rows, word_pieces, write_corpus

PERSON, LOCATION, OTHERS = 1, 0, 7  # groups go by the number of titles, and then by name


def count(folder, earlier=None):
    return count_words(Corpus.open(folder), word_pieces(), earlier)


def cells(table):
    places = table.counts.nonzero().tolist()
    return {(int(table.keys[n]), column): int(table.counts[n, column]) for n, column in places}


def small_corpus(folder, titles, labels=None):
    """One row, "Oslo Kim the", whose first word is an untyped name."""
    ids = VOCABULARY.index
    untyped = [{"piece_start": 0, "piece_end": 1}]
    row = {"id": 0, "pieces": [*map(ids, ["Oslo", "Kim", "the"])], "mentions": []}
    write_corpus(folder, [[row | {"untyped": untyped}]])
    names = [
        {"label": label, "pieces": [*map(ids, title.split())], "last_word": title.count(" ")}
        for label, title in titles
    ]
    pq.write_table(pa.Table.from_pylist(names, NAMES_SCHEMA), folder / NAMES_FILE)
    if labels:
        CORPUS.write(folder, CORPUS.read(folder) | {"labels": labels})
    return folder


def test_counts_are_those_of_the_training_rows_word_by_word(tmp_path):
    shards = [make_rows(300), make_rows(20, first=400)]
    corpus = write_corpus(tmp_path / "corpus", shards, [make_rows(50, first=500)])
    groups = [PERSON, LOCATION, OTHERS]
    expected = Counter((name, WHOLE_TITLE + groups[n]) for n in (0, 1) for name in NAMES[n])
    for row in shards[0] + shards[1]:
        columns = {
            place: IN_MENTION + groups[one["label"]]
            for one in row["mentions"]
            for place in range(one["piece_start"], one["piece_end"])
        }
        words = []
        for place, piece in enumerate(VOCABULARY[number] for number in row["pieces"]):
            if piece.startswith("##"):
                words[-1][0] += piece[2:]
            else:
                words.append([piece, columns.get(place, PLAIN)])
        expected.update(map(tuple, words))
    assert max(expected.values()) > 255
    assert cells(count(corpus)) == {(key_of(w), c): min(n, 255) for (w, c), n in expected.items()}


def test_titles_of_several_words_and_untyped_names_have_their_own_columns(tmp_path):
    corpus = small_corpus(tmp_path / "corpus", [(0, "Ada Kim"), (0, "Kim")])
    kim = {(key_of("Kim"), column): 1 for column in (PLAIN, IN_TITLE, WHOLE_TITLE)}
    others = ("Ada", IN_TITLE), ("Oslo", UNTYPED), ("the", PLAIN)
    assert cells(count(corpus)) == kim | {(key_of(word), column): 1 for word, column in others}


def test_the_kinds_with_the_most_titles_get_groups_of_their_own(tmp_path):
    labels = [f"/kind{number}" for number in range(9)] + ["/kind8/part"]
    titles = [(label, "Ada") for label in range(9) for _ in range(label)]
    table = count(small_corpus(tmp_path / "corpus", titles, labels))
    assert table.groups.tolist() == [OTHERS, OTHERS, 6, 5, 4, 3, 2, 1, 0, 0]


def test_a_corpus_without_titles_is_counted_too(tmp_path):
    assert len(cells(count(small_corpus(tmp_path / "corpus", [])))) == 3


def test_counting_stops_early_in_a_large_corpus(tmp_path, monkeypatch):
    first = write_corpus(tmp_path / "first", [make_rows(9)])
    both = write_corpus(tmp_path / "both", [make_rows(9), make_rows(9, first=20)])
    monkeypatch.setattr(counting, "_MOST_PIECES", 10)
    torch.testing.assert_close(count(both), count(first))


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
