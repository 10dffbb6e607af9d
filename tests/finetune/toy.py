"""A made-up labelled corpus with trees, small enough to learn in a second."""

import random

import torch
from tokenizers import Tokenizer, models, pre_tokenizers

from entitype.common.pieces import WordPieces
from entitype.finetune import settings as tagger_settings
from entitype.finetune.training.run import train_tagger
from entitype.pretrain import Encoder
from entitype.pretrain.encoder.convolutional import Convolutional
from entitype.pretrain.model.settings import ModelSettings
from tests.pretrain.corpora import word_counts

NAMES = {
    "PER": ["Ada", "Ada Berg", "Jon Lie", "Mira", "Tomas Holt Vik"],
    "LOC": ["Oslo", "Lyon", "New Orla", "Bergen"],
}
VERBS = ["left", "visited", "praised", "painted"]
SMALL = [
    "inputs.word_width=12",
    "inputs.shape_width=4",
    "inputs.character_width=6",
    "inputs.character_filters=8",
    "inputs.character_units=4",
    "inputs.pos_width=4",
    "inputs.relation_width=4",
    "network.units=12",
    "network.gcn_width=12",
    "network.input_dropout=0.2",
    "network.output_dropout=0.2",
    "training.batch=8",
    "training.learning_rate=0.03",
    "epochs=5",
    "held_out_share=0.1",
    "refit=false",
    "parser_epochs=4",
]


def write_corpus(path, sentences=60, seed=0):
    """CoNLL-U sentences like "Ada Berg left Oslo .", five to a document."""
    rng, lines = random.Random(seed), []
    for number in range(sentences):
        person, place = (rng.choice(NAMES[kind]).split() for kind in ("PER", "LOC"))
        verb = len(person) + 1
        rows = [
            *_name(person, "PER", 1, verb, "nsubj"),
            (rng.choice(VERBS), "VERB", 0, "root", "O"),
            *_name(place, "LOC", verb + 1, verb, "obj"),
            (".", "PUNCT", verb, "punct", "O"),
        ]
        lines += ["# newdoc"] * (number % 5 == 0)
        for index, (word, pos, head, relation, tag) in enumerate(rows, 1):
            lines.append(f"{index}\t{word}\t_\t{pos}\t_\t_\t{head}\t{relation}\t_\tNER={tag}")
        lines.append("")
    path.write_text("\n".join(lines) + "\n")
    return path


def write_encoder(folder):
    """An untrained encoder whose pieces are single letters."""
    letters = sorted(set("".join([*NAMES["PER"], *NAMES["LOC"], *VERBS, "."])) - {" "})
    pieces = ["[UNK]", "[MASK]", *letters, *(f"##{letter}" for letter in letters)]
    tokenizer = Tokenizer(models.WordPiece({p: n for n, p in enumerate(pieces)}, unk_token="[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    shape = ModelSettings(
        width=8, layers=2, residual_layers="all", heads=2, feed_forward=8, window=64, lexicon=True
    )
    torch.manual_seed(0)
    encoder = Encoder(Convolutional(shape, WordPieces(tokenizer.to_str()), ["/person"]))
    encoder.model.network.lexicon.fill(word_counts(dict.fromkeys(VERBS, 5), encoder.pieces))
    encoder.save(folder)
    return folder


def write_vectors(path):
    rng = random.Random(0)
    words = ["ada", "oslo", "Lyon", "Paris", *VERBS, "."]
    path.write_text("".join(f"{w} {rng.random():.4f} {rng.random():.4f}\n" for w in words))
    return path


def train(out, corpus, *overrides, config=None, **files):
    settings = tagger_settings.load(config, [*SMALL, *overrides])
    return train_tagger(settings, out, train=corpus, **files)


def _name(words, kind, first, verb, relation):
    rest = [(word, "PROPN", first, "flat", f"I-{kind}") for word in words[1:]]
    return [(words[0], "PROPN", verb, relation, f"B-{kind}"), *rest]
