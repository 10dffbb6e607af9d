"""Small corpora written straight into the shard format. A name's type follows from its pieces."""

from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import torch
from tokenizers import Tokenizer, models, pre_tokenizers

from entitype.common.files import fingerprint
from entitype.common.masking import MaskingRates, mask_rows
from entitype.common.names.corpus import name_table
from entitype.common.pieces import TOKENIZER_FILE, WordPieces
from entitype.common.shards import (
    CORPUS,
    NAME_TABLE_FOLDER,
    NAMES_FILE,
    NAMES_SCHEMA,
    SCHEMA,
    Corpus,
)
from entitype.pretrain.model.lexicon import COLUMNS, WordCounts
from entitype.pretrain.model.spelling import Spelling

LABELS = ["/person", "/location", "/date"]
CUES = ["met", "in", "during"]
NAMES = [["Ada", "Berg", "Kim"], ["Oslo", "Lyon", "Orla"], ["May", "June", "1998"]]
PLAIN = ["the", "river", "sang", "left", "a", "wet", "pier", "and", "she", ".", "##s", "##ian"]
VOCABULARY = ["[UNK]", "[MASK]", *CUES, *(name for names in NAMES for name in names), *PLAIN]
OPEN_LABELS = {"Ada": ["pilot", "test pilot"], "Oslo": ["port"], "pier": ["structure"]}
MASK_ID = 1
TITLES = [(label, name) for label in (0, 1) for name in NAMES[label]]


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
    names = [(m, "name", LABELS[m["label"]]) for m in mentions]
    piers = [n for n, (w, after) in enumerate(pairwise(words)) if w == "pier" and after[0] != "#"]
    terms = [({"piece_start": n, "piece_end": n + 1}, "term", None) for n in piers]
    opened = [
        {**span, "kind": kind, "type": name, "labels": labels}
        for span, kind, name in sorted(names + terms, key=lambda one: one[0]["piece_start"])
        if (labels := OPEN_LABELS.get(words[span["piece_start"]]))
    ]
    pieces = [VOCABULARY.index(word) for word in words]
    return {"id": number, "pieces": pieces, "mentions": mentions, "open_mentions": opened}


def make_rows(count, first=0):
    random = np.random.default_rng(first)
    return [make_row(first + n, random.integers(1, 4, random.integers(1, 9))) for n in range(count)]


def written_row(number, text):
    """A row from words between spaces. A mention is `Ada_Berg/0`, or with its kind `May/2/date`.

    `Orla/?` is an untyped name, and `wet_pier/term` a term. Open labels follow a colon, as in
    `Ada/0:pilot:actor`.
    """
    cut, row = word_pieces().cut, {"id": number, "pieces": [], "mentions": [], "untyped": []}
    spellings, row["open_mentions"] = [], []
    for part in text.split():
        part, *labels = part.split(":")
        words, *about = part.split("/")
        span = {"piece_start": len(spellings)}
        for word in words.split("_"):
            row["pieces"] += (pieces := cut(word))
            spellings += [word] if len(pieces) == 1 else [VOCABULARY[piece] for piece in pieces]
        span["piece_end"] = len(spellings)
        if labels:
            name = LABELS[int(about[0])] if about[0].isdigit() else None
            kind = "term" if about == ["term"] else "name"
            row["open_mentions"].append({**span, "kind": kind, "type": name, "labels": labels})
        if about == ["?"]:
            row["untyped"].append(span)
        elif about and about != ["term"]:
            found = {"kind": [*about, "name"][1], "source": "link", "primary": False}
            row["mentions"].append({**span, **found, "label": int(about[0])})
    return row | {"spellings": spellings}


def write_corpus(folder, train, validation=(), titles=TITLES, labels=LABELS):
    """`train` and `validation` each hold a list of rows for every shard."""
    folder.mkdir(parents=True)
    shards = {"train": [], "validation": []}
    for split, parts in ("train", train), ("validation", validation):
        for number, rows in enumerate(parts):
            name = f"{split}-{number}.parquet"
            pq.write_table(whole_rows(rows), folder / name)
            pieces = sum(len(row["pieces"]) for row in rows)
            shards[split].append({"file": name, "rows": len(rows), "pieces": pieces})
    (folder / TOKENIZER_FILE).write_text(word_pieces().serialized)
    names = [
        {"label": n, "pieces": [*map(VOCABULARY.index, t.split())], "last_word": t.count(" ")}
        for n, t in titles
    ]
    pq.write_table(pa.Table.from_pylist(names, NAMES_SCHEMA), folder / NAMES_FILE)
    body = {"labels": labels, "shards": shards, "max_pieces": 512}
    body["source"] = {"kind": "wikimedia", "licence": "CC BY-SA 4.0"}
    counted = {"format_version": 1, "fingerprint": fingerprint(train, validation, titles, labels)}
    name_table(Corpus(folder, body | counted)).save(folder / NAME_TABLE_FOLDER)
    body |= {"fingerprint": fingerprint(train, validation), "masking": MaskingRates().model_dump()}
    CORPUS.write(folder, body)
    return folder


def whole_rows(rows):
    """With their text, words, sentences and stored masks."""
    whole = []
    for row in map(_with_text, rows):
        table = pa.Table.from_pylist([row], SCHEMA)
        masked = mask_rows(table, rates=MaskingRates(), mask_id=MASK_ID, seed=99)
        whole.append({**row, "input_ids": masked.input_ids, "labels": masked.labels})
    return pa.Table.from_pylist(whole, SCHEMA)


def _with_text(row):
    """A full stop ends a sentence, and a mention's entity is its text."""
    spellings = row.get("spellings") or [VOCABULARY[piece] for piece in row["pieces"]]
    text, starts, ends, firsts = "", [], [], []
    for place, spelling in enumerate(spellings):
        if not spelling.startswith("##"):
            text += " " * bool(text)
            firsts.append(place)
        starts.append(len(text))
        text += spelling.removeprefix("##")
        ends.append(len(text))

    def placed(span):
        start, end = starts[span["piece_start"]], ends[span["piece_end"] - 1]
        return {"start": start, "end": end, "entity": text[start:end], **span}

    words = text.split()
    return row | {
        "text": text,
        "word_starts": [starts[first] for first in firsts],
        "word_ends": [ends[after - 1] for after in [*firsts[1:], len(ends)]],
        "word_pieces": firsts,
        "sentence_ends": [n for n, word in enumerate(words, 1) if word == "." or n == len(words)],
        **{
            name: list(map(placed, row.get(name, [])))
            for name in ("mentions", "untyped", "open_mentions")
        },
    }
