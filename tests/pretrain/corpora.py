"""Small corpora written straight into the shard format. A name's type follows from its pieces."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import torch
from tokenizers import Tokenizer, models, pre_tokenizers

from entitype.common.files import fingerprint
from entitype.common.masking import MaskingRates, mask_rows
from entitype.common.pieces import TOKENIZER_FILE, WordPieces
from entitype.common.shards import CORPUS, NAMES_FILE, NAMES_SCHEMA, SCHEMA
from entitype.pretrain.model.lexicon import COLUMNS, WordCounts
from entitype.pretrain.model.spelling import Spelling

LABELS = ["/person", "/location", "/date"]
CUES = ["met", "in", "during"]
NAMES = [["Ada", "Berg", "Kim"], ["Oslo", "Lyon", "Orla"], ["May", "June", "1998"]]
PLAIN = ["the", "river", "sang", "left", "a", "wet", "pier", "and", "she", ".", "##s", "##ian"]
VOCABULARY = ["[UNK]", "[MASK]", *CUES, *(name for names in NAMES for name in names), *PLAIN]
MASK_ID = 1


def word_pieces():
    ids = {piece: number for number, piece in enumerate(VOCABULARY)}
    tokenizer = Tokenizer(models.WordPiece(ids, unk_token="[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    return WordPieces(tokenizer.to_str())


def key_of(word):
    """What a stored lexicon files a word under."""
    key = 0
    for letter in reversed(word.casefold()):
        key = key * 0x9E3779B97F4A7C15 + ord(letter)
    return int(np.uint64(key % 2**64).view(np.int64))


def word_counts(plain, pieces=None):
    """A lexicon that has seen each word so often outside names."""
    keys, seen = zip(*sorted((key_of(word), count) for word, count in plain.items()), strict=True)
    counts = torch.zeros(len(keys), COLUMNS, dtype=torch.uint8)
    counts[:, 0] = torch.tensor(seen)
    spelling = Spelling.of(pieces or word_pieces()).pieces
    return WordCounts(spelling, torch.tensor(keys), counts, torch.arange(len(LABELS)))


def make_row(number, mention_sizes, plain=4):
    """A row with a cue and a name of each size, between up to `plain` other words."""
    random = np.random.default_rng(number)
    words, mentions = ["the"], []
    for size in mention_sizes:
        label = int(random.integers(len(LABELS)))
        words += [*random.choice(PLAIN, random.integers(plain + 1)), CUES[label]]
        span = {"piece_start": len(words), "piece_end": len(words) + int(size)}
        found = {"kind": "date" if LABELS[label] == "/date" else "name", "source": "link"}
        mentions.append({**span, **found, "label": label, "primary": bool(random.integers(2))})
        words += list(random.choice(NAMES[label], size))
    return {"id": number, "pieces": [VOCABULARY.index(w) for w in words], "mentions": mentions}


def make_rows(count, first=0):
    random = np.random.default_rng(first)
    return [make_row(first + n, random.integers(1, 4, random.integers(1, 9))) for n in range(count)]


def write_corpus(folder, train, validation=()):
    """`train` and `validation` each hold a list of rows for every shard."""
    folder.mkdir(parents=True)
    shards = {"train": [], "validation": []}
    for split, parts in ("train", train), ("validation", validation):
        for number, rows in enumerate(parts):
            name = f"{split}-{number}.parquet"
            pq.write_table(_with_stored_masks(rows), folder / name)
            pieces = sum(len(row["pieces"]) for row in rows)
            shards[split].append({"file": name, "rows": len(rows), "pieces": pieces})
    (folder / TOKENIZER_FILE).write_text(word_pieces().serialized)
    names = [
        {"label": label, "pieces": [VOCABULARY.index(name)], "last_word": 0}
        for label in (0, 1)
        for name in NAMES[label]
    ]
    pq.write_table(pa.Table.from_pylist(names, NAMES_SCHEMA), folder / NAMES_FILE)
    body = {"fingerprint": fingerprint(train, validation), "labels": LABELS, "shards": shards}
    CORPUS.write(folder, {**body, "max_pieces": 512, "masking": MaskingRates().model_dump()})
    return folder


def _with_stored_masks(rows):
    stored = []
    for row in rows:
        table = pa.Table.from_pylist([row], SCHEMA)
        masked = mask_rows(table, rates=MaskingRates(), mask_id=MASK_ID, seed=99)
        stored.append({**row, "input_ids": masked.input_ids, "labels": masked.labels})
    return pa.Table.from_pylist(stored, SCHEMA)
