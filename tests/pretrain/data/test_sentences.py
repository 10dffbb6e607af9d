"""What a transformer is told of each word, and the rows that chosen sentences become."""

import numpy as np
import pyarrow as pa
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from entitype.common.masking import NO_LABEL
from entitype.common.model_files import ModelFiles
from entitype.common.shards import SCHEMA
from entitype.pretrain.data.batchers import WordBatcher
from entitype.pretrain.data.draws import RowDraws
from entitype.pretrain.data.sentences import Sentences
from entitype.pretrain.encoder.transformer import TransformerEncoder
from entitype.pretrain.model.places import ALONE, FIRST, INSIDE, LAST, OUTSIDE
from entitype.pretrain.model.settings import TransformerSettings
from entitype.pretrain.settings import load
from entitype.pretrain.training.objective import Objective
from tests.pretrain.corpora import LABELS, whole_rows, written_row
from tests.pretrain.runs import TINY_TRANSFORMER

PLAIN, DOUBTFUL = (OUTSIDE, NO_LABEL), (NO_LABEL, NO_LABEL)
# Each part of a text, and its words' places and types.
PARTS = {
    "the": [PLAIN],
    "rivers": [PLAIN],
    "Éire": [DOUBTFUL],
    "Oslo/1": [(ALONE, 1)],
    "Ada_Bergs_Kim/0": [(FIRST, 0), (INSIDE, 0), (LAST, 0)],
    "Orla/?": [(ALONE, NO_LABEL)],
    "Lyonian_pier/?": [(FIRST, NO_LABEL), (LAST, NO_LABEL)],
    "May_1998/2/date": [(OUTSIDE, 2), (OUTSIDE, 2)],
    "She/0/pronoun": [PLAIN],
}
SENTENCES = st.tuples(st.lists(st.sampled_from(list(PARTS)), max_size=5), st.booleans())
ROWS = st.lists(st.lists(SENTENCES, min_size=1, max_size=3), min_size=1, max_size=3)
WITH_MENTIONS = pa.schema([SCHEMA.field(name) for name in ("id", "pieces", "mentions")])


def text_of(parts):
    return " ".join([*parts, "."])


def sentences_of(*texts):
    [rows] = whole_rows([written_row(n, text) for n, text in enumerate(texts)]).to_batches()
    return Sentences(rows)


def split(rows):
    """The rows' sentences, which of them are chosen, and the parts of each of those."""
    sentences = sentences_of(*(" ".join(text_of(parts) for parts, _ in row) for row in rows))
    flat = [sentence for row in rows for sentence in row]
    return sentences, np.array([kept for _, kept in flat]), [parts for parts, kept in flat if kept]


@given(ROWS)
def test_names_teach_edges_typed_ones_their_types_too_and_unexplained_capitals_nothing(rows):
    sentences, chosen, expected = split(rows)
    for found, parts in zip(sentences.as_words(chosen).to_pylist(), expected, strict=True):
        words = [word for part in parts for word in part.split("/")[0].split("_")]
        labels = [*(label for part in parts for label in PARTS[part]), PLAIN]
        if labels[0] == DOUBTFUL:  # any word has a capital there
            labels[0] = PLAIN
        assert found["words"] == [*words, "."]
        assert list(zip(found["places"], found["types"], strict=True)) == labels


@given(ROWS)
def test_a_chosen_sentence_has_the_pieces_and_mentions_that_it_would_have_as_a_row(rows):
    def spans(row):
        return [(one["piece_start"], one["piece_end"], one["label"]) for one in row["mentions"]]

    sentences, chosen, expected = split(rows)
    found = sentences.as_pieces(chosen, WITH_MENTIONS).to_pylist()
    alone = [written_row(0, text_of(parts)) for parts in expected]
    assert [(r["pieces"], spans(r)) for r in found] == [(r["pieces"], spans(r)) for r in alone]
    assert len({row["id"] for row in found}) == len(found)


@pytest.fixture(scope="module")
def encoder(backbone):
    torch.manual_seed(0)
    return TransformerEncoder(ModelFiles.find(str(backbone)), TransformerSettings(), LABELS)


def batch_of(encoder, *texts, case=0):
    sentences = sentences_of(*texts)
    table = pa.Table.from_batches([sentences.as_words(np.ones(len(sentences.words), bool))])
    draws = RowDraws(0, table["id"].to_numpy(), np.zeros(len(table), np.int64))
    return WordBatcher(encoder, case=case)(table, draws)


def test_the_loss_is_of_the_known_types_and_half_that_of_the_known_places(encoder):
    settings = load(TINY_TRANSFORMER, ["backbone=any"])
    batch = batch_of(encoder, "Ada_Berg/0 left Éire .", "the Orla/?")
    loss, _ = Objective.of(encoder, settings)(batch)

    [sentences] = encoder.embed([[["Ada", "Berg", "left", "Éire", "."], ["the", "Orla"]]])
    states, model = torch.cat(sentences)[:, -1], encoder.model
    types, places = (head(states).log_softmax(1) for head in (model.type_head, model.place_head))
    known = places[[0, 1, 2, 4, 5, 6], [FIRST, LAST, OUTSIDE, OUTSIDE, OUTSIDE, ALONE]]
    torch.testing.assert_close(loss, -types[:2, 0].sum() - 0.5 * known.sum())


@pytest.mark.parametrize("word", ["piers", "x" * 90])
def test_a_sentence_longer_than_the_window_keeps_each_word_at_its_first_piece(encoder, word):
    words = ["Ada", word, "Oslo"] * 9
    batch = batch_of(encoder, " ".join(["Ada/0", word, "Oslo/1"] * 9))
    assert batch.rows.ids.shape[1] == encoder.window + 2
    assert batch.rows.ids.flatten()[batch.rows.wanted].tolist() == [
        encoder.cut(w)[0] for w in words
    ]
    assert batch.labels.tolist() == [0, NO_LABEL, 1] * 9


def test_a_sentence_in_another_case_keeps_its_labels(encoder):
    batch = batch_of(encoder, "Ada/0 left . " * 60, case=1)
    firsts = batch.rows.ids.flatten()[batch.rows.wanted].view(-1, 3)[:, :2].tolist()
    forms = ("ada", "left"), ("Ada", "Left"), ("ADA", "LEFT")
    assert {*map(tuple, firsts)} == {tuple(encoder.cut(w)[0] for w in form) for form in forms}
    assert batch.places.tolist() == [ALONE, OUTSIDE, OUTSIDE] * 60
