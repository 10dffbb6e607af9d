"""A small classifier of the gaps in a sequence: logistic regression over hashed neighbours."""

import base64
import string
import struct
import zlib
from collections.abc import Sequence
from functools import lru_cache
from itertools import compress
from typing import Self

import numpy as np
import regex
from numpy.typing import NDArray

_MOST_BITS = 22
_GAPS_AT_ONCE = 200_000  # each takes 400 bytes while it is decided
_REACH = 3
_PAIR = struct.Struct("=QQ")
_EDGE = _PAIR.pack(1, 1)
_WINDOW = np.arange(2, 4 * _REACH + 2)
# Weights are stored as integer multiples of this.
_STEP = 1 / 24

# The units whose words, and whose shapes, make each feature. The gap lies between -1 and 0.
_TEMPLATES: list[tuple[tuple[int, ...], tuple[int, ...]]] = [
    ((-2,), ()),
    ((-1,), ()),
    ((0,), ()),
    ((1,), ()),
    ((-2, -1), ()),
    ((-1, 0), ()),
    ((0, 1), ()),
    ((-2, -1, 0), ()),
    ((-1, 0, 1), ()),
    ((), (-1, 0)),
    ((), (-2, -1, 0)),
    ((), (-1, 0, 1)),
    ((), (-2, -1, 0, 1)),
    ((-1,), (0,)),
    ((0,), (-1,)),
    ((-1,), (-2, 0)),
    ((0,), (-1, 1)),
    ((-2, -1), (-3, 0)),
    ((-1, 0), (-2, 1)),
    ((0, 1), (-1, 2)),
]
_PLAIN = str.maketrans("123456789’‘“”", "000000000''\"\"")
_CLASSES = {
    "八": regex.compile("[零〇一二三四五六七八九十百千萬万億亿兩两]"),
    "字": regex.compile(r"\p{Lo}"),
    "A": regex.compile(r"\p{Lu}"),
    "a": regex.compile(r"[\p{Ll}\p{M}]"),
}
_ASCII_CLASSES = bytes.maketrans(string.ascii_letters.encode(), b"a" * 26 + b"A" * 26)
_LONG_RUN = regex.compile(r"(\D)\1+|(0000)0+")


def _multipliers() -> NDArray[np.uint64]:
    """(window, templates): a fixed odd number for each word or shape that a template reads."""
    table = np.zeros((2 * _REACH, 2, len(_TEMPLATES)), np.uint64)
    for template, parts in enumerate(_TEMPLATES):
        for part, offsets in enumerate(parts):
            for offset in offsets:
                seed = zlib.crc32(f"{template} {part} {offset}".encode())
                table[_REACH + offset, part, template] = (seed**3 * 0x9E3779B97F4A7C15 | 1) % 2**64
    return table.reshape(-1, len(_TEMPLATES))


_MULTIPLIERS = _multipliers()


