"""A contextual model's states for each word, whatever engine runs it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from entitype.common.arrays import Floats, run_starts
from entitype.common.windows import PaddedWindows, SpecialTokens, read_windows
from entitype.runtime.features.contexts import (
    Context,
    Document,
    Pieces,
    WordWindow,
    context_spans,
    equal_words,
    word_windows,
    words_by_document,
)
from entitype.runtime.features.text import Text

Pooling = Literal["first", "mean", "first and mean"]
"""A word's state is its first piece's, or the mean of its pieces'. With both, the mean of the top
layer follows the first piece's layers as one more."""

_WINDOWS_AT_ONCE = 1024


@dataclass(frozen=True)
class WindowSettings:
    """How a model reads words. `size` is the most pieces in a window, without special tokens.

    `document_pooling` is the weight, in a word's state, of that word's mean state in its document.
    """

    context: Context
    size: int
    layers: int
    width: int
    pooling: Pooling = "first"
    document_pooling: float = 0.0


@dataclass(frozen=True)
class WordStates:
    """`network` gives (wanted, layers, width) for a batch of windows."""

    reading: WindowSettings
    cut: Callable[[Sequence[str]], Pieces]
    frame: SpecialTokens
    network: Callable[[PaddedWindows], Floats]
    device: str = "cpu"

    def __call__(self, text: Text) -> Floats:
        """(tokens, layers, width)"""
        reading, texts, of_forms = (
            self.reading,
            words_by_document(text.sentences),
            self.cut(text.forms),
        )
        pieces = [of_forms[form] for form in text.form_of.tolist()]
        windows = [
            window
            for stretch in context_spans(texts, pieces, reading.context, reading.size)
            for window in word_windows(
                pieces, stretch, reading.size, every_piece=reading.pooling != "first"
            )
        ]
        layers = reading.layers + (reading.pooling == "first and mean")
        states = np.zeros((len(pieces), layers, reading.width), np.float32)
        for start in range(0, len(windows), _WINDOWS_AT_ONCE):
            some = windows[start : start + _WINDOWS_AT_ONCE]
            read = read_windows([one.window for one in some], self.frame, self.network, self.device)
            for window, own in zip(some, read, strict=True):
                self._add(states, window, own)
        if reading.document_pooling and len(states):
            states += np.float32(reading.document_pooling) * (
                _document_means(states, texts) - states
            )
        return states

    def _add(self, states: Floats, window: WordWindow, own: Floats) -> None:
        _, words, shares, is_first = window
        pooling = self.reading.pooling
        if pooling != "mean":
            states[words[is_first], : own.shape[1]] = own[is_first]
        if pooling != "first":
            layers, firsts = slice(0 if pooling == "mean" else -1, None), run_starts(words)
            weighted = own[:, layers] * shares[:, None, None]
            states[words[firsts], layers] += np.add.reduceat(weighted, firsts)


def _document_means(states: Floats, texts: list[Document]) -> Floats:
    group_of = equal_words(texts)
    sizes = np.bincount(group_of)
    sums = np.add.reduceat(states[np.argsort(group_of, kind="stable")], np.cumsum(sizes) - sizes)
    means: Floats = np.divide(sums, sizes[:, None, None], dtype=np.float32)[group_of]
    return means
