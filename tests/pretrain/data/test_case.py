import string
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Tokenizer, models

from entitype.common.errors import InputError
from entitype.common.masking import NO_LABEL, MaskedRows
from entitype.common.pieces import TOKENIZER_FILE, WordPieces
from entitype.pretrain.data.case import CaseAugmenter
from entitype.pretrain.data.draws import RowDraws
from tests.pretrain.corpora import VOCABULARY, make_rows, write_corpus
from tests.pretrain.runs import tiny_plan

SPELLINGS = ["[UNK]", "[MASK]", ".", "Oslo", "river", "Mc"]
SPELLINGS += [prefix + letter for prefix in ("", "##") for letter in string.ascii_letters]
NUMBERS = {spelling: number for number, spelling in enumerate(SPELLINGS)}
PIECES = WordPieces(Tokenizer(models.WordPiece(NUMBERS, unk_token="[UNK]")).to_str())
CASES = CaseAugmenter(PIECES)


def cut(word):
    return (NUMBERS[word],) if word in NUMBERS else PIECES.cut(word)


def varied(rows, rate, first_id=0):
    """Rows of (word, label), through their pieces and back."""
    flat = [(piece, label) for row in rows for word, label in row for piece in cut(word)]
    lengths = np.array([sum(len(cut(word)) for word, _ in row) for row in rows])
    draws = RowDraws(0, first_id + np.arange(len(rows)), np.zeros(len(rows), np.int64))
    result = CASES.vary(MaskedRows(*np.array(flat).T, lengths), rate, draws)
    edges = np.cumsum(result.lengths)[:-1]
    parts = (np.split(whole, edges) for whole in (result.input_ids, result.labels))
    return [words_of(pieces, labels) for pieces, labels in zip(*parts, strict=True)]


def words_of(pieces, labels):
    starts = [at for at, piece in enumerate(pieces) if not SPELLINGS[piece].startswith("##")]
    words = []
    for own, kinds in zip(np.split(pieces, starts[1:]), np.split(labels, starts[1:]), strict=True):
        word = "".join(SPELLINGS[piece].removeprefix("##") for piece in own)
        assert tuple(own) == cut(word)
        [label] = set(kinds)
        words.append((word, label))
    return words


WORDS = st.sampled_from(["[UNK]", "[MASK]", ".", "Oslo", "oslo", "river", "McRae", "NATO"])
ROWS = st.lists(
    st.lists(st.tuples(WORDS, st.sampled_from([NO_LABEL, 0, 1])), min_size=1), min_size=1
)


@given(ROWS, st.floats(0, 1))
def test_only_the_case_changes_and_a_row_gives_the_same_alone(rows, rate):
    def folded(row):
        return [(word if word[0] == "[" else word.lower(), label) for word, label in row]

    result = varied(rows, rate)
    assert list(map(folded, result)) == list(map(folded, rows))
    assert result[-1:] == varied(rows[-1:], rate, first_id=len(rows) - 1)


def test_each_sentence_changes_as_a_whole_at_the_given_rate():
    [row] = varied([[("McRae", 0), ("river", NO_LABEL), (".", NO_LABEL)] * 40_000], 0.5)
    sentences = Counter(f"{row[at][0]} {row[at + 1][0]}" for at in range(0, len(row), 3))
    shares = {"McRae river": 0.5, "mcrae river": 0.35, "Mcrae River": 0.1, "MCRAE RIVER": 0.05}
    assert {text: n / 40_000 for text, n in sentences.items()} == pytest.approx(shares, abs=0.01)


def test_pieces_that_do_not_mark_words_are_refused_with_the_way_out(tmp_path):
    corpus = write_corpus(tmp_path / "corpus", [make_rows(3)])
    numbers = {piece: number for number, piece in enumerate(VOCABULARY)}
    (corpus / TOKENIZER_FILE).write_text(Tokenizer(models.BPE(numbers, [])).to_str())
    with pytest.raises(InputError, match=r"masking\.case=0"):
        tiny_plan(corpus, tmp_path / "out", "masking.case=0.2")
    assert tiny_plan(corpus, tmp_path / "out").steps
