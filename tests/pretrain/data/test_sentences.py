"""What a transformer is told of each word, and the rows that chosen sentences become."""

from itertools import pairwise

import numpy as np
import pyarrow as pa
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from entitype.common.masking import NO_LABEL
from entitype.common.model_files import ModelFiles
from entitype.common.shards import SCHEMA
from entitype.pretrain import Encoder
from entitype.pretrain.data.draws import RowDraws
from entitype.pretrain.data.label_table import LabelTable, count_labels
from entitype.pretrain.data.labelled_words import LabelledWords
from entitype.pretrain.data.word_batches import WordBatcher
from entitype.pretrain.encoder.label_model import LabelModel
from entitype.pretrain.encoder.transformer import Transformer
from entitype.pretrain.model.places import ALONE, FIRST, INSIDE, LAST, OUTSIDE
from entitype.pretrain.model.settings import TransformerSettings
from entitype.pretrain.settings import load
from entitype.pretrain.training.objective import Objective
from tests.pretrain.corpora import LABELS, whole_rows, written_row
from tests.pretrain.runs import TINY_TRANSFORMER

# Each part of a text, its words' places, and its type and open labels if it is a labelled span.
PARTS = {
    "the": ([OUTSIDE], None),
    "rivers": ([OUTSIDE], None),
    "Éire": ([NO_LABEL], None),
    "Oslo/1": ([ALONE], (1, [])),
    "Ada_Bergs_Kim/0:pilot:actor": ([FIRST, INSIDE, LAST], (0, ["pilot", "actor"])),
    "Orla/?": ([ALONE], None),
    "Lyonian_pier/?:port": ([FIRST, LAST], (NO_LABEL, ["port"])),
    "wet_piers/term:structure": ([FIRST, LAST], (NO_LABEL, ["structure"])),
    "May_1998/2/date": ([FIRST, LAST], (2, [])),
    "She/0/pronoun": ([OUTSIDE], None),
}
SENTENCES = st.tuples(st.lists(st.sampled_from(list(PARTS)), max_size=5), st.booleans())
ROWS = st.lists(st.lists(SENTENCES, min_size=1, max_size=3), min_size=1, max_size=3)
WITH_MENTIONS = pa.schema([SCHEMA.field(name) for name in ("id", "pieces", "mentions")])


def text_of(parts):
    return " ".join([*parts, "."])


def sentences_of(*texts):
    [rows] = whole_rows([written_row(n, text) for n, text in enumerate(texts)]).to_batches()
    return LabelledWords(rows, LABELS)


def split(rows):
    """The rows' sentences, which of them are chosen, and the parts of each of those."""
    sentences = sentences_of(*(" ".join(text_of(parts) for parts, _ in row) for row in rows))
    flat = [sentence for row in rows for sentence in row]
    return sentences, np.array([kept for _, kept in flat]), [parts for parts, kept in flat if kept]


@given(ROWS)
def test_spans_teach_edges_and_their_labels_and_unexplained_capitals_nothing(rows):
    sentences, chosen, expected = split(rows)
    for found, parts in zip(sentences.as_words(chosen).to_pylist(), expected, strict=True):
        places, spans = [], []
        for before, part in pairwise(["", *parts]):
            own, about = PARTS[part]
            if about:
                spans.append((len(places), len(places) + len(own), *about))
            places += own
            if before.endswith("date") and part[0].isupper():  # they may be one name
                first = len(places) - len(own)
                places[first - 1 : first + 1] = NO_LABEL, NO_LABEL
        if parts[:1] == ["Éire"]:  # any word has a capital there
            places[0] = OUTSIDE
        assert found["words"] == [
            *(w for part in parts for w in part.split("/")[0].split("_")),
            ".",
        ]
        assert found["places"] == [*places, OUTSIDE]
        assert [tuple(span.values()) for span in found["spans"]] == spans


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
    return Encoder(Transformer(ModelFiles.find(str(backbone)), TransformerSettings(), LABELS))


