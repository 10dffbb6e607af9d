"""An encoder as a tagger of types that are given by name, on the sample of format version 3."""

import json
import shutil
from itertools import product

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from entitype.finetune import Sentence, Tagger
from entitype.finetune.features.encoder.heads import tag_scores
from entitype.formats.labelled import read_sentences
from tests.finetune import toy
from tests.pretrain.runs import SAMPLES

RUN = SAMPLES / "run-v3"
TEXT = "the river met Ada left in Oslo a pier and"
FIND = "PER=person,port,structure"
FOUND = [("Ada", "PER"), ("Oslo", "port"), ("pier", "structure")]


def entities(tagger, **options):
    [tagged] = Tagger.load(tagger, "cpu", **options).tag([TEXT])
    return [(entity.text, entity.type) for entity in tagged.entities]


def pairs(line):
    return [(entity["text"], entity["type"]) for entity in json.loads(line)["entities"]]


@given(st.integers(0, 999), st.integers(1, 3))
def test_of_two_types_a_span_takes_the_one_with_the_higher_mean_cosine(seed, words):
    random = torch.Generator().manual_seed(seed)
    places, cosines = (
        torch.randn(words, 5, generator=random),
        torch.rand(words, 2, generator=random),
    )
    scores = tag_scores(places, cosines, torch.ones(words), 20)
    for roles in product(range(4), repeat=words):
        first, second = (scores[range(words), [tag + r for r in roles]].sum() for tag in (1, 5))
        expected = 20 * words * (cosines[:, 0] - cosines[:, 1]).mean()
        assert float(first - second) == pytest.approx(float(expected), abs=1e-3)


def test_a_version_3_encoder_finds_what_it_found_then_and_leaves_out_what_fits_no_type():
    assert entities(RUN, find=FIND) == entities(RUN / "encoder", find=FIND.split(",")) == FOUND
    assert entities(RUN, find={"structure": "structure"}) == FOUND[2:]


def test_empty_one_word_and_very_long_sentences_are_tagged():
    tagger, words = Tagger.load(RUN, "cpu", find=FIND), TEXT.split()
    empty, one, long = tagger.predict([Sentence(own) for own in ([], ["x" * 90], words * 30)])
    assert (empty, len(one) <= 1) == ([], True)
    assert {span.start // len(words) for span in long} == set(range(30))


def test_tag_writes_the_same_to_a_stream_and_a_folder_which_other_types_replace(entitype, tmp_path):
    (text := tmp_path / "text.txt").write_text(TEXT)
    assert (
        pairs(entitype("tag", RUN, text, "--find", "PER=person", "--find", "port").out) == FOUND[:2]
    )
    for find, expected in (FIND, FOUND), ("structure", FOUND[2:]):
        result = entitype("tag", RUN, text, "--find", find, "--out", f"{tmp_path}/tagged/")
        assert result.status == 0, result.err
        [shard] = (tmp_path / "tagged").glob("part-*")
        assert pairs(shard.read_text()) == expected


def test_evaluate_scores_the_named_types(entitype, tmp_path):
    tags = {word: f"B-{kind}" for word, kind in FOUND}
    (gold := tmp_path / "gold.conll").write_text(
        "".join(f"{word} {tags.get(word, 'O')}\n" for word in TEXT.split())
    )
    assert json.loads(entitype("evaluate", RUN, gold, "--find", FIND, "--json").out)["f1"] == 100


def test_spacy_keeps_the_types_in_a_saved_pipeline(tmp_path):
    spacy = pytest.importorskip("spacy")
    nlp = spacy.blank("en")
    nlp.add_pipe("entitype", config={"model": str(RUN), "find": FIND})
    nlp.to_disk(tmp_path)
    assert [(span.text, span.label_) for span in spacy.load(tmp_path)(TEXT).ents] == FOUND


def test_beams_handler_takes_the_types():
    from entitype.launch import TaggerHandler

    handler = TaggerHandler(RUN, find=FIND)
    [result] = handler.run_inference([TEXT], handler.load_model())
    assert [(entity.text, entity.type) for entity in result.inference] == FOUND


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((RUN,), "Name some, as in --find"),
        ((SAMPLES / "tagger-v2", "--find", "person"), "cannot take --find"),
        ((SAMPLES / "encoder-v1", "--find", "person"), "cannot find types by their names"),
        ((SAMPLES / "encoder-v2-transformer", "--find", "a"), "cannot find types by their names"),
        ((SAMPLES / "tagger-v2", "--labels", "person,city"), "give --find"),
    ],
)
def test_what_cannot_take_find_or_needs_it_says_so(entitype, arguments, message):
    result = entitype("tag", *arguments, stdin=b"Ada left Oslo.\n")
    assert (result.status, result.out) == (2, "")
    assert message in result.err


