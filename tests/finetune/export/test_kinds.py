"""Every kind of export against its original."""

import pickle
import random
import shutil

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from entitype.finetune import Sentence, Tagger
from entitype.finetune.export.run import export_tagger
from entitype.formats.labelled import read_sentences
from tests.finetune import toy
from tests.finetune.commands.tiny_classifier import write_classifier
from tests.finetune.features.tiny_transformers import write_model
from tests.pretrain.runs import SAMPLES

RUN = SAMPLES / "run-v3"
SLOW = pytest.mark.slow  # torch's exporter takes seconds for the smallest model
TRAINED = {
    "default": [],
    "unconstrained": ["network.constrained=false", "network.shared_tags=false", "model=crf"],
    "names and vectors": [
        "features=word,names:{names},vectors:{vectors}",
        "inputs.tune_vectors=true",
    ],
    "syn-lstm": ["model=syn-lstm-crf", "features=word,char-lstm,relation,pos", "trees=predicted"],
    "dglstm": ["model=dglstm-crf", "inputs.character_directions=1", "features=char-lstm,pos"],
    "gcn-bilstm": ["model=gcn-bilstm-crf", "trees=random"],
    "bilstm-gcn": ["model=bilstm-gcn-crf"],
    "parts of speech alone": ["features=word,pos"],
}
CONTEXTUAL = {
    "fast": [
        "model=crf",
        "features=word,encoder:{encoder}",
        "inputs.encoder_tune=true",
        "inputs.encoder_layers=1",
    ],
    "frozen encoder and parser": ["features=encoder:{encoder},pos"],
    "frozen transformer": ["features=shape,encoder:{run}"],
    "hf": ["features=shape,hf:{hf}", "inputs.hf_pooling=mean"],
    "tuned hf": ["features=shape,hf:{hf}", "inputs.hf_tune=true", "inputs.hf_layers=1"],
    "from an encoder": ["start_from={run}"],
}
KINDS = [
    *TRAINED,
    "added type",
    "version 2",
    *(pytest.param(kind, marks=SLOW) for kind in [*CONTEXTUAL, "find", "classifier", "version 1"]),
]
WORDS = [
    "Ada",
    "Berg",
    "left",
    "Oslo",
    "pier",
    ".",
    "1984",
    "",
    "\u200b",
    "東京",
    "[SEP]",
    "x" * 90,
]
# Numbers keep its stretches apart, since equal ones would be ties for a parser.
LONG = [word for n in range(110) for word in (*random.Random(n).sample(WORDS[:6], 5), f"{n}th")]
SENTENCES = st.builds(
    Sentence, st.lists(st.sampled_from(WORDS), max_size=9), document=st.sampled_from([None, 0, 1])
)


def original(kind, folder, corpus):
    """A tagger's name, and its types if it is an encoder."""
    if kind == "find":
        return RUN, {"PER": "person", "port": "port", "structure": "structure"}
    if kind == "classifier":
        return write_classifier(folder / "classifier"), {}
    if kind.startswith("version"):
        return SAMPLES / f"tagger-v{kind[-1]}", {}
    if kind == "added type":
        toy.train(folder / "first", corpus)
        (new := folder / "new.conll").write_text("Ada O\npainted B-ACT\nOslo O\n. O\n\n" * 20)
        toy.train(folder / "tagger", new, f"start_from={folder / 'first'}")
        return folder / "tagger", {}
    (names := folder / "names.tsv").write_text("Ada Berg\tPER\nOslo\tLOC\n")
    sources = {"names": names, "vectors": toy.write_vectors(folder / "vectors.txt"), "run": RUN}
    if kind in CONTEXTUAL:
        sources["encoder"] = toy.write_encoder(folder / "encoder")
        sources["hf"] = write_model(folder / "hf", "roberta")
    overrides = [one.format(**sources) for one in (TRAINED | CONTEXTUAL)[kind]]
    toy.train(folder / "tagger", corpus, *overrides, "epochs=2")
    return folder / "tagger", {}


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    return toy.write_corpus(tmp_path_factory.mktemp("toy") / "train.conllu")


@pytest.fixture(scope="module", params=KINDS)
def pair(request, corpus, tmp_path_factory):
    folder = tmp_path_factory.mktemp("kind")
    name, find = original(request.param, folder, corpus)
    export_tagger(str(name), folder / "first-place", find=find)
    tagger = Tagger.load(name, find=find or None)
    moved = (folder / "first-place").rename(tmp_path_factory.mktemp("moved") / "exported")
    shutil.rmtree(folder)
    return tagger, Tagger.load(moved)


def assert_alike(pair, sentences):
    before, after = (tagger.assess(sentences) for tagger in pair)
    for (ours, certainty), (theirs, other) in zip(before, after, strict=True):
        assert [one.span for one in ours] == [one.span for one in theirs]
        scores = [other, *(one.score for one in theirs)]
        assert scores == pytest.approx([certainty, *(one.score for one in ours)], abs=2e-3)


def test_a_whole_file_gets_the_originals_entities_and_probabilities(pair, corpus):
    pair = pair[0], pickle.loads(pickle.dumps(pair[1]))
    plain = [Sentence(s.tokens, document=s.document) for s in read_sentences(corpus)]
    assert_alike(pair, plain)
    assert_alike(pair, read_sentences(corpus))
    before, after = (tagger.tag_probabilities(plain) for tagger in pair)
    np.testing.assert_allclose(after, before, atol=3e-3)
    assert before[:, 0].min() < 0.9
    assert (pair[0].types, pair[0].needs) == (pair[1].types, pair[1].needs)


@settings(max_examples=15)
@given(st.lists(SENTENCES, max_size=5))
@example([])
@example([Sentence([])])
@example([Sentence(["Ada"])])
@example([Sentence(LONG, document=0), Sentence(["Oslo"], document=0)])
def test_empty_one_word_and_very_long_input_is_tagged_alike(pair, sentences):
    assert_alike(pair, sentences)
