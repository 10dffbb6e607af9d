import random
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch

from entitype.common.names.table import NameTable
from entitype.common.names.uses import Use
from entitype.finetune import Tagger
from entitype.finetune.features.names.feature import NameFeature
from entitype.finetune.features.vocabulary import Vocabulary
from entitype.finetune.settings import InputSettings
from entitype.formats.evaluation import score
from entitype.formats.labelled import read_sentences
from entitype.formats.sentences import Sentence, Span
from entitype.runtime.decoding.bioes import Bioes
from entitype.runtime.features.text import Text
from tests.common.name_tables import all_cells, key_of
from tests.finetune.features.building import INVISIBLE, build, train_and_move, vectors
from tests.finetune.toy import train

SAMPLES = Path(__file__).parents[2] / "samples"


def f1_of(tagger, path):
    gold = read_sentences(path)
    return score(gold, [[entity.span for entity in found] for found in tagger.predict(gold)]).f1


@pytest.mark.parametrize("version", [1, 2])
def test_a_tagger_tags_without_its_corpus(tmp_path, version):
    source = SAMPLES / f"corpus-v{version}"
    tagger, metrics = train_and_move(tmp_path, "word,names", source)
    assert f1_of(tagger, tmp_path / "train.conllu") == metrics["dev"]["f1"] > 50
    copy = NameTable.open(tmp_path / "moved/features/names-1")
    assert copy.fingerprint == build("names", source).table.fingerprint


def test_the_copy_fits_its_setting_and_gives_the_vectors_that_the_tagger_learned_on(tmp_path):
    whole = build("names", SAMPLES / "corpus-v2")
    pruned = build("names", SAMPLES / "corpus-v2", names_megabytes=0.0003)
    pruned.export(tmp_path / "copy")
    copy = build("names", tmp_path / "copy", names_megabytes=0.0003)
    assert 0 < len(copy.table) < len(whole.table)
    assert sum(array.nbytes for array in copy.table.arrays.values()) <= 300
    text = [[["Ada", "Berg", "sang", "on", "the", "Orla", "."]]]
    assert torch.equal(vectors(copy, text), vectors(pruned, text))


def test_a_name_looks_the_same_however_it_is_cased_and_unknown_words_are_zeros():
    feature = build("names", SAMPLES / "corpus-v2")
    sentences = [["Ada", "Berg"], ["ADA", "bérg"], ["Ada"], ["Berg"], INVISIBLE]
    found = vectors(feature, [sentences])
    assert torch.equal(found[:2], found[2:4])
    assert not torch.equal(found[:2], found[4:6])
    assert found.any(1).tolist() == [True] * 7 + [False] * 3


def test_a_version_1_corpus_is_counted_into_the_cache_and_left_as_it_was(tmp_path, monkeypatch):
    monkeypatch.setenv("ENTITYPE_CACHE", str(tmp_path / "cache"))
    corpus = shutil.copytree(SAMPLES / "corpus-v1", tmp_path / "corpus")
    before, first = sorted(corpus.rglob("*")), build("names", corpus).fingerprint
    [counts] = (tmp_path / "cache").rglob("counts.npy")
    counts.unlink()
    assert build("names", corpus).fingerprint == first
    assert sorted(corpus.rglob("*")) == before


@pytest.mark.parametrize("kinds", [("DRUG", "GENE"), ("",)], ids=["typed", "untyped"])
def test_a_tagger_finds_listed_names_that_training_never_saw(tmp_path, kinds):
    """Every word is random and occurs once, so nothing but the list tells the names."""
    rng, listed = random.Random(0), []

    def words(least, most):
        return ["".join(rng.choices("abcdefghij", k=8)) for _ in range(rng.randint(least, most))]

    for file in ("train.conll", "test.conll"):
        lines = []
        for _ in range(60):
            name, kind = words(1, 3), rng.choice(kinds)
            listed.append(f"{' '.join(name)}\t{kind}\n")
            lines += [f"{word} O" for word in words(0, 3)]
            lines += [f"{word} {'BI'[at > 0]}-{kind or 'DRUG'}" for at, word in enumerate(name)]
            lines += [*(f"{word} O" for word in words(0, 3)), ""]
        (tmp_path / file).write_text("\n".join(lines))
    (tmp_path / "names.tsv").write_text("".join(listed))
    corpus = tmp_path / "train.conll"
    train(tmp_path / "out", corpus, f"features=shape,names:{tmp_path}/names.tsv", dev=corpus)
    (tmp_path / "names.tsv").unlink()
    assert f1_of(Tagger.load(tmp_path / "out"), tmp_path / "test.conll") > 95


