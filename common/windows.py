"""Documents of any length, as overlapping windows that a network can read."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from entitype.common.arrays import Integers

States = TypeVar("States", bound=Any)

_MOST_CONTEXT = 64
# A CPU is fastest while a batch fits its cache, and a GPU with large batches.
_BATCH_PIECES = {"cpu": 768, "cuda": 32768}


class Window(NamedTuple):
    """A run of piece ids. `wanted` is the position of each word whose state it provides."""

    ids: Integers
    wanted: Integers


class SpecialTokens(NamedTuple):
    """The ids of the special tokens before a text and after it, and of padding."""

    opening: Integers
    closing: Integers
    padding: int


class PaddedWindows(NamedTuple):
    """`ids` and the mask `real` are (windows, longest). `wanted` indexes them when flattened."""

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
    """Cut a document, given as each word's pieces, into windows that provide each word once.

    Each word has a quarter of a window, or at most 64 pieces, of context on both sides, where the
    document has that much.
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
    """For each window, the rows that `network` gives for its `wanted` positions.

    Windows of similar length share a batch, so that little of it is padding.
    """
    size, framing = _BATCH_PIECES.get(device, _BATCH_PIECES["cpu"]), sum(map(len, frame[:2]))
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
