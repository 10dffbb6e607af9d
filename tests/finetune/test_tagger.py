import json
import shutil

import pytest

from entitype.common import InputError
from entitype.finetune import Sentence, Tagger
from entitype.formats.evaluation import score
from entitype.formats.labelled import read_sentences
from tests.finetune.toy import train, write_corpus, write_encoder


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    work = tmp_path_factory.mktemp("tagger")
    features = f"features=word,shape,char-cnn,char-lstm,encoder:{write_encoder(work / 'encoder')}"
    train(work / "out", write_corpus(work / "train.conllu"), features, "epochs=8")
    return work / "out"


@pytest.fixture(scope="module")
def tagger(folder):
    return Tagger.load(folder)


def test_entities_come_with_their_place_in_the_text(tagger):
    text = "  Ada  Berg left New Orla.\nMira praised Lyon."
    [tagged, empty] = tagger.tag([text, ""])
    assert [(text[e.start : e.end], e.text, e.type) for e in tagged.entities] == [
        ("Ada  Berg", "Ada  Berg", "PER"),
        ("New Orla", "New Orla", "LOC"),
        ("Mira", "Mira", "PER"),
        ("Lyon", "Lyon", "LOC"),
    ]
    assert all(0.5 < entity.score <= 1 for entity in tagged.entities)
    assert empty.entities == []


def test_one_string_is_not_taken_for_a_list_of_letters(tagger):
    with pytest.raises(TypeError, match="list of texts"):
        tagger.tag("Ada left Oslo.")
    with pytest.raises(TypeError, match="lists of tokens"):
        tagger.predict([Sentence("Ada left Oslo")])
    with pytest.raises(TypeError, match="Text 1 is nan"):
        tagger.tag(["Ada", float("nan")])


def test_no_texts_give_no_results(tagger):
    assert tagger.tag([]) == tagger.predict([]) == []


def test_sentences_of_3_900_and_0_tokens_are_all_tagged(tagger):
    long = ["Ada", "Berg", "left", "Oslo", "."] * 180
    short, whole, empty = tagger.predict([Sentence(long[1:4]), Sentence(long), Sentence([])])
    assert short[-1].span == (2, 3, "LOC")
    assert whole[-1].span == (898, 899, "LOC")
    assert empty == []


def test_a_sentence_of_20000_words_is_tagged_to_its_end(tagger):
    [found] = tagger.predict([Sentence(["Mira", "left", "Oslo", "."] * 5000)])
    assert [entity.start for entity in found if entity.type == "LOC"][-1] == 19_998
    assert all(0 < entity.score <= 1 for entity in found)


def test_invisible_tokens_keep_their_places(tagger):
    [found] = tagger.predict([Sentence(["Ada", "\u200b", "\u00ad", "left", "Oslo", "."])])
    assert (found[0].start, found[-1].span) == (0, (4, 5, "LOC"))


def test_a_sentence_alone_and_beside_a_long_one_gives_the_same(tagger):
    sentence = Sentence(["Jon", "Vik", "painted", "Orla", "."])
    [alone] = tagger.predict([sentence])
    _, batched = tagger.predict([Sentence(["Mira", "left", "Oslo"] * 40), sentence])
    assert [entity.span for entity in batched] == [entity.span for entity in alone] != []
    assert [e.score for e in batched] == pytest.approx([e.score for e in alone], abs=1e-4)


def test_a_loaded_tagger_scores_as_it_did_in_training(tmp_path):
    test = write_corpus(tmp_path / "test.conllu", 30, seed=1)
    weak = ["epochs=1", "training.learning_rate=0.01", "model=syn-lstm-crf", "trees=random"]
    metrics = train(tmp_path / "out", write_corpus(tmp_path / "train.conllu"), *weak, test=test)
    gold = read_sentences(test)
    found = Tagger.load(tmp_path / "out").predict(gold)
    assert 0 < metrics["test"]["f1"] < 100
    assert (
        score(gold, [[e.span for e in entities] for entities in found]).f1 == metrics["test"]["f1"]
    )


@pytest.mark.parametrize("file", ["model.safetensors", "vocabulary.json", "config.json"])
def test_a_cut_short_file_is_reported(file, folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "copy")
    (copy / file).write_bytes((folder / file).read_bytes()[:100])
    with pytest.raises(InputError, match="damaged"):
        Tagger.load(copy)


def test_a_tagger_from_a_later_release_asks_for_an_upgrade(folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "copy")
    config = json.loads((copy / "config.json").read_text())
    (copy / "config.json").write_text(json.dumps(config | {"format_version": 99}))
    with pytest.raises(InputError, match="Upgrade entitype"):
        Tagger.load(copy)
