import csv
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from entitype.common.errors import InputError
from entitype.formats.labelled import read_sentences
from entitype.formats.output.sentences import WRITERS, as_parquet, warn_of_losses
from entitype.formats.sentences import Sentence, Span
from tests.formats.labelled.strategies import corpora

SCHEMES = st.sampled_from(["iob1", "iob2", "bioes", "bilou"])


def written_and_read(folder, sentences, to, scheme="iob2"):
    path = folder / "file"
    if to == "parquet":
        path.write_bytes(as_parquet(sentences, scheme))
    else:
        path.write_bytes("".join(WRITERS[to](sentences, scheme)).encode())
    return read_sentences(path)


@pytest.mark.parametrize("to", ["jsonl", "tags", "conll", "conllu", "csv", "parquet"])
@given(sentences=corpora(), scheme=SCHEMES)
def test_writing_then_reading_loses_nothing(tmp_path, to, sentences, scheme):
    found = written_and_read(tmp_path, sentences, to, scheme)
    if to == "conll":
        sentences = [replace(sentence, heads=None, relations=None) for sentence in sentences]
    assert found == sentences


def test_no_cell_of_a_sheet_starts_a_formula():
    tokens = ["=SUM(A1)", "+1", "-1", "@x", " =1", "\t=1"]
    sentence = Sentence(tokens, [Span(0, 1, "=X")], pos=tokens)
    rows = list(csv.reader("".join(WRITERS["csv"]([sentence], "iob2")).splitlines()))
    assert [row[1:3] for row in rows[1:]] == [[f"'{token}"] * 2 for token in tokens]


def test_a_word_that_columns_cannot_hold_is_refused():
    with pytest.raises(InputError, match="--to jsonl"):
        list(WRITERS["conll"]([Sentence(["a\nb"])], "iob2"))


def test_what_a_format_cannot_hold_is_announced(capsys):
    neighbours = [Span(0, 1, "X"), Span(1, 2, "X")]
    warn_of_losses([Sentence(["a", "b"], neighbours, heads=[0, 1]), Sentence([])], "conll", "io")
    warnings = capsys.readouterr().err
    assert all(part in warnings for part in ("for heads", "1 left out", "1 merged"))
