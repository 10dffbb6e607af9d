"""evaluate, score, convert and check, and the reading flags of train."""

import json

import pytest

from tests.finetune import toy

GOLD = "Ada B-PER\nBerg I-PER\nleft O\nOslo B-LOC\n. O\n\nMira B-PER\nleft O\nLyon B-ORG\n. O\n"


@pytest.fixture
def gold(tmp_path):
    (tmp_path / "gold").write_text(GOLD)
    return tmp_path / "gold"


def test_evaluate_agrees_with_scoring_its_predictions_and_tags_output(
    entitype, tagger, gold, tmp_path
):
    result = entitype("evaluate", tagger, gold, "--json", "--predictions", tmp_path / "both")
    scores = json.loads(result.out)
    del scores["by_min_score"]
    assert (scores["precision"], scores["recall"], scores["f1"]) == (75, 75, 75)
    assert scores["by_type"]["LOC"]["precision"] == 50
    assert "never gives: ORG" in result.err
    assert json.loads(entitype("score", tmp_path / "both", "--json").out) == scores
    entitype(
        "tag", tagger, "--out", tmp_path / "tags", stdin=b"Ada Berg left Oslo. Mira left Lyon."
    )
    assert json.loads(entitype("score", gold, tmp_path / "tags", "--json").out) == scores


def test_score_prints_a_table(entitype, gold):
    last = entitype("score", gold, gold).out.splitlines()[-1]
    assert last.split() == ["all", "100.00", "100.00", "100.00", "4", "4", "4"]


@pytest.mark.parametrize("content", [GOLD, "Ada NNP B-NP B-PER\nleft VBD B-VP O\n"])
def test_one_file_without_predictions_is_not_scored(entitype, content):
    result = entitype("score", "-", stdin=content.encode())
    assert (result.status, result.out) == (2, "")


def test_convert_gives_only_the_fields_that_the_file_has(entitype, gold, corpus):
    result = entitype("convert", gold, "--to", "jsonl")
    assert json.loads(result.out.splitlines()[1]) == {
        "tokens": ["Mira", "left", "Lyon", "."],
        "entities": [{"start": 0, "end": 1, "type": "PER"}, {"start": 2, "end": 3, "type": "ORG"}],
    }
    assert result.err == (
        f"{gold}: 2 columns split by spaces (word 1, tag 2), IOB2; "
        "2 sentences, 9 tokens, 4 entities\n"
    )
    first = json.loads(entitype("convert", corpus, "--to", "jsonl").out.splitlines()[0])
    assert list(first) == ["tokens", "entities", "document", "pos", "heads", "relations"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["convert", "absent.conll"], "absent.conll does not exist"),
        (["convert", "absent/train.conll"], "absent/train.conll does not exist"),
        (["convert", "-", "--columns", "tag=9"], "names no column"),
        (["convert", "-", "--columns", "colour=1"], "the roles are"),
        (["convert", "-", "--encoding", "zlib"], "no text encoding"),
        (["convert", "-", "--to", "parquet"], "--out"),
        (["convert", "-", "--out", "."], "is a folder"),
    ],
)
def test_bad_input_gives_one_message_and_status_2(entitype, arguments, message):
    result = entitype(*arguments, stdin=GOLD.encode())
    assert (result.status, result.out) == (2, "")
    assert message in result.err.splitlines()[-1]


def test_check_gives_each_finding_its_file_and_line(entitype, tmp_path):
    def conllu(name, *sentences):
        rows = (
            "".join(
                "{}\t{}\t_\tX\t_\t_\t{}\tdep\t_\tNER={}\n".format(number, *word.split("/"))
                for number, word in enumerate(sentence.split(), 1)
            )
            for sentence in sentences
        )
        (tmp_path / name).write_text("\n".join(rows))
        return tmp_path / name

    train = conllu("train", "Ada/0/B-PER a/1/O", "b/0/O c/3/I-PER d/2/O", "e/0/B-per f/1/O")
    test = conllu("test", "g/0/B-ORG h/0/O", "Ada/0/B-PER a/1/O")
    vectors = toy.write_vectors(tmp_path / "vectors")
    reports = json.loads(entitype("check", train, test, "--vectors", vectors, "--json").out)
    assert reports[0]["by_type"] == {"PER": 2, "per": 1}
    assert reports[1]["vector_coverage"] == 25
    assert [
        {kind: [e["place"] for e in found["examples"]] for kind, found in r["findings"].items()}
        for r in reports
    ] == [
        {
            "bad tag sequences": [f"{train}, line 5"],
            "broken trees": [f"{train}, line 4"],
            "types that differ only in spelling": [f"{train}, line 8"],
            "files with low vector coverage": [f"{train}"],
        },
        {
            "broken trees": [f"{test}, line 1"],
            "entities of types absent from training": [f"{test}, line 1"],
            "sentences shared with training": [f"{test}, line 4"],
            "files with low vector coverage": [f"{test}"],
        },
    ]
    assert (
        f"{test}, line 4: 'Ada a' is also in {train}, line 1." in entitype("check", train, test).out
    )


def test_train_takes_the_reading_flags_and_checks_its_files(entitype, tmp_path):
    path = tmp_path / "numbers"
    path.write_text("Ada 1\nleft 0\nus 0\n\n" * 5)
    arguments = ["train", "--train", path, "--dev", path, "--out", tmp_path / "out", "--epochs", 1]
    assert "--labels" in entitype(*arguments).err
    result = entitype(*arguments, "--labels", "O,B-PER", "--features", "word")
    assert result.status == 0
    assert "first of 5 sentences shared with training" in result.err