def test_a_student_learns_from_names_alone_and_anew_for_other_types(entitype, tmp_path):
    plain = product(("the", "a", "and", "she"), ("sang", "left", "river"), ("the", "she", "a"))
    (text := tmp_path / "text.txt").write_text("".join(f"{' '.join(p)} {TEXT}\n" for p in plain))
    small = [f"--set={setting}" for setting in toy.SMALL]
    for find, expected in (FIND, FOUND), ("structure", FOUND[2:]):
        options = "--find", find, "--text", text, "--out", tmp_path / "student"
        result = entitype("distill", RUN, *options, *small)
        assert result.status == 0, result.err
        assert entities(tmp_path / "student") == expected


def test_training_starts_from_the_tagger_of_find_and_keeps_a_type_that_only_find_names(
    entitype, tmp_path
):
    (train := tmp_path / "train.conll").write_text("met O\nKim B-person\n\n" * 5)
    still = (
        "training.learning_rate=1e-9",
        "training.warmup=1000000",
        "epochs=1",
        "inputs.heads_share=1",
    )
    options = "--find", "port,structure", "--train", train, "--out", tmp_path / "tagger"
    result = entitype("train", "--start-from", RUN, *options, *(f"--set={one}" for one in still))
    assert result.status == 0, result.err
    tuned = Tagger.load(tmp_path / "tagger", "cpu")
    untuned, sentences = Tagger.load(RUN, find="person,port,structure"), [Sentence(TEXT.split())]
    assert untuned.predict(sentences) != [[]]
    expected = untuned.tag_probabilities(sentences)
    assert tuned.tag_probabilities(sentences) == pytest.approx(expected, abs=2e-3)


def test_a_fine_tuned_tagger_stands_alone_with_its_names_and_takes_a_new_type(entitype, tmp_path):
    run, train = shutil.copytree(RUN, tmp_path / "run"), toy.write_corpus(tmp_path / "toy.conllu")
    options = "--train", train, "--dev", train, "--out", (first := tmp_path / "first")
    assert "dev F1 100.00" in entitype("train", "--start-from", run, *options).out
    assert "already holds" in entitype("train", "--start-from", run, *options).err
    shutil.rmtree(run)
    assert {path.name for path in (first / "features").iterdir()} == {"names-3", "encoder-4"}

    (more := tmp_path / "more.conll").write_text("they O\nate O\nkiwi B-FOOD\n\n" * 12)
    result = entitype("train", "--start-from", first, "--train", more, "--out", tmp_path / "second")
    assert result.status == 0, result.err
    gold = [*read_sentences(train), *read_sentences(more)[:1]]
    found = Tagger.load(tmp_path / "second", "cpu").predict(gold)
    assert [[span.span for span in spans] for spans in found] == [s.entities for s in gold]


def test_find_without_an_encoder_to_start_from_is_refused(entitype, tmp_path):
    train = toy.write_corpus(tmp_path / "toy.conllu")
    result = entitype("train", "--train", train, "--find", "PER", "--out", tmp_path / "tagger")
    assert (result.status, "Give --start-from" in result.err) == (2, True)
