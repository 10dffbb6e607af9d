"""Documents of any length, as overlapping windows that a network can read."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from entitype.common.arrays import Integers

States = TypeVar("States", bound=Any)

_MOST_CONTEXT = 64
# A CPU is fastest while a pass fits its cache, and a GPU when a pass fills it.
_PIECES_A_PASS = {"cpu": 768, "cuda": 32768}


class Window(NamedTuple):
    """A stretch of pieces, and where the words that it answers for start within it."""

    ids: Integers
    wanted: Integers


class SpecialTokens(NamedTuple):
    """The pieces that a model wants before a text, after it, and as padding."""

    opening: Integers
    closing: Integers
    padding: int


class PaddedWindows(NamedTuple):
    """`ids` and `real` are (windows, longest), and `wanted` counts places through all of that."""

    ids: Integers
    real: NDArray[np.bool_]
    wanted: Integers

    @classmethod
    def of(cls, windows: Sequence[Window], frame: SpecialTokens) -> "PaddedWindows":
        rows = [np.concatenate([frame.opening, window.ids, frame.closing]) for window in windows]
        lengths = np.array([len(row) for row in rows])
        longest = int(lengths.max())
        real = np.arange(longest) < lengths[:, None]
        ids = np.full(real.shape, frame.padding)
        ids[real] = np.concatenate(rows)
        wanted = [one.wanted + len(frame.opening) + n * longest for n, one in enumerate(windows)]
        return cls(ids, real, np.concatenate(wanted))


def cut_document(words: Sequence[Sequence[int]], size: int) -> Iterator[Window]:
    """Cut a document, given as each word's pieces, so that every word is wanted once, in order.

    A wanted word has a quarter of a window, or 64 pieces, on both sides where the document does.
    """
    ids = np.fromiter(chain.from_iterable(words), np.int64)
    lengths = np.fromiter(map(len, words), np.int64)
    firsts = np.cumsum(lengths) - lengths
    margin = min(size // 4, _MOST_CONTEXT)
    done = 0
    while done < len(firsts):
        start = max(0, min(firsts[done] - margin, len(ids) - size))
        end = start + size
        reached = len(firsts) if end >= len(ids) else int(np.searchsorted(firsts, end - margin))
        yield Window(ids[start:end], firsts[done:reached] - start)
        done = reached


def read_windows(
    windows: Sequence[Window],
    frame: SpecialTokens,
    network: Callable[[PaddedWindows], States],
    device: str,
) -> list[States]:
    """For each window, the rows that `network` gives for its wanted places.

    A pass has windows of like length, so that little of it is padding.
    """
    size, framing = _PIECES_A_PASS.get(device, _PIECES_A_PASS["cpu"]), sum(map(len, frame[:2]))
    waiting = sorted(range(len(windows)), key=lambda number: len(windows[number].ids))
    read: dict[int, States] = {}
    while waiting:
        count = max(1, size // (len(windows[waiting[-1]].ids) + framing))
        numbers = waiting[-count:]
        del waiting[-count:]
        states, end = network(PaddedWindows.of([windows[number] for number in numbers], frame)), 0
        for number in numbers:
            read[number] = states[end : (end := end + len(windows[number].wanted))]
    return [read[number] for number in range(len(windows))]
