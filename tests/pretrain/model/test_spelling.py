import random
from itertools import product

import torch
from tokenizers import Tokenizer, models

from entitype.common.pieces import WordPieces
from entitype.pretrain.model.spelling import Spelling

CHUNKS = ["".join(letters) for size in (1, 2) for letters in product("abAßİ", repeat=size)]
PIECES = ["[UNK]", "[MASK]", *CHUNKS, *(f"##{chunk}" for chunk in CHUNKS)]
IDS = {piece: number for number, piece in enumerate(PIECES)}


def keys_of(pieces, row_starts=(0,), model=None):
    model = model or models.WordPiece(IDS, unk_token="[UNK]")
    spelling = Spelling.of(WordPieces(Tokenizer(model).to_str()))
    starts = torch.tensor([place in row_starts for place in range(len(pieces))])
    return spelling(torch.tensor([IDS[piece] for piece in pieces]), starts)[0].tolist()


def test_words_share_a_key_exactly_if_they_differ_only_in_case_or_in_how_they_are_cut():
    draw = random.Random(0)
    words = [draw.choices(CHUNKS, k=draw.randint(1, 4)) for _ in range(3000)]
    keys = keys_of([f"{'##' * bool(n)}{chunk}" for word in words for n, chunk in enumerate(word)])
    folded = ["".join(word).casefold() for word in words for _ in word]
    assert len(set(zip(keys, folded, strict=True))) == len(set(keys)) == len(set(folded))
    assert len(set(folded)) < len({tuple(word) for word in words})


def test_a_word_never_goes_on_into_the_next_row():
    assert keys_of(["a", "##b", "##a"], row_starts=(0, 2)) == keys_of(["a", "##b", "a"])


def test_a_word_of_any_length_has_a_key():
    assert len(set(keys_of(["a", *["##ab"] * 300]))) == 1


def test_without_a_mark_for_later_pieces_each_is_a_word():
    first, second, third = keys_of(["a", "##b", "A"], model=models.BPE(IDS, []))
    assert first == third != second
