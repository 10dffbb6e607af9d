"""Features and their vectors, without a tagger around them."""

import shutil

import numpy as np
import torch

from entitype.finetune import Tagger
from entitype.finetune.features.stack import FEATURES
from entitype.finetune.features.vocabulary import Vocabulary
from entitype.finetune.settings import InputSettings
from entitype.formats.evaluation import score
from entitype.formats.labelled import read_sentences
from entitype.formats.sentences import Sentence
from entitype.runtime.features.text import Text
from tests.finetune.toy import train, write_corpus

# A zero-width space and a soft hyphen, which many tokenizers drop.
INVISIBLE = ["Ada", "\u200b", "\u00ad", "Oslo"]


def build(name, argument, **settings):
    vocabulary = Vocabulary.learn([Sentence(["Ada"])])
    return FEATURES[name](str(argument), InputSettings(**settings), vocabulary).eval()


@torch.no_grad()
def vectors(feature, documents):
    """What the tagger would be given for all the words."""
    sentences = [Sentence(s, document=n) for n, document in enumerate(documents) for s in document]
    text = Text.of(sentences, reused=False)
    return feature(feature.prepare(text), np.arange(len(text.form_of)))


def train_and_move(folder, name, source, *overrides):
    """Train on a copy of `source`, delete the copy, and return the moved tagger and the metrics."""
    copy = folder / "source"
    (shutil.copytree if source.is_dir() else shutil.copyfile)(source, copy)
    corpus = write_corpus(folder / "train.conllu")
    metrics = train(folder / "out", corpus, f"features={name}:{copy}", *overrides, dev=corpus)
    shutil.rmtree(copy) if copy.is_dir() else copy.unlink()
    return Tagger.load((folder / "out").rename(folder / "moved")), metrics


def assert_tags_as_it_did(folder, tagger, metrics):
    gold = read_sentences(folder / "train.conllu")
    predicted = [[entity.span for entity in found] for found in tagger.predict(gold)]
    assert score(gold, predicted).f1 == metrics["dev"]["f1"] > 50
    # Only these kinds of file are fetched when a tagger is loaded from the hub.
    kinds = {path.suffix for path in (folder / "moved").rglob("*") if path.is_file()}
    assert kinds <= {".json", ".safetensors", ".npy", ".md"}
