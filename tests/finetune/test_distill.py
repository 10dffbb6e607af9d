import json
import re
from collections import Counter
from pathlib import Path

import pytest

from entitype.common.shards import Corpus
from entitype.finetune import Sentence, Tagger
from entitype.finetune.distillation import teacher as teaching
from entitype.finetune.distillation.augmentation import augmented_copies
from entitype.finetune.distillation.overlap import LabelledText
from entitype.finetune.distillation.similar import sentences_about, similar_sentences
from entitype.formats.labelled import read_sentences
from entitype.formats.sentences import Span
from tests.finetune.toy import NAMES, SMALL, VERBS, train, write_corpus

OPTIONS = [word for setting in SMALL for word in ("--set", setting)]
CORPUS = Path(__file__).parents[1] / "samples" / "corpus-v1"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("distill")
    train(folder / "teacher", write_corpus(folder / "train.conllu"))
    write_corpus(folder / "test.conllu", 10, seed=1)
    lines = [f"{a} {verb} {b}.\n" for a in NAMES["PER"] for verb in VERBS for b in NAMES["LOC"]]
    (folder / "text.txt").write_text("".join(lines))
    return folder


def test_a_student_learns_from_text_alone_and_both_taggers_are_scored(folder, tmp_path, entitype):
    files = "--text", folder / "text.txt", "--test", folder / "test.conllu"
    options = *OPTIONS, "--set", "training.batch=2"  # the first epoch may be kept, on a tie
    done = entitype("distill", folder / "teacher", *files, *options, "--out", tmp_path / "out")
    assert done.status == 0, done.err
    teacher, student = done.out.splitlines()
    assert re.fullmatch(r".*teacher: test F1 100.00, [\d,]+ words a second", teacher)
    assert re.fullmatch(r".*out: test F1 100.00, agreement F1 100.00, [\d,]+ words .*", student)
    assert json.loads((tmp_path / "out" / "metrics.json").read_text())["test"]["f1"] == 100
    data = json.loads((tmp_path / "out" / "config.json").read_text())["data"]
    tested = {tuple(sentence.tokens) for sentence in read_sentences(folder / "test.conllu")}
    assert data["train"]["sentences"] + data["dev"]["sentences"] == 80 - len(tested)
    assert "a student of `teacher`" in (tmp_path / "out" / "README.md").read_text()


def test_the_teacher_supplies_a_type_only_where_the_user_asks(folder, tmp_path, entitype):
    (file := tmp_path / "places.conll").write_text("Ada O\nleft O\nOslo B-LOC\n. O\n\n" * 200)
    files = "--text", folder / "text.txt", "--train", file, "--dev", folder / "test.conllu"
    for flags, types in [((), ["LOC"]), (("--supply", "PER"), ["PER", "LOC"])]:
        options = *OPTIONS, *flags, "--out", tmp_path / "out"
        done = entitype("distill", folder / "teacher", *files, *options)
        assert ("add --supply PER" in done.err) == (not flags)
        [tagged] = Tagger.load(tmp_path / "out").tag(["Ada left Oslo."])
        assert [entity.type for entity in tagged.entities] == types


@pytest.mark.parametrize(
    ("header", "row", "flags"),
    [
        ("title,review\n", "Once more here,{}", ["--columns", "text=review"]),
        ("title,review\n", "Once more here,{}", ["--columns", "text=review,word=1,tag=2"]),
        ("", "{}", ["--columns", "word=1,tag=2", "--separator", "tab", "--from", "conll"]),
        ("", "{}", ["--from", "text"]),
    ],
)
def test_reading_flags_go_to_the_files_that_they_describe(
    header, row, flags, folder, tmp_path, entitype
):
    lines = (folder / "text.txt").read_text().splitlines(keepends=True)
    (text := tmp_path / "own.txt").write_text(header + "".join(map(row.format, lines)))
    (test := tmp_path / "test.conll").write_text("Ada\tB-PER\nsang\tO\n\n" * 3)
    files = "--text", text, "--test", test, "--out", tmp_path / "out"
    done = entitype("distill", folder / "teacher", *files, *flags, *OPTIONS, "--epochs", 1)
    assert (done.status, "labels 80 sentences" in done.err) == (0, True), done.err
    assert "3 sentences, 6 tokens, 3 entities" in done.err
    assert "Once" not in (tmp_path / "out" / "vocabulary.json").read_text()


def test_a_labelled_sentence_is_known_however_it_was_split():
    labelled = ["The least - squares fit is by C. F. Gauss of Brunswick .", "He was born there ."]
    known = LabelledText(Sentence(text.split()) for text in labelled)
    texts = {
        "The least-squares fit is by C.": True,
        "F. Gauss of Brunswick . He was born there": True,
        "He was born there.": True,
        "He was born": False,
        "The least-squares fit is by Legendre .": False,
    }
    assert {text: Sentence(text.split()) in known for text in texts} == texts


