import re

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from seqeval.metrics import classification_report
from seqeval.scheme import IOB2, IOBES

from entitype.common.errors import InputError
from entitype.formats.evaluation import score, score_surface_forms
from entitype.formats.evaluation.files import line_up, read_pair
from entitype.formats.labelled import ReadOptions
from entitype.formats.sentences import Sentence, Span
from tests.finetune.tagged import tags_to_spans


def tag_pairs(marks):
    tags = st.sampled_from(["O", *(f"{mark}-{kind}" for mark in marks for kind in ("PER", "LOC"))])
    return st.lists(st.lists(st.tuples(tags, tags), min_size=1, max_size=8), min_size=1, max_size=4)


def sides(pairs):
    return ([[pair[side] for pair in sentence] for sentence in pairs] for side in (0, 1))


def assert_agrees(scores, pairs, **mode):
    report = classification_report(*sides(pairs), output_dict=True, zero_division=0, **mode)
    for name, ours in [*scores.by_type.items(), ("micro avg", scores)]:
        theirs = [100 * report[name][key] for key in ("precision", "recall", "f1-score")]
        assert [ours.precision, ours.recall, ours.f1] == pytest.approx(theirs)


@given(tag_pairs("BIES"))
def test_any_tag_sequences_score_as_in_seqeval(pairs):
    gold, predicted = sides(pairs)
    sentences = [Sentence(tags, tags_to_spans(tags)) for tags in gold]
    assume(any(sentence.entities for sentence in sentences))
    assert_agrees(score(sentences, [tags_to_spans(tags) for tags in predicted]), pairs)


@pytest.mark.parametrize(("marks", "scheme"), [("BI", IOB2), ("BIES", IOBES)])
@given(data=st.data())
def test_strict_scores_are_seqevals(tmp_path, marks, scheme, data):
    first = f"{'S' if 'S' in marks else 'B'}-PER"
    pairs = [[(first, first)], *data.draw(tag_pairs(marks))]
    rows = ("".join(f"w{n} {a} {b}\n" for n, (a, b) in enumerate(s)) for s in pairs)
    (tmp_path / "file").write_text("\n".join(rows))
    scores = score(*read_pair(tmp_path / "file", None, ReadOptions(), strict=True))
    assert_agrees(scores, pairs, mode="strict", scheme=scheme)


def test_conllevals_own_example_gives_its_output(shared_data):
    folder = shared_data / "scorer"
    scores = score(*read_pair(folder / "conlleval-input.txt", None, ReadOptions()))
    expected = (folder / "conlleval-expected.txt").read_text()
    assert f"{scores.gold} phrases; found: {scores.predicted} phrases" in expected
    rows = re.findall(r"(?:(\w+): )?precision: +(\S+)%; recall: +(\S+)%; FB1: +(\S+)", expected)
    assert rows == [
        (name, f"{s.precision:.2f}", f"{s.recall:.2f}", f"{s.f1:.2f}")
        for name, s in [("", scores), *scores.by_type.items()]
    ]


@pytest.mark.parametrize(
    ("system", "strict", "figures"),
    [
        ("arcada", False, ["39.98", "37.77"]),
        ("flytxt", False, ["38.35", "36.31"]),
        ("spinningbytes", False, ["40.78", "39.33"]),
        ("spinningbytes", True, ["41.31"]),
    ],
)
def test_wnut_submissions_get_their_published_scores(shared_data, system, strict, figures):
    files = shared_data / "ner/wnut17/test.conll", shared_data / f"scorer/wnut17-{system}.txt"
    pair = read_pair(*files, ReadOptions(), strict=strict)
    found = [f"{measure(*pair).f1:.2f}" for measure in (score, score_surface_forms)]
    assert found[: len(figures)] == figures


def test_files_that_are_split_differently_are_matched_by_their_characters():
    gold = [Sentence(["Ada_Berg", "left", "Oslo-based"], [Span(0, 1, "PER"), Span(2, 3, "LOC")])]
    predicted = [
        Sentence(["Ada", "Berg"], [Span(0, 2, "PER")]),
        Sentence(["left", "Oslo", "-", "based"], [Span(1, 2, "LOC")]),
    ]
    scores = score(*line_up(gold, predicted))
    assert (scores.gold, scores.predicted, scores.correct) == (2, 2, 1)


def test_files_of_different_text_are_refused_where_they_part():
    one, other = Sentence(["Ada", "left"], place="a"), Sentence(["Ada", "wept"], place="b")
    with pytest.raises(InputError, match="a has 'left', but b has 'wept'"):
        line_up([one], [other])
    with pytest.raises(InputError, match="b has 'Ada wept', but the other ends after a"):
        line_up([one, other], [one])
