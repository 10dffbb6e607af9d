"""BiLSTM-CRF training and tagging on WNUT17, beside Flair.

Both learn 100-wide words under 128 units and a BIOES CRF, with fused Adam, clipping and dropout,
from batches of 32 that are sorted alike. Flair is spared its trainer, its extra projection and
the making of its Sentence objects, and tags at the best of three batch sizes.
"""

import argparse
import json
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness import DATA, against, cpu_seconds, existing, report, side

TARGET = 2.5
WORD_WIDTH, UNITS, BATCH, SORTED_BATCHES = 100, 128, 32, 4
LEARNING_RATE, CLIP = 0.004, 5.0
_WARM_UP = 2 * BATCH


def ours(corpus_file: str) -> dict:
    import numpy as np

    from entitype.finetune.features.vocabulary import Vocabulary
    from entitype.finetune.models.network import TaggerNetwork
    from entitype.finetune.settings import load
    from entitype.finetune.training.epochs import Trainer
    from entitype.formats.sentences import Sentence, Span

    train, test = (
        [Sentence(tokens, [Span(*span) for span in spans]) for tokens, spans in part]
        for part in json.loads(Path(corpus_file).read_text())
    )
    flags = {
        "model": "bilstm-crf",
        "features": "word",
        "inputs.word_width": WORD_WIDTH,
        "inputs.lower_case": False,
        "inputs.zero_digits": False,
        "network.units": UNITS,
        "training.optimiser": "adam",
        "training.learning_rate": LEARNING_RATE,
        "training.clip": CLIP,
        "training.batch": BATCH,
        "training.sorted_batches": SORTED_BATCHES,
    }
    settings = load(flags=flags)
    network = TaggerNetwork(settings, settings.feature_specs, Vocabulary.learn(train))
    examples = network.examples(train, name="train", reused=False)
    trainer = Trainer(network, settings)

    def tag() -> None:
        examples = network.examples(test, name="test", reused=False)
        network.crf.decoder().assess(network.tag_scores(examples), examples.lengths)

    trainer.train_epoch(examples.only(np.arange(_WARM_UP)), 1)
    return {
        "training": cpu_seconds(lambda: trainer.train_epoch(examples, 2)),
        "tagging": min(cpu_seconds(tag) for _ in range(3)),
    }


def peer(corpus_file: str) -> dict:
    import torch
    from flair.data import Corpus, Sentence
    from flair.embeddings import OneHotEmbeddings
    from flair.models import SequenceTagger
    from flair.training_utils import store_embeddings

    def labelled(tokens: list[str], spans: list) -> Sentence:
        sentence = Sentence(tokens)
        for start, end, kind in spans:
            sentence[start:end].add_label("ner", kind)
        return sentence

    train, test = json.loads(Path(corpus_file).read_text())
    train, test = [labelled(*pair) for pair in train], [Sentence(tokens) for tokens, _ in test]
    corpus = Corpus(train, [], [], sample_missing_splits=False)
    words = OneHotEmbeddings.from_corpus(corpus, min_freq=1, embedding_length=WORD_WIDTH)
    types = corpus.make_label_dictionary("ner")
    tagger = SequenceTagger(words, types, "ner", hidden_size=UNITS, reproject_embeddings=False)
    adam = torch.optim.Adam(tagger.parameters(), LEARNING_RATE, fused=True)

    def train_epoch(sentences: list[Sentence]) -> None:
        shuffled = [sentences[number] for number in torch.randperm(len(sentences))]
        for pool in _groups(shuffled, BATCH * SORTED_BATCHES):
            for batch in _groups(sorted(pool, key=len), BATCH):
                loss, _ = tagger.forward_loss(batch)
                loss.backward()
                torch.nn.utils.clip_grad_norm_(tagger.parameters(), CLIP)
                adam.step()
                adam.zero_grad()
                store_embeddings(batch, "none")

    tagger.train()
    train_epoch(train[:_WARM_UP])
    training = cpu_seconds(lambda: train_epoch(train))
    tagger.eval()
    ways = [partial(tagger.predict, test, mini_batch_size=size) for size in (32, 128, 512)]
    return {"training": training, "tagging": min(map(cpu_seconds, ways))}


def _groups(items: list, size: int) -> list[list]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def main() -> None:
    from entitype.formats.labelled import read_sentences

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--train", default=DATA / "ner/wnut17/train.conll")
    parser.add_argument("--test", default=DATA / "ner/wnut17/test.conll")
    parser.add_argument("--sentences", type=int, help="use only so many of each file")
    options = parser.parse_args()
    parts = {
        work: read_sentences(existing(path))[: options.sentences]
        for work, path in (("training", options.train), ("tagging", options.test))
    }
    with TemporaryDirectory() as folder:
        corpus = Path(folder) / "corpus.json"
        corpus.write_text(json.dumps([[(s.tokens, s.entities) for s in p] for p in parts.values()]))
        mine, theirs = side("bilstm.ours", corpus), side("bilstm.peer", corpus, peer=True)

    tokens = {work: sum(len(s.tokens) for s in part) for work, part in parts.items()}
    figures = {
        name: {f"{work}_tokens_per_second": tokens[work] / one[work] for work in parts}
        | {"peak_memory_mb": one["peak_memory_mb"]}
        for name, one in (("entitype", mine), ("Flair", theirs))
    }
    figures |= {f"{w}_times_as_fast": against(theirs[w] / mine[w], TARGET) for w in parts}
    report("BiLSTM-CRF training and tagging", figures)


if __name__ == "__main__":
    main()
