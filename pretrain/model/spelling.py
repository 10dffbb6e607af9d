"""A key for each word of a row of pieces, which is independent of case and tokenisation."""

import torch
from torch import Tensor, nn

from entitype.common.names.keys import BASE, LONGEST_WORD, fold, spelling_of
from entitype.common.pieces import WordPieces


class Spelling(nn.Module):
    """A word's key is the sum of letter[i] * BASE**i in 64 bits, so its pieces' keys add up to it.

    `pieces` is (vocabulary, 3): each piece's key, its length, and 1 if it continues a word.
    """

    pieces: Tensor
    powers: Tensor

    def __init__(self, pieces: Tensor) -> None:
        super().__init__()
        powers = [_wrapped(BASE**place) for place in range(LONGEST_WORD)]
        self.register_buffer("pieces", pieces, persistent=False)
        self.register_buffer("powers", torch.tensor(powers), persistent=False)

    @classmethod
    def of(cls, pieces: WordPieces) -> "Spelling":
        """If the tokenizer does not mark the pieces that continue a word, each piece is a word."""
        prefix = pieces.continuing_prefix or ""
        rows = []
        for piece in map(pieces.piece, range(pieces.size)):
            letters = fold(piece.removeprefix(prefix))
            key = spelling_of(letters)
            rows.append((_wrapped(key), len(letters), bool(prefix) and piece.startswith(prefix)))
        return cls(torch.tensor(rows))

    def forward(self, ids: Tensor, starts_row: Tensor) -> tuple[Tensor, Tensor]:
        """Return the key and the start of each token's word. All four tensors are (tokens,)."""
        keys, letters, continues = self.pieces.index_select(0, ids).unbind(1)
        places = torch.arange(len(ids), device=ids.device)
        firsts = (places * (starts_row | (continues == 0))).cummax(0).values
        before = letters.cumsum(0) - letters
        within = (before - before[firsts]).clamp(max=LONGEST_WORD - 1)
        sums = torch.zeros_like(keys).index_add_(0, firsts, keys * self.powers[within])
        return sums[firsts], firsts


def _wrapped(number: int) -> int:
    return (number + (1 << 63)) % (1 << 64) - (1 << 63)