@pytest.mark.parametrize(("content", "warns"), [("Bergen\n", True), ("Oslo\n", False)])
def test_a_list_with_no_name_of_the_training_file_gets_a_warning(tmp_path, capsys, content, warns):
    (tmp_path / "names.txt").write_text(content)
    (corpus := tmp_path / "a.conll").write_text("Ada B-PER\nleft O\nOslo B-LOC\n")
    train(tmp_path / "out", corpus, f"features=names:{tmp_path}/names.txt", "epochs=1", dev=corpus)
    assert ("none of the names" in capsys.readouterr().err) == warns


def test_columns_and_encoding_reach_the_list_and_leave_the_labelled_file_alone(entitype, tmp_path):
    (tmp_path / "names.csv").write_bytes("term,title,type\nŚwiecie,Dr,LOC\n".encode("latin2"))
    (tmp_path / "train.conll").write_text("Świecie B-LOC\nis O\nfar O\n\n" * 20, encoding="utf-8")
    inputs = "--train", tmp_path / "train.conll", "--features", f"names:{tmp_path / 'names.csv'}"
    flags = "--columns", "name=term", "--encoding", "latin2", "--epochs", 1
    result = entitype("train", *inputs, *flags, "--out", tmp_path / "out")
    assert result.status == 0, result.err
    table = NameTable.open(tmp_path / "out/features/names-0")
    assert all_cells(table) == {(key_of("Świecie"), Use.TITLE, "LOC"): 1}


def votes_of(feature, sentences, *, reused=False):
    text = Text.of(sentences, reused=reused)
    prepared, rows = feature.prepare(text), np.arange(len(text.form_of))
    return feature.vote(feature(prepared, rows), prepared, rows)[1]


def listed_feature(tmp_path, content):
    (tmp_path / "names.csv").write_text(f"name,type\n{content}")
    return NameFeature(
        str(tmp_path / "names.csv"), InputSettings(), Vocabulary({}, [], [], ["A", "B"])
    )


def test_an_untrained_list_votes_as_a_lookup_does(tmp_path):
    feature = listed_feature(tmp_path, "NO,b\nvitamin,A\nvitamin D deficiency,B\nOslo,OTHER\n")
    tokens = ["No", "NO", "Vitamin", "D", "deficiency", "or", "vitamin", "in", "Oslo"]
    expected = Sentence(tokens, [Span(1, 2, "B"), Span(2, 5, "B"), Span(6, 7, "A")])
    tags = votes_of(feature.eval(), [Sentence(tokens)]).argmax(1)
    assert tags.tolist() == Bioes(["A", "B"]).encode([expected]).tolist()


@pytest.mark.parametrize(("unlisted", "least", "most"), [(0, 70, 130), (200, 200, 200)])
def test_training_hides_names_only_of_a_list_that_has_all_entities(tmp_path, unlisted, least, most):
    torch.manual_seed(0)
    feature = listed_feature(tmp_path, "".join(f"w{n},A\n" for n in range(200)))
    sentences = [Sentence([f"w{n}"], [Span(0, 1, "A")]) for n in range(200 + unlisted)]
    assert least <= votes_of(feature.train(), sentences, reused=True).any(1).sum() <= most
    assert votes_of(feature.eval(), sentences, reused=True).any(1).sum() == 200
