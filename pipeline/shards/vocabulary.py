"""The corpus's word pieces: from the hub, from a file, or trained on its own text."""

import string
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, trainers

from entitype.common.errors import InputError
from entitype.common.pieces import TOKENIZER_FILE, WordPieces
from entitype.common.text import read_text
from entitype.pipeline.columns.characters import Joined
from entitype.pipeline.columns.hashing import numbered, span_hashes
from entitype.pipeline.columns.strings import slices
from entitype.pipeline.shards.words import word_spans

SPECIAL_PIECES = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
_WORD_LIST = "vocab.txt"
_ALPHANUMERIC = string.ascii_letters + string.digits
_ASCII = {*_ALPHANUMERIC, *string.punctuation, *(f"##{sign}" for sign in _ALPHANUMERIC)}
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
        text = _bert_tokenizer({piece: index for index, piece in enumerate(lines)}).to_str()
    return WordPieces(text, source=str(path))


def train_vocabulary(texts: Iterable[str], size: int) -> WordPieces:
    """At most `size` cased WordPiece pieces. The same texts, in any order, give the same ones.

    The library's trainer breaks ties between merges by the ids of their parts, and numbers the
    characters in the order of a hash table. Handing it the alphabet, in order, fixes those ids.
    """
    words = _count_words(texts)
    symbols: Counter[str] = Counter()
    for word, count in words.items():
        for character in word:
            symbols[character] += count
    inner = {character for word in words for character in word[1:]}
    alphabet: list[str] = []
    for character in sorted(symbols, key=lambda character: (-symbols[character], character)):
        if len(alphabet) < size * 2 // 3 and (symbols[character] > 1 or character.isascii()):
            alphabet += [character, f"##{character}"] if character in inner else [character]

    known = set(alphabet)
    if size >= 4 * len(_ASCII):  # users' text has these, whether or not a small sample does
        known |= _ASCII
    learner = Tokenizer(models.WordPiece(unk_token="[UNK]"))
    learner.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    learner.train_from_iterator(
        _repeated({word: count for word, count in words.items() if known.issuperset(word)}),
        trainers.WordPieceTrainer(
            vocab_size=size,
            min_frequency=2,
            special_tokens=SPECIAL_PIECES + sorted(known),
            show_progress=False,
        ),
    )
    return WordPieces(_bert_tokenizer(learner.get_vocab()).to_str())


def _bert_tokenizer(pieces: dict[str, int]) -> Tokenizer:
    tokenizer = Tokenizer(models.WordPiece(pieces, unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.BertNormalizer(lowercase=False, strip_accents=False)
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.decoder = decoders.WordPiece()
    tokenizer.add_special_tokens([piece for piece in SPECIAL_PIECES if piece in pieces])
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
    blank = _bert_tokenizer({"[UNK]": 0})
    words: Counter[str] = Counter()
    for word, count in spelled.items():
        if word.isascii() and (word.isalnum() or (len(word) == 1 and word.isprintable())):
            words[word] += count
            continue
        normal = blank.normalizer.normalize_str(word)
        for part, _ in blank.pre_tokenizer.pre_tokenize_str(normal):
            words[part] += count
    return Counter({word: count for word, count in words.items() if len(word) <= _LONGEST_WORD})


def _repeated(counts: dict[str, int]) -> Iterator[str]:
    """The trainer takes no counts, only text."""
    for word, count in counts.items():
        for done in range(0, count, 1000):
            yield f"{word} " * min(1000, count - done)


def _download(name: str) -> Path:
    from huggingface_hub import hf_hub_download

    failure = ""
    for cached_only in (True, False):
        for file in (TOKENIZER_FILE, _WORD_LIST):
            try:
                return Path(hf_hub_download(name, file, local_files_only=cached_only))
            except Exception as error:  # the library passes on its HTTP client's errors
                failure = type(error).__name__
    raise InputError(
        f"The tokenizer {name} is no file, and could not be fetched from the Hugging Face hub "
        f"({failure}). Give a {TOKENIZER_FILE} file, or use --tokenizer train, which needs no hub."
    )
