"""The pieces of many words at once."""

from itertools import chain

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer, models

from entitype.common.arrays import Integers
from entitype.common.pieces import WordPieces, plain_form
from entitype.pipeline.columns.characters import Codes, Joined
from entitype.pipeline.columns.hashing import Slots
from entitype.pipeline.columns.strings import Flags, Strings, flattened, holds, lengths
from entitype.pipeline.columns.trie import Trie, longest
from entitype.pipeline.kernels import kernel


class PieceCutter:
    """Gives what `cut_anew` does, and calls it only for words other than ASCII letters and digits.

    WordPiece takes the longest piece each time. The trie's groups are first and later pieces.
    """

    def __init__(self, vocabulary: WordPieces) -> None:
        tokenizer = Tokenizer.from_str(vocabulary.serialized)
        model, form = tokenizer.model, plain_form(tokenizer)
        self._cut_anew, self._form, self._longest_word = vocabulary.cut_anew, form or str, 0
        first, later = dict[str, int](), dict[str, int]()
        if form and isinstance(model, models.WordPiece):
            self._longest_word = model.max_input_chars_per_word
            first, prefix = tokenizer.get_vocab(False), model.continuing_subword_prefix
            later = {one[len(prefix) :]: first[one] for one in first if one.startswith(prefix)}
        groups, pieces = flattened([list(first), list(later)])
        usable = holds(str.isalnum, pieces)
        self._trie = Trie(pieces[usable], groups[usable])
        self._ids = np.zeros(len(self._trie.is_whole), np.int32)
        self._ids[self._trie.numbers] = np.array([*first.values(), *later.values()])[usable]

    def cut(self, words: Strings) -> tuple[NDArray[np.int32], Integers]:
        """All their pieces end to end, and how many each has."""
        is_plain = holds(str.isascii, words) & (lengths(words) <= self._longest_word)
        is_plain &= holds(str.isalnum, words)
        plain, trie = Joined.of(list(map(self._form, words[is_plain].tolist()))), self._trie
        sizes, found = np.zeros(len(words), np.int64), np.zeros(len(plain.starts), np.int64)
        spans = np.empty((3, len(plain.codes)), np.int64)
        _match(trie.slots, trie.is_whole, plain.codes, plain.starts, plain.ends, spans, found)
        matched = self._ids[trie.numbers_at(plain.codes, *spans[:, : found.sum()])]
        sizes[is_plain] = found

        others = sizes == 0
        cut = list(map(self._cut_anew, words[others].tolist()))
        sizes[others] = lengths(cut)
        of_others, pieces = others.repeat(sizes), np.empty(sizes.sum(), np.int32)
        pieces[of_others], pieces[~of_others] = list(chain.from_iterable(cut)), matched
        return pieces, sizes


@kernel
def _match(
    slots: Slots,
    is_whole: Flags,
    codes: Codes,
    starts: Integers,
    ends: Integers,
    spans: Integers,
    sizes: Integers,
) -> None:
    """`spans` is (3, pieces): start, end and group. A word that pieces cannot spell gets none."""
    count = 0
    for word in range(len(starts)):
        at, size = starts[word], 0
        while at < ends[word]:
            group, piece = min(size, 1), count + size
            end = longest(slots, is_whole, group, codes, at, ends[word])
            if not end:
                break
            spans[0, piece], spans[1, piece], spans[2, piece] = at, end, group
            at, size = end, size + 1
        if at == ends[word]:
            sizes[word] = size
            count += size
