import json
import os
import shutil
import subprocess
import sys
from collections import Counter
from itertools import product

import numpy as np
import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st

from entitype.common import InputError
from entitype.finetune import Sentence, Tagger
from entitype.formats.tags import find_spans, parse_tag, spans_to_tags
from entitype.runtime.decoding import label_chain
from entitype.runtime.decoding.bioes import Bioes
from tests.finetune.commands.tiny_classifier import IOB, write_classifier
from tests.finetune.features.tiny_transformers import POSITIONS, byte_tokenizer, write_model

NAMES = {"Ada": "B-PER", "Berg": "I-PER", "Oslo": "B-LOC"}
SCHEMES = {
    "io": ["O", "I-A", "I-B"],
    "iob2": ["O", "B-A", "I-A", "B-B", "I-B"],
    "bioes": ["O", "B-A", "I-A", "E-A", "S-A"],
    "bilou": ["B-A", "I-A", "L-A", "U-A", "O"],
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_classifier(tmp_path_factory.mktemp("classifier"), table=NAMES)


@pytest.fixture(scope="module")
def classifier(folder):
    return Tagger.load(folder)


def entities(tagger, text):
    [tagged] = tagger.tag([text])
    return [(text[entity.start : entity.end], entity.type) for entity in tagged.entities]


@pytest.mark.parametrize("scheme", [*SCHEMES, "iob1"])
@pytest.mark.parametrize("seed", range(5))
def test_entities_and_their_scores_are_those_of_enumerating_the_legal_runs(
    scheme, seed, monkeypatch
):
    monkeypatch.setattr(label_chain, "ILLEGAL", 0.0)
    names = SCHEMES.get(scheme, SCHEMES["iob2"])
    words = np.random.default_rng(seed).dirichlet([0.5] * len(names), size=4)
    runs, tag_probabilities, outside = {}, Counter(), np.zeros(4)
    for run in product(range(len(names)), repeat=4):
        tags = [names[number] for number in run]
        spans = find_spans(list(map(parse_tag, tags)))
        if scheme == "iob1" or spans_to_tags(spans, 4, scheme) == tags:
            runs[run] = words[range(4), run].prod(), spans
            tag_probabilities.update(dict.fromkeys(spans, runs[run][0]))
            outside += runs[run][0] * (np.array(tags) == "O")
    total = sum(weight for weight, _ in runs.values())
    best = max(runs, key=runs.get)

    chain = label_chain.LabelChain(list(map(parse_tag, names)), inside_opens=scheme == "iob1")
    spans, certainty = chain.assess(words)
    expected = {span: tag_probabilities[span] / total for span in runs[best][1]}
    assert {span.span: span.score for span in spans} == pytest.approx(expected)
    others = [outside[at] / total for at, number in enumerate(best) if names[number] == "O"]
    assert certainty == pytest.approx(min([*expected.values(), *others]))
    tags = Bioes(sorted({name[2:] for name in names} - {""}))
    by_tag = sum(
        weight / total * np.eye(tags.size)[tags.encode([Sentence(list("abcd"), spans)])]
        for weight, spans in runs.values()
    )
    assert chain.tag_probabilities(words) == pytest.approx(by_tag)


def test_a_label_that_breaks_the_scheme_is_kept_only_if_it_is_certain():
    chain = label_chain.LabelChain(list(map(parse_tag, IOB[:3])), inside_opens=False)
    assert not chain.assess(np.array([[0.2, 0.01, 0.79]])).spans
    assert chain.assess(np.array([[1e-4, 1e-5, 0.9999]])).spans


@pytest.mark.parametrize(
    ("labels", "given_labels"),
    [
        (IOB, ["B-PER", "I-PER", "B-LOC"]),
        (["O", "I-PER", "I-LOC"], ["I-PER", "I-PER", "I-LOC"]),
        (["0", "PER", "LOC", "[PAD]"], ["PER", "PER", "LOC"]),
        ([*IOB, "X", "PAD", "<pad>", "<START>", "[CLS]"], ["B-PER", "I-PER", "B-LOC"]),
        (["O", "B-PER", "I-PER", "E-PER", "S-PER", "S-LOC"], ["B-PER", "E-PER", "S-LOC"]),
        (["O", "B-PER", "I-PER", "L-PER", "U-PER", "U-LOC"], ["B-PER", "L-PER", "U-LOC"]),
    ],
)
def test_every_scheme_gives_the_same_entities(tmp_path, labels, given_labels):
    table = dict(zip(NAMES, given_labels, strict=True))
    tagger = Tagger.load(write_classifier(tmp_path, labels, table))
    assert (tagger.types, tagger.needs) == (["LOC", "PER"], frozenset())
    assert entities(tagger, "Ada Berg left Oslo.") == [("Ada Berg", "PER"), ("Oslo", "LOC")]


def test_a_classifier_that_learned_iob1_is_not_held_to_iob2(tmp_path):
    table = {"P": "I-PER", "Ada": "I-PER", "Berg": "B-PER"}
    [tagged] = Tagger.load(write_classifier(tmp_path, table=table)).tag(["Ada Berg left Peter"])
    assert [entity.text for entity in tagged.entities] == ["Ada", "Berg", "Peter"]
    assert min(entity.score for entity in tagged.entities) > 0.99


@pytest.mark.parametrize(
    ("kind", "saved_with_space", "learned_space"),
    [
        ("bert", None, True),
        ("roberta", False, True),
        ("modernbert", False, False),
        ("modernbert", True, True),
    ],
)
def test_a_word_is_scored_as_the_library_scores_its_first_piece(
    tmp_path, kind, saved_with_space, learned_space
):
    saved = None if kind == "bert" else byte_tokenizer(add_prefix_space=saved_with_space)
    write_classifier(tmp_path, ["O", "S-A", "S-B", "S-C"], kind=kind, tokenizer=saved)
    sentences = [["Ada", "sang", "in", "Oslo"], [], ["Lyon"]]
    found = Tagger.load(tmp_path).predict([Sentence(words, document=0) for words in sentences])
    model = transformers.AutoModelForTokenClassification.from_pretrained(tmp_path)
    tokenizer = transformers.AutoTokenizer.from_pretrained(tmp_path, add_prefix_space=learned_space)
    assert any(found)
    for words, spans in zip(sentences, found, strict=True):
        inputs = tokenizer([words], is_split_into_words=True, return_tensors="pt")
        with torch.no_grad():
            rows = model(**inputs).logits[0].softmax(1)
        best = [rows[inputs.word_ids().index(at)].max(0) for at in range(len(words))]
        assert [(span.start, span.type, span.score) for span in spans] == [
            (at, "OABC"[label], pytest.approx(chance.item(), abs=1e-5))
            for at, (chance, label) in enumerate(best)
            if label
        ]


FILLERS = ["😀", "e\u0301", "\u200b", "[SEP]", "\n", "\t", ".", "東京", "x" * 90, "and the"]


@given(st.lists(st.sampled_from([*FILLERS, "Ada  Berg", "Oslo"]), max_size=40))
def test_offsets_are_exact_whatever_lies_between(classifier, parts):
    kinds = {"Ada  Berg": "PER", "Oslo": "LOC"}
    assert entities(classifier, " ".join(parts)) == [(p, kinds[p]) for p in parts if p in kinds]


@pytest.mark.parametrize("before", ["#", "@", "d'", "l’", "L'", "dell'", "left '"])
def test_a_name_is_found_behind_a_sign_or_an_elided_word(classifier, before):
    assert entities(classifier, f"Ada and {before}Oslo") == [("Ada", "PER"), ("Oslo", "LOC")]


def test_an_apostrophe_within_a_name_stays(classifier):
    assert not entities(classifier, "O'Berg and D'Oslo")


def test_a_word_that_a_line_breaks_is_found_whole(entitype, folder):
    text = "Ada Be-\r\n  rg left Os-\nlo"
    record = json.dumps({"text": text}).encode()
    found = json.loads(entitype("tag", folder, "--join-lines", stdin=record).out)["entities"]
    assert [(one["start"], one["end"], one["text"]) for one in found] == [
        (0, 13, "Ada Be-\r\n  rg"),
        (19, 25, "Os-\nlo"),
    ]


def test_a_sentence_of_many_windows_loses_nothing(classifier):
    found = entities(classifier, "and Ada Berg left the xyz " * 5 * POSITIONS)
    assert found == [("Ada Berg", "PER")] * 5 * POSITIONS


@pytest.mark.parametrize("to", ["jsonl", "text", "html", "csv", "conll", "conllu"])
@pytest.mark.parametrize("content", [b"Ada left.\n\n", b'{"tokens": ["Ada", "left"]}'])
def test_tag_writes_every_format(entitype, folder, to, content):
    result = entitype("tag", folder, "--to", to, stdin=content)
    assert result.status == 0, result.err
    assert "Ada" in result.out.rpartition("<main>")[2]
    assert "PER" in result.out.rpartition("<main>")[2]


def test_evaluate_scores_it(entitype, folder, tmp_path):
    (tmp_path / "gold.conll").write_text("Ada B-PER\nBerg I-PER\nleft O\nLyon B-LOC\n")
    scores = json.loads(entitype("evaluate", folder, tmp_path / "gold.conll", "--json").out)
    assert (scores["precision"], scores["recall"]) == (100, 50)


def test_a_saved_spacy_pipeline_carries_it(folder, tmp_path):
    spacy = pytest.importorskip("spacy")
    nlp = spacy.blank("en")
    nlp.add_pipe("entitype", config={"model": str(shutil.copytree(folder, tmp_path / "first"))})
    nlp.to_disk(tmp_path / "pipeline")
    shutil.rmtree(tmp_path / "first")
    doc = spacy.load(tmp_path / "pipeline")("Ada Berg left.")
    assert [(span.text, span.label_) for span in doc.ents] == [("Ada Berg", "PER")]


@pytest.mark.slow
def test_an_id_is_found_in_the_hubs_cache(folder, tmp_path):
    repository, commit = tmp_path / "hub" / "models--owner--name", "c" * 40
    shutil.copytree(folder, repository / "snapshots" / commit)
    (repository / "refs").mkdir()
    (repository / "refs" / "v1").write_text(commit)
    program = "from entitype.launch.cli import main; main()"
    result = subprocess.run(
        [sys.executable, "-c", program, "tag", "owner/name@v1", "--to", "text"],
        input=b"Ada left.",
        env={**os.environ, "HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "hub")},
        cwd=tmp_path,
        capture_output=True,
    )
    assert result.stdout == b"[Ada PER] left.\n", result.stderr


def test_a_model_that_is_no_token_classifier_is_refused(entitype, tmp_path):
    result = entitype("tag", write_model(tmp_path), stdin=b"Ada")
    assert result.status == 2
    assert "is a BertModel, not a token classifier" in result.err


@pytest.mark.parametrize(
    ("labels", "message"),
    [(["LABEL_0", "LABEL_1"], "without names"), (["NOUN", "VERB", "X"], "are not O and types")],
)
def test_labels_that_name_no_entities_are_refused(tmp_path, labels, message):
    with pytest.raises(InputError, match=message):
        Tagger.load(write_classifier(tmp_path, labels))


def test_a_models_own_code_is_never_run(folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "copy")
    (copy / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    own = {"AutoConfig": "own.Config", "AutoModelForTokenClassification": "own.Model"}
    config = json.loads((copy / "config.json").read_text())
    (copy / "config.json").write_text(json.dumps(config | {"model_type": "own", "auto_map": own}))
    with pytest.raises(InputError, match="needs code of its own"):
        Tagger.load(copy)
    assert not (tmp_path / "ran").exists()
