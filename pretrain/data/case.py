"""Rewriting some sentences in another case, since people do not capitalise as Wikipedia does."""

from functools import lru_cache
from itertools import chain

import numpy as np

from entitype.common.arrays import Integers
from entitype.common.masking import MaskedRows
from entitype.common.pieces import WordPieces
from entitype.pretrain.data.draws import Purpose, RowDraws
from entitype.pretrain.data.splicing import splice

# Of the sentences that change, 70% go to lower case, 20% to title case and 10% to capitals.
CHANGES = (str.lower, str.title, str.upper)
_SHARES = np.array([0.7, 0.9, 1.0])
_SENTENCE_ENDS = (".", "!", "?")


def case_changes(rate: float, draws: RowDraws, rows: Integers, places: Integers) -> Integers:
    """Draw an index into CHANGES for each sentence, or len(CHANGES) to leave it unchanged."""
    return np.searchsorted(rate * _SHARES, draws.uniform(rows, places, Purpose.CASE), "right")


class CaseAugmenter:
    """A changed word is tokenised again, as a tagger's input would be, and keeps its label."""

    def __init__(self, pieces: WordPieces) -> None:
        self._pieces, prefix = pieces, pieces.continuing_prefix or ""
        spellings = [pieces.piece(number) for number in range(pieces.size)]
        self._letters = [spelling.removeprefix(prefix) for spelling in spellings]
        self._continues = np.array([spelling.startswith(prefix) for spelling in spellings])
        self._ends_sentence = np.isin(spellings, _SENTENCE_ENDS)
        self._changed = lru_cache(maxsize=1 << 18)(self._change)

    def vary(self, rows: MaskedRows, rate: float, draws: RowDraws) -> MaskedRows:
        """The rows with about `rate` of their sentences changed."""
        pieces, edges = rows.input_ids, np.append(0, np.cumsum(rows.lengths))
        sentences = np.union1d(edges, np.flatnonzero(self._ends_sentence[pieces]) + 1)
        row = np.searchsorted(edges, sentences[:-1], "right") - 1
        changes = case_changes(rate, draws, row, sentences[:-1] - edges[row])
        changes = changes.repeat(np.diff(sentences))

        starts_word = np.append(~self._continues[pieces], True)
        starts_word[sentences] = True
        words = np.flatnonzero(starts_word)
        chosen = np.flatnonzero(changes[words[:-1]] < len(CHANGES))
        starts, ends = words[chosen], words[chosen + 1]
        flat, places = tuple(pieces.tolist()), (starts, ends, changes[starts])
        new = [
            self._changed(flat[start:end], change)
            for start, end, change in zip(*(part.tolist() for part in places), strict=True)
        ]
        sizes = np.fromiter(map(len, new), np.int64)
        varied, place = splice(pieces, starts, ends, np.fromiter(chain(*new), np.int64), sizes)
        return MaskedRows(varied, rows.labels.repeat(np.diff(place)), np.diff(place[edges]))

    def _change(self, word: tuple[int, ...], change: int) -> tuple[int, ...]:
        if self._pieces.mask_id in word or self._pieces.unknown_id in word:
            return word
        return self._pieces.cut(CHANGES[change]("".join(self._letters[piece] for piece in word)))
