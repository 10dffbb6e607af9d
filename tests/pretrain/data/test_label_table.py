import numpy as np
import pyarrow as pa
import pytest

from entitype.pretrain.data.label_table import OPEN, SAMPLED_LABELS, LabelTable
from entitype.pretrain.data.labelled_words import LABELLED_WORDS
from entitype.pretrain.data.type_labels import type_labels

SPAN = {"start": 0, "end": 1, "type": -1, "labels": ["3", "4000"]}
SENTENCES = pa.Table.from_pylist([{"spans": [SPAN]}], LABELLED_WORDS)


def table_of(size):
    counts = np.random.default_rng(0).integers(1, 50, size)
    columns = {"labels": list(map(str, range(size))), "counts": counts, "sources": [OPEN] * size}
    return LabelTable.of([], columns, np.zeros((size, 2), np.float32))


@pytest.mark.parametrize("size", [SAMPLED_LABELS, 5000, 300_000])
def test_a_step_scores_its_own_labels_and_a_bounded_sample_that_stands_for_the_rest(size):
    table = table_of(size)
    steps = [table.candidates(SENTENCES, [0, step]) for step in range(20)]
    for candidates in steps:
        assert {3, 4000} <= set(candidates.numbers.tolist())
        assert len(candidates.numbers) <= SAMPLED_LABELS + 2
    estimate = np.mean([np.exp(candidates.priors).sum() for candidates in steps])
    assert estimate == pytest.approx(1, rel=0.01)


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        ("/person/actor", (["person"], ["actor"])),
        ("/government/political_party", (["organization"], ["political party"])),
        ("/computer/programming_language", (["programming language"],)),
        ("/computer", (["computer"],)),
        ("spare part", (["spare part"],)),
    ],
)
def test_a_type_is_called_by_plain_words_for_each_of_its_levels(name, labels):
    assert type_labels(name) == labels