class GapModel:
    """A binary classifier of gaps. It learns only how a corpus departs from a rule's log-odds."""

    def __init__(self, weights: NDArray[np.int8] | None = None) -> None:
        self._weights = weights

    @classmethod
    def learn(
        cls,
        units: Sequence[str],
        gaps: Sequence[int],
        priors: Sequence[float],
        answers: Sequence[bool],
    ) -> Self:
        """Train by AdaGrad, on batches in a fixed order. Gap n lies after unit n."""
        if not gaps:
            return cls()
        size = 1 << min(_MOST_BITS, (4 * len(gaps) * len(_TEMPLATES)).bit_length())
        features, prior, answer = _features(units, gaps, size), np.array(priors), np.array(answers)
        features[_seen_once(units, gaps)] = size  # a spare slot, which stays 0
        weights, squares = np.zeros(size + 1, np.float32), np.full(size + 1, 0.05, np.float32)
        order = np.random.default_rng(0)
        for _ in range(6):
            for batch in np.array_split(order.permutation(len(gaps)), max(8, len(gaps) // 2000)):
                odds = weights[features[batch]].sum(1) + prior[batch]
                errors = 0.5 + 0.5 * np.tanh(odds / 2) - answer[batch]
                wrong = np.abs(errors) > 0.01
                touched, which = np.unique(features[batch[wrong]], return_inverse=True)
                gradient = np.bincount(which.ravel(), errors[wrong].repeat(len(_TEMPLATES)))
                squares[touched] += gradient**2
                weights[touched] -= 0.25 * gradient / np.sqrt(squares[touched])
                weights[size] = 0
        return cls(np.clip(np.rint(weights[:size] / _STEP), -127, 127).astype(np.int8))

    def decide(
        self, units: Sequence[str], gaps: Sequence[int], priors: Sequence[float]
    ) -> list[int]:
        """The gaps whose answer is yes."""
        if self._weights is None or not gaps:
            return [gap for gap, prior in zip(gaps, priors, strict=True) if prior > 0]
        chosen: list[int] = []
        for start in range(0, len(gaps), _GAPS_AT_ONCE):
            some = slice(start, start + _GAPS_AT_ONCE)
            sums = self._weights[_features(units, gaps[some], len(self._weights))].sum(1)
            chosen += compress(gaps[some], (sums * _STEP + priors[some] > 0).tolist())
        return chosen

    def to_json(self) -> str | None:
        if self._weights is None:
            return None
        return base64.b64encode(zlib.compress(self._weights.tobytes())).decode()

    @classmethod
    def from_json(cls, stored: str | None) -> Self:
        if stored is None:
            return cls()
        try:
            packed = zlib.decompressobj().decompress(base64.b64decode(stored), 1 << _MOST_BITS)
        except zlib.error as error:
            raise ValueError(f"the segmenter's weights are damaged: {error}") from None
        if len(packed).bit_count() != 1:
            raise ValueError("the segmenter's weights are cut short")
        return cls(np.frombuffer(packed, np.int8))


def _seen_once(units: Sequence[str], gaps: Sequence[int]) -> NDArray[np.bool_]:
    """(gaps, templates) The features that occur once.

    Their weights could leak the corpus's text.
    """
    hashes = _features(units, gaps, 1 << 63)
    _, places, counts = np.unique(hashes, return_inverse=True, return_counts=True)
    return np.asarray(counts[places] == 1).reshape(hashes.shape)


def _features(units: Sequence[str], gaps: Sequence[int], size: int) -> NDArray[np.intp]:
    """(gaps, templates): each feature's slot among `size` weights, a power of two."""
    if 2 * _REACH * len(gaps) < len(units):  # then most units are near no gap
        near = (at for gap in gaps for at in range(gap + 1 - _REACH, gap + 1 + _REACH))
        pairs = [_hashes(units[at]) if 0 <= at < len(units) else _EDGE for at in near]
        windows = np.frombuffer(b"".join(pairs), np.uint64).reshape(len(gaps), -1)
    else:
        edge = _EDGE * _REACH
        hashes = np.frombuffer(b"".join([edge, *map(_hashes, units), edge]), np.uint64)
        windows = hashes.take(2 * np.array(gaps)[:, None] + _WINDOW)
    return ((windows @ _MULTIPLIERS) >> np.uint64(65 - size.bit_length())).astype(np.intp)


@lru_cache(maxsize=1 << 16)
def _hashes(unit: str) -> bytes:
    """The hashes of a word and its shape, as bytes, which join into an array fastest."""
    word = unit[:40]
    if word.isascii() and word.isalpha():
        classes = word.encode().translate(_ASCII_CLASSES).decode()
    else:
        classes = "".join(map(_class_of, word := word.translate(_PLAIN)))
    return _PAIR.pack(_hash(word.lower()), _shape_hash(classes))


@lru_cache(maxsize=1 << 16)
def _class_of(character: str) -> str:
    return next((name for name, pattern in _CLASSES.items() if pattern.match(character)), character)


@lru_cache(maxsize=1 << 12)
def _shape_hash(classes: str) -> int:
    return _hash(_LONG_RUN.sub(r"\1\1\2", classes))


def _hash(text: str) -> int:
    return zlib.crc32(text.encode(errors="replace"))