def batch_of(encoder, *texts, case=0):
    sentences = sentences_of(*texts)
    rows = sentences.as_words(np.ones(len(sentences.words), bool))
    table, columns = pa.Table.from_batches([rows]), count_labels([rows], LABELS)
    vectors = LabelModel(encoder.architecture.backbone.source).embed(columns["labels"]).numpy()
    labels = LabelTable.of(LABELS, columns, vectors)
    draws = RowDraws(0, table["id"].to_numpy(), np.zeros(len(table), np.int64))
    batcher = WordBatcher(encoder.pieces, encoder.window, labels, case)
    return batcher(table, draws, labels.candidates(table, [0]))


def test_a_span_is_scored_against_the_kinds_of_label_that_it_has_as_it_is_in_tagging(encoder):
    texts = "Ada_Bergs/0:pilot left Éire Kim/0 .", "the wet_pier/term:port Oslo/1"
    objective = Objective.of(encoder, load(TINY_TRANSFORMER, ["backbone=any"]))
    loss, _ = objective(batch_of(encoder, *texts))

    sentences = [["Ada", "Bergs", "left", "Éire", "Kim", "."], ["the", "wet", "pier", "Oslo"]]
    counts = {"person": 2, "location": 1, "place": 1, "pilot": 1, "port": 1}
    scorer = encoder.span_scorer(list(counts))
    layers = torch.cat(encoder.embed([sentences])[0])
    places, cosines = scorer([list(map(encoder.cut, words)) for words in sentences])

    priors = torch.tensor([*counts.values()]) ** 0.7
    priors *= len(counts) / 100 / priors.sum()

    def of_span(words, among, own):
        scores = (20 * cosines[words].mean(0) + priors.log())[among]
        return scores.log_softmax(0)[own].mean() - 0.05 * (scores.logsumexp(0) - 20 * 0.2) ** 2

    of_labels = [
        of_span([0, 1], slice(5), [0, 3]),
        of_span([4], slice(3), [0]),
        of_span([7, 8], slice(3, 5), [1]),
        of_span([9], slice(3), [1, 2]),
    ]
    known = [FIRST, LAST, OUTSIDE, ALONE, OUTSIDE, OUTSIDE, FIRST, LAST, ALONE]
    of_places = places.log_softmax(1)[[0, 1, 2, 4, 5, 6, 7, 8, 9], known].sum()
    of_types = encoder.type_probabilities(layers).log()[[0, 1, 4, 9], [0, 0, 0, 1]].sum()
    torch.testing.assert_close(loss, -sum(of_labels) - 0.5 * of_places - of_types)


def first_pieces(batch):
    return batch.rows.ids.flatten()[batch.rows.wanted][batch.firsts]


@pytest.mark.parametrize("word", ["piers", "x" * 90])
def test_a_sentence_longer_than_the_window_keeps_each_word_at_its_first_piece(encoder, word):
    words = ["Ada", word, "Oslo"] * 9
    batch = batch_of(encoder, " ".join(["Ada/0", word, "Oslo/1"] * 9))
    assert batch.rows.ids.shape[1] == encoder.window + 2
    assert first_pieces(batch).tolist() == [encoder.cut(w)[0] for w in words]
    assert batch.labels.tolist() == [0, NO_LABEL, 1] * 9


def test_a_sentence_in_another_case_keeps_its_labels(encoder):
    batch = batch_of(encoder, "Ada/0 left . " * 60, case=1)
    firsts = first_pieces(batch).view(-1, 3)[:, :2].tolist()
    forms = ("ada", "left"), ("Ada", "Left"), ("ADA", "LEFT")
    assert {*map(tuple, firsts)} == {tuple(encoder.cut(w)[0] for w in form) for form in forms}
    assert batch.places.tolist() == [ALONE, OUTSIDE, OUTSIDE] * 60
