import shutil
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from entitype.common import InputError
from entitype.finetune import Sentence, Tagger
from entitype.formats.labelled import read_sentences
from entitype.runtime.parsing.predictions import LONGEST
from entitype.runtime.parsing.trees import best_tree, random_trees
from tests.finetune.toy import train, write_corpus
from tests.folders import snapshot


def is_tree(heads):
    def reaches_root(word):
        for _ in heads:
            word = word and heads[word - 1]
        return word == 0

    return list(heads).count(0) == 1 and all(map(reaches_root, range(1, len(heads) + 1)))


def entities(tagger, text):
    return [(entity.text, entity.type) for entity in tagger.tag([text])[0].entities]


@given(st.integers(1, 5), st.integers(0, 10_000))
def test_the_best_tree_is_the_best_of_all_trees(size, seed):
    arcs = np.random.default_rng(seed).normal(size=(size, size + 1))
    trees = filter(is_tree, product(range(size + 1), repeat=size))
    assert best_tree(arcs) == list(max(trees, key=lambda t: arcs[range(size), t].sum()))


@given(st.lists(st.text(min_size=1), min_size=1, max_size=12))
def test_a_random_tree_is_a_tree_that_ignores_its_neighbours(tokens):
    [alone] = random_trees([Sentence(tokens)], seed=3)
    assert is_tree(alone.heads)
    assert random_trees([Sentence(["other"]), Sentence(tokens)], seed=3)[1] == alone


def test_a_graph_tagger_carries_a_parser_and_so_tags_plain_text(tmp_path):
    corpus, test = (write_corpus(tmp_path / f"{seed}.conllu", 150, seed) for seed in (0, 1))
    overrides = ["model=syn-lstm-crf", "trees=predicted", "epochs=8", "parser_epochs=8"]
    metrics = train(tmp_path / "out", corpus, *overrides, test=test)
    assert metrics["las"] == metrics["test"]["f1"] == 100

    tagger = Tagger.load(tmp_path / "out")
    assert not tagger.needs
    assert entities(tagger, "Jon Lie left New Orla.") == [("Jon Lie", "PER"), ("New Orla", "LOC")]
    long, empty = tagger.predict([Sentence(["Mira", "left", "Oslo", "."] * LONGEST), Sentence([])])
    assert long[-1].end > 3 * LONGEST
    assert empty == []


def test_without_a_parser_plain_text_is_refused_with_the_remedy(tmp_path):
    corpus = write_corpus(tmp_path / "train.conllu")
    train(tmp_path / "out", corpus, "model=syn-lstm-crf", "parser=none", "epochs=1")
    with pytest.raises(InputError, match="Give a CoNLL-U file"):
        Tagger.load(tmp_path / "out").tag(["Ada left Oslo."])


def test_a_spacy_pipeline_gives_trees_to_a_corpus_that_has_none(tmp_path):
    import spacy
    from spacy.tokens import Doc
    from spacy.training import Example

    treebank = read_sentences(write_corpus(tmp_path / "trees.conllu"))
    spacy.util.fix_random_seed(0)
    nlp = spacy.blank("en")
    nlp.add_pipe("tagger")
    nlp.add_pipe("parser", config={"min_action_freq": 1})
    examples = []
    for s in treebank:
        heads = [head - 1 if head else word for word, head in enumerate(s.heads)]
        gold = Doc(nlp.vocab, s.tokens, tags=s.pos, heads=heads, deps=s.relations)
        examples.append(Example(Doc(nlp.vocab, s.tokens), gold))
    nlp.initialize(lambda: examples)
    for _ in range(8):
        nlp.update(examples[:20])
    nlp.to_disk(tmp_path / "pipeline")

    lines = (tmp_path / "trees.conllu").read_text().replace("# newdoc\n", "").split("\n")
    columns = [line and f"{line.split()[1]} {line.split('=')[1]}" for line in lines]
    (tmp_path / "train.conll").write_text("\n".join(columns))
    overrides = ["model=syn-lstm-crf", f"parser=spacy:{tmp_path / 'pipeline'}"]
    train(tmp_path / "out", tmp_path / "train.conll", *overrides)

    assert '"ROOT"' in (tmp_path / "out" / "vocabulary.json").read_text()
    assert not any(str(tmp_path).encode() in file for file in snapshot(tmp_path / "out").values())
    shutil.rmtree(tmp_path / "pipeline")
    tagger = Tagger.load(tmp_path / "out")
    assert entities(tagger, "Mira left Oslo.") == [("Mira", "PER"), ("Oslo", "LOC")]


def test_a_package_that_is_no_pipeline_is_not_imported_as_one(tmp_path):
    (tmp_path / "train.conll").write_text("Ada B-PER\n\nMira B-PER\n")
    with pytest.raises(InputError, match="no spaCy pipeline pytest"):
        train(
            tmp_path / "out", tmp_path / "train.conll", "model=syn-lstm-crf", "parser=spacy:pytest"
        )
