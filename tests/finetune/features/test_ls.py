import shutil

import numpy as np
import pytest
import torch
from typer.testing import CliRunner

from entitype.common import InputError
from entitype.finetune.cli import app
from entitype.finetune.features.ls.settings import LsSettings
from entitype.finetune.features.ls.table import LsTable
from entitype.finetune.features.ls.training import (
    extract_table,
    sentences,
    train_fasttext,
    train_ls,
    type_token,
)
from tests.finetune.features.building import (
    INVISIBLE,
    assert_tags_as_it_did,
    build,
    train_and_move,
    vectors,
)
from tests.finetune.features.tiny_ls import NAMES, SMALL, make_row, write_typed_corpus


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    return write_typed_corpus(tmp_path_factory.mktemp("ls") / "corpus")


@pytest.fixture(scope="module")
def trained(corpus):
    out = corpus.with_name("ls")
    changes = [f"--set={key}={value}" for key, value in SMALL.items()]
    result = CliRunner().invoke(app, ["ls", "--corpus", str(corpus), "--out", str(out), *changes])
    assert result.exit_code == 0, result.output
    assert "3 types" in result.stdout
    assert "left out: /disease" in result.stderr
    return out


def nearest_types(table, words):
    return [table.types[number] for number in table.similarities(words).argmax(1)]


def test_a_sentence_is_read_with_its_names_and_again_with_their_types():
    row = make_row([("{} sang .", "Ada Berg", "/person"), ("It is {}", "New Orla", "old town")])
    assert list(sentences(row)) == [
        ["ada", "berg", "sang", "."],
        ["/person", "sang", "."],
        ["it", "is", "new", "orla"],
        ["it", "is", "/old_town"],
    ]
    assert len(list(sentences({**row, "mentions": []}))) == 2


def test_a_name_is_most_similar_to_its_own_type(trained):
    table = LsTable.load(trained)
    for label, names in NAMES.items():
        words = " ".join(names).split()
        assert nearest_types(table, words) == [label] * len(words)


def test_an_unseen_word_is_typed_by_its_character_ngrams(trained):
    table = LsTable.load(trained)
    assert nearest_types(table, ["Olafsdottir", "NORTHHAVEN"]) == ["/person", "/location"]


def test_the_similarities_are_gensims_scaled_to_run_from_minus_one_to_one(tmp_path):
    lines = ["ada sang /person", "oslo harbour /location", "rovers won /team"] * 20
    (tmp_path / "text").write_text("\n".join(lines))
    labels = ["/person", "/location", "/team"]
    space = train_fasttext(tmp_path / "text", LsSettings(**SMALL), labels)
    table = extract_table(space, labels, {"settings": SMALL})
    space.vectors_ngrams[np.setdiff1d(range(SMALL["buckets"]), table.weights["buckets"])] = 0

    words = ["ada", "harbour", "harbours", "adam"]
    cosines = [[space.similarity(word, type_token(label)) for label in labels] for word in words]
    expected = [np.interp(row, (min(row), max(row)), (-1, 1)) for row in cosines]
    np.testing.assert_allclose(table.similarities(words), expected, atol=0.01)


def test_odd_tokens_get_a_finite_vector(trained):
    found = vectors(build("ls", trained), [[[*INVISIBLE, "", "New York", "\ud800"]], [[]]])
    assert found.shape == (7, 3)
    assert found.isfinite().all()


def test_one_seed_gives_one_result_and_a_finished_folder_is_kept(corpus, trained, tmp_path, capsys):
    first, out = LsTable.load(trained), tmp_path / "ls"
    other = train_ls(LsSettings(**SMALL, seed=1), corpus, out)
    again = train_ls(LsSettings(**SMALL), corpus, out)
    torch.testing.assert_close(again.weights, first.weights, atol=0, rtol=0)
    assert again.fingerprint == first.fingerprint != other.fingerprint
    assert "already" not in capsys.readouterr().err
    train_ls(LsSettings(**SMALL), corpus, out)
    assert "already holds" in capsys.readouterr().err
    assert sorted(path.name for path in tmp_path.iterdir()) == ["ls", "ls.1"]
    assert LsTable.load(tmp_path / "ls.1").fingerprint == other.fingerprint


def test_a_tagger_carries_the_vectors(trained, tmp_path):
    assert_tags_as_it_did(tmp_path, *train_and_move(tmp_path, "ls", trained))


def test_other_files_in_the_folder_are_left_alone(corpus, trained, tmp_path):
    out = shutil.copytree(trained, tmp_path / "ls")
    (out / "notes.txt").write_text("mine")
    train_ls(LsSettings(**SMALL, seed=1), corpus, out)
    assert (out / "notes.txt").read_text() == "mine"


def test_a_corpus_too_small_gets_a_message(corpus, tmp_path):
    with pytest.raises(InputError, match="lower least_count"):
        train_ls(LsSettings(**SMALL, least_count=10_000), corpus, tmp_path / "ls")
    assert not list(tmp_path.iterdir())
