"""The corpus's word pieces: from the hub, from a file, or trained on its own text."""

import string
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain, islice, repeat
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, trainers

from entitype.common.hub import downloading
from entitype.common.pieces import TOKENIZER_FILE, WordPieces
from entitype.common.text import read_text
from entitype.pipeline.columns.characters import Joined
from entitype.pipeline.columns.hashing import numbered, span_hashes
from entitype.pipeline.columns.strings import slices
from entitype.pipeline.shards.words import word_spans

SPECIAL_PIECES = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
_WORD_LIST = "vocab.txt"
_INNER = "##"  # marks a piece that continues a word
_ALPHANUMERIC = string.ascii_letters + string.digits
_ASCII = {*_ALPHANUMERIC, *string.punctuation, *(_INNER + sign for sign in _ALPHANUMERIC)}
_TEXTS_AT_ONCE = 200
_LONGEST_WORD = 100  # WordPiece gives [UNK] for a longer one


def load_vocabulary(name: str) -> WordPieces:
    """A tokenizer.json, a vocab.txt, a folder that holds one, or a model on the hub."""
    path = Path(name).expanduser()
    if path.is_dir():
        held = [path / file for file in (TOKENIZER_FILE, _WORD_LIST) if (path / file).is_file()]
        path = held[0] if held else path / TOKENIZER_FILE
    elif not path.exists() and path.suffix not in (".json", ".txt") and not path.is_absolute():
        path = _download(name)
    text = read_text(path)
    if not text.lstrip().startswith("{") and "[UNK]" in (lines := text.split("\n")):
        text = _bert_tokenizer(lines).to_str()
    return WordPieces(text, source=str(path))


def train_vocabulary(texts: Iterable[str], size: int) -> WordPieces:
    """At most `size` cased WordPiece pieces. The same texts, in any order, give the same ones.

    The trainer breaks ties by the characters' ids, which it would choose at random. Giving it the
    alphabet as special tokens fixes them.
    """
    words = _count_words(texts)
    alphabet = _alphabet(words, size)
    trainer = trainers.WordPieceTrainer(
        vocab_size=size,
        min_frequency=2,
        special_tokens=SPECIAL_PIECES + sorted(alphabet),
        show_progress=False,
    )
    spelled = (repeat(word, count) for word, count in words.items() if alphabet.issuperset(word))
    trained = Tokenizer(models.WordPiece())
    trained.train_from_iterator(chain.from_iterable(spelled), trainer)
    ids: dict[str, int] = trained.get_vocab()
    return WordPieces(_bert_tokenizer(sorted(ids, key=ids.__getitem__)).to_str())


def _alphabet(words: Counter[str], size: int) -> set[str]:
    """The pieces of one character. The commonest characters get two thirds of `size` at most."""
    counts: Counter[str] = Counter()
    for word, count in words.items():
        for character in word:
            counts[character] += count
    inner = {character for word in words for character in word[1:]}
    alphabet: set[str] = set()
    for character in sorted(counts, key=lambda character: (-counts[character], character)):
        if len(alphabet) < size * 2 // 3 and (counts[character] > 1 or character.isascii()):
            alphabet |= {character, _INNER + character} if character in inner else {character}
    # Users' text has all of ASCII, whether or not a small sample does.
    return alphabet | _ASCII if size >= 4 * len(_ASCII) else alphabet


def _bert_tokenizer(pieces: list[str]) -> Tokenizer:
    numbers = {piece: number for number, piece in enumerate(pieces)}
    tokenizer = Tokenizer(models.WordPiece(numbers, unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.BertNormalizer(lowercase=False, strip_accents=False)
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.decoder = decoders.WordPiece()
    tokenizer.add_special_tokens([piece for piece in SPECIAL_PIECES if piece in numbers])
    return tokenizer


def _count_words(texts: Iterable[str]) -> Counter[str]:
    """Count words as the finished tokenizer will meet them."""
    spelled, rest = Counter[str](), iter(texts)
    while some := list(islice(rest, _TEXTS_AT_ONCE)):
        joined = Joined.of(some)
        starts, ends = word_spans(joined.codes, joined.starts)
        numbers, firsts = numbered(span_hashes(joined.codes, starts, ends))
        distinct = slices(joined.text, starts[firsts], ends[firsts])
        spelled.update(dict(zip(distinct, np.bincount(numbers).tolist(), strict=True)))
    blank = _bert_tokenizer(["[UNK]"])
    words: Counter[str] = Counter()
    for word, count in spelled.items():
        if word.isascii() and (word.isalnum() or (len(word) == 1 and word.isprintable())):
            words[word] += count
            continue
        normal = blank.normalizer.normalize_str(word)
        for part, _ in blank.pre_tokenizer.pre_tokenize_str(normal):
            words[part] += count
    return Counter({word: count for word, count in words.items() if len(word) <= _LONGEST_WORD})


def _download(name: str) -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import RemoteEntryNotFoundError

    for file in (TOKENIZER_FILE, _WORD_LIST):
        # A download sets up an HTTP client even if it is told to use only local files.
        with suppress(ValueError):  # no id of a model
            if isinstance(cached := try_to_load_from_cache(name, file), str):
                return Path(cached)
    remedy = f"Give a {TOKENIZER_FILE} file, or use --tokenizer train, which needs no hub."
    with downloading(name, f"The tokenizer {name} is no file", remedy):
        with suppress(RemoteEntryNotFoundError):
            return Path(hf_hub_download(name, TOKENIZER_FILE))
        return Path(hf_hub_download(name, _WORD_LIST))