@pytest.mark.parametrize(
    ("text", "flags", "cause"),
    [
        ("Ada left Oslo.\n", [], "has 1 sentence."),
        ("Ada left\nOslo.\n", ["--join-lines"], "has 1 sentence."),
        (".\n.\n", [], "finds no entity"),
        ("Ada left Oslo.\n", ["--sentences", 5], "those of --corpus"),
    ],
)
def test_text_that_cannot_teach_is_refused(text, flags, cause, folder, tmp_path, entitype):
    (tmp_path / "a.txt").write_text(text)
    files = "--text", tmp_path / "a.txt", "--out", tmp_path / "out"
    done = entitype("distill", folder / "teacher", *files, *flags)
    assert (done.status, cause in done.err) == (2, True), done.err


def test_a_stopped_run_labels_no_sentence_twice(folder, tmp_path, entitype, monkeypatch):
    monkeypatch.setenv("ENTITYPE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(teaching, "in_batches", lambda sentences: [[one] for one in sentences])
    teacher = teaching.Teacher.load(str(folder / "teacher"), "cpu")
    sentences = teacher.split(["Ada left Oslo.", "Mira left Lyon.", "Jon Lie left Bergen."])
    first, tag_probabilities, asked = teacher.labelled(sentences[:2]), Tagger.tag_probabilities, []
    monkeypatch.setattr(
        Tagger,
        "tag_probabilities",
        lambda *given: asked.extend(given[1]) or tag_probabilities(*given),
    )
    assert teacher.labelled(sentences)[:2] == first
    assert asked == sentences[2:]
    assert all(len(sentence.entities) == 2 for sentence in first)


def test_labelled_sentences_and_a_corpus_are_learned_together(folder, tmp_path, entitype):
    files = "--corpus", CORPUS, "--sentences", 3, "--train", folder / "train.conllu"
    options = "--dev", folder / "test.conllu", *OPTIONS, "--out", tmp_path / "out"
    done = entitype("distill", folder / "teacher", *files, *options)
    assert done.status == 0, done.err
    data = json.loads((tmp_path / "out" / "config.json").read_text())["data"]
    assert (data["train"]["sentences"] >= 63, data["dev"]["sentences"]) == (True, 10)
    assert list((tmp_path / "out" / "features").glob("names-*"))


def test_copies_keep_their_contexts_and_types_and_take_the_teachers_names():
    gold = [Sentence(["Ada", "left", "San", "Remo", "."], [Span(0, 1, "PER"), Span(2, 4, "LOC")])]
    taught = [Sentence(["Jon", "Lie", "in", "Oslo"], [Span(0, 2, "PER"), Span(3, 4, "LOC")])] * 5
    copies = augmented_copies(gold, taught, count=100, seed=0)
    assert copies[0] == gold
    assert {
        (" ".join(s.tokens), *((" ".join(s.tokens[a:b]), kind) for a, b, kind in s.entities))
        for [s] in copies
    } == {
        (f"{who} left {where} .", (who, "PER"), (where, "LOC"))
        for who in ("Ada", "Jon Lie")
        for where in ("San Remo", "Oslo")
    }


def test_the_sentence_that_is_most_like_the_examples_comes_first():
    corpus = Corpus.open(CORPUS)
    every = similar_sentences(corpus, [], count=10_000)
    assert len(every) == len(set(every)) > 3
    assert similar_sentences(corpus, [], count=2) == every[:2]
    wanted = max(every, key=lambda text: len(set(text.split())))
    examples = [Sentence(re.findall(r"\w+", wanted))] * 2
    assert similar_sentences(corpus, examples, count=1) == [wanted]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("--train", "Ada B-person\n\nOslo B-LOC\n", "labels person, but"),
        ("--dev", None, "does not exist"),
    ],
)
def test_bad_files_are_named_before_any_work(name, content, cause, folder, tmp_path, entitype):
    if content:
        (tmp_path / "a.conll").write_text(content)
    files = "--text", folder / "text.txt", name, tmp_path / "a.conll", "--out", tmp_path / "out"
    done = entitype("distill", folder / "teacher", *files)
    assert (done.status, cause in done.err, (tmp_path / "out").exists()) == (2, True, False)


def test_some_text_is_needed(folder, tmp_path, entitype):
    done = entitype("distill", folder / "teacher", "--out", tmp_path / "out")
    assert (done.status, "--text FILE or --corpus DIR" in done.err) == (2, True)


def test_the_examples_for_types_by_name_start_with_a_sentence_that_has_such_a_name():
    corpus = Corpus.open(CORPUS)
    first, *others = sentences_about(corpus, [])
    uses = Counter(token.lower() for sentence in (first, *others) for token in sentence.tokens)
    words = (w for s in others for w in s.tokens if w.isalpha() and uses[w.lower()] == 1)
    word = next(words)
    assert word in sentences_about(corpus, [word])[0].tokens
