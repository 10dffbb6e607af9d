import csv
import io
import json

import pytest

from entitype.pretrain import Encoder
from entitype.pretrain.encoder.convolutional import Convolutional
from tests.finetune import toy

LABELS = ["/person", "/location", "=cmd"]


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    folder = toy.write_encoder(tmp_path_factory.mktemp("typing") / "encoder")
    plain = Encoder.load(folder)
    Encoder(Convolutional(plain.architecture.settings, plain.pieces, LABELS)).save(folder)
    return folder


def lines(result):
    assert result.status == 0, result.err
    return [json.loads(line) for line in result.out.splitlines()]


def test_a_marked_mention_gets_the_mean_of_its_words_probabilities(entitype, encoder):
    marked = b"[[Ada Berg]] left [[Oslo]]ward.\n\nMira left.\n"
    first, empty, unmarked = lines(entitype("type", encoder, stdin=marked))
    assert first["text"] == "Ada Berg left Osloward."
    assert [(e["start"], e["end"], e["text"]) for e in first["entities"]] == [
        (0, 8, "Ada Berg"),
        (14, 18, "Oslo"),
    ]
    assert empty["entities"] == unmarked["entities"] == []

    model = Encoder.load(encoder)
    [[vectors]] = model.embed([[["Ada", "Berg", "left", "Oslo", "ward", "."]]])
    words = model.model.type_head(vectors[:, 1]).softmax(1)
    for entity, expected in zip(first["entities"], (words[:2].mean(0), words[3]), strict=True):
        ranked = sorted(zip(expected.tolist(), LABELS, strict=True), reverse=True)
        assert entity["types"] == [
            {"type": label, "probability": pytest.approx(value, abs=1e-5)}
            for value, label in ranked
        ]


@pytest.mark.parametrize("piped", [False, True])
def test_a_labelled_files_entities_are_typed_as_if_they_were_marked(
    entitype, encoder, tmp_path, piped
):
    file = tmp_path / "one.conll"
    file.write_text("Ada B-PER\nBerg I-PER\nleft O\nOslo B-LOC\n")
    given = entitype("type", encoder, *[file][piped:], stdin=file.read_bytes())
    assert lines(given) == lines(entitype("type", encoder, stdin=b"[[Ada Berg]] left [[Oslo]]"))


def test_a_taggers_entities_keep_their_fields_and_gain_types(entitype, tagger, encoder):
    text = b"Ada Berg left Oslo."
    [plain] = lines(entitype("tag", tagger, stdin=text))
    [typed] = lines(entitype("tag", tagger, "--types", encoder, "--top", 2, stdin=text))
    [marked] = lines(entitype("type", encoder, "--top", 2, stdin=b"[[Ada Berg]] left [[Oslo]]."))
    assert [e.pop("types") for e in typed["entities"]] == [e["types"] for e in marked["entities"]]
    assert typed == plain

    best = marked["entities"][0]["types"][0]
    shown = entitype("tag", tagger, "--types", encoder, "--to", "text", stdin=text).out
    assert shown.startswith(f"[Ada Berg PER {best['type']} {best['probability']:.0%}] left")


def test_a_sheet_has_a_row_for_each_type_and_no_formula(entitype, encoder):
    sheet = entitype("type", encoder, "--to", "csv", stdin=b"Mira left [[=Oslo]].").out
    rows = list(csv.DictReader(io.StringIO(sheet)))
    assert {(row["text"], row["fine_type"]) for row in rows} == {
        ("'=Oslo", label) for label in ("/person", "/location", "'=cmd")
    }
    assert sum(float(row["probability"]) for row in rows) == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("line", ["[[Ada left", "Ada]] left", "[[ ]]", "[[Ada [[Berg]]]]"])
def test_a_broken_mark_is_refused_with_its_line(entitype, encoder, line):
    result = entitype("type", encoder, stdin=f"[[Mira]] left.\n{line}\n".encode())
    assert result.status == 2
    assert "line 2: a mark" in result.err


def test_text_without_marks_gets_a_warning(entitype, encoder):
    assert "marks no mention" in entitype("type", encoder, stdin=b"Ada left.").err


def test_formats_that_cannot_hold_types_are_refused(entitype, tagger, encoder):
    result = entitype("tag", tagger, "--types", encoder, "--to", "conll", stdin=b"Ada left.")
    assert result.status == 2
    assert "--types cannot write conll" in result.err
