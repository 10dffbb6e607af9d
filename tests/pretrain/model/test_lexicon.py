import pytest
import torch

from entitype.pretrain.model.lexicon import COLUMNS, Lexicon
from tests.pretrain.corpora import VOCABULARY, word_counts


def read(words, *, dropout=0.0, training=False):
    torch.manual_seed(0)
    lexicon = Lexicon(4, vocabulary=len(VOCABULARY), dropout=dropout).train(training)
    lexicon.fill(word_counts({"Ada": 1, "Kim": 1, "rivers": 9}))
    ids = torch.tensor([VOCABULARY.index(word) for word in words])
    return lexicon(ids, torch.arange(len(ids)) == 0), lexicon.projection


def test_each_piece_gets_its_words_counts_and_an_unknown_word_gets_nothing():
    vectors, projection = read(["Ada", "river", "##s", "river", "[MASK]"], dropout=0.9)
    inputs = torch.zeros(5, 2 * COLUMNS)
    inputs[:3, 0] = 0.7 * torch.tensor([2.0, 10, 10]).log()
    inputs[:3, COLUMNS] = 2
    torch.testing.assert_close(vectors, projection(inputs))


def test_training_hides_whole_words_and_rare_ones_most():
    vectors, _ = read(["Ada", "river", "##s"] * 4000, dropout=0.5, training=True)
    hidden = (vectors == 0).all(1).view(-1, 3)
    assert hidden[:, 1].equal(hidden[:, 2])
    assert hidden.float().mean(0).tolist() == pytest.approx([1 / 2, 1 / 10, 1 / 10], abs=0.02)
