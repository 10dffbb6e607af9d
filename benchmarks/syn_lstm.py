"""Syn-LSTM-CRF training at the paper's sizes, as a share of the fp32 matmul rate.

The time is that of the trainer's own epochs: batching, features, GCN, cell, CRF and optimiser.
The work counted is only that of the layers' matrix products on real tokens.
"""

import argparse
from functools import partial
from statistics import median

from benchmarks.harness import DATA, against, cpu_seconds, existing, matmul_rate, report, side

TARGET = 0.45


def arithmetic(settings, tags: int, sentences: list) -> float:
    """Operations for one batch. A weight costs 2 a use going forward, and 4 going back.

    The character LSTM reads each distinct word once, and is credited with no more than that.
    """
    inputs, units = settings.inputs, settings.network.units
    spelling = inputs.character_units * inputs.character_directions
    graph = inputs.word_width + spelling + inputs.relation_width
    words = graph + inputs.pos_width
    a_token = settings.network.gcn_layers * graph**2 + 2 * units * (4 * (words + graph) + tags)
    a_later_token = 2 * units * 6 * units
    a_character = 4 * spelling * (inputs.character_width + inputs.character_units)

    tokens = [token for sentence in sentences for token in sentence.tokens]
    return 6.0 * (
        a_token * len(tokens)
        + a_later_token * (len(tokens) - len(sentences))
        + a_character * sum(map(len, set(tokens)))
    )


def ours(corpus: str, rounds: int, batches: int) -> dict:
    """Rounds of training alternate with the matrix product, so that both meet the same machine."""
    import numpy as np

    from entitype.finetune.features.vocabulary import Vocabulary
    from entitype.finetune.models.network import TaggerNetwork
    from entitype.finetune.settings import load
    from entitype.finetune.training.epochs import Trainer
    from entitype.formats.labelled import read_sentences

    settings = load("paper", flags={"model": "syn-lstm-crf"})
    sentences, size = read_sentences(corpus), settings.training.batch
    network = TaggerNetwork(settings, settings.feature_specs, Vocabulary.learn(sentences))
    examples = network.examples(sentences, name=corpus, reused=False)
    trainer, rng = Trainer(network, settings), np.random.default_rng(0)
    trainer.train_epoch(examples.only(np.arange(size)), 1)

    seconds = tokens = work = 0.0
    rates = [matmul_rate()]
    for number in range(1, rounds + 1):
        part = examples.only(rng.permutation(len(sentences))[: batches * size])
        seconds += cpu_seconds(partial(trainer.train_epoch, part, number))
        rates.append(matmul_rate())
        tokens, chosen = tokens + part.tokens, part.sentences
        for start in range(0, len(chosen), size):
            work += arithmetic(settings, network.tags.size, chosen[start : start + size])
    return {
        "tokens_per_second": tokens / seconds,
        "mflop_per_token": work / tokens / 1e6,
        "matmul_gflops": median(rates) / 1e9,
        "share_of_matmul_rate": against(work / seconds / median(rates), TARGET),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", default=DATA / "ner/es_ancora/train.conllu.gz")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--batches", type=int, default=20, help="in each round")
    options = parser.parse_args()
    figures = side("syn_lstm.ours", existing(options.corpus), options.rounds, options.batches)
    report("Syn-LSTM-CRF training, the paper's sizes", figures)


if __name__ == "__main__":
    main()
