"""Concurrent requests in shared batches.

Nothing waits for a batch to fill: what arrives while one is tagged makes up the next.
"""

import asyncio
import time
import traceback
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

from entitype.common.progress import warn
from entitype.formats.results import TaggedItem

Tag = Callable[[Sequence[str]], list[TaggedItem]]

# A batch has as many characters as the tagger gets through in this time, within these bounds.
_SECONDS, _SMALLEST, _LARGEST = 0.25, 2_000, 60_000
_CHARACTERS_A_TEXT = 20  # so that empty texts fill a batch too


class _PendingRequest:
    """One request. Its `answer` is None if the tagger failed on it."""

    def __init__(self, texts: Sequence[str]) -> None:
        self.texts, self.left = deque(texts), sum(map(_size, texts))
        self.items: list[TaggedItem] = []
        self.answer: asyncio.Future[list[TaggedItem] | None] = (
            asyncio.get_running_loop().create_future()
        )

    def take(self) -> str:
        self.left -= _size(self.texts[0])
        return self.texts.popleft()

    def add(self, items: list[TaggedItem] | None) -> None:
        self.items += items or ()
        if not self.answer.done() and (items is None or not self.texts):
            self.answer.set_result(None if items is None else self.items)


class Batcher:
    """Batches requests in the event loop, and tags in one thread, so the loop is free to answer."""

    def __init__(self, tag: Tag) -> None:
        self._tag, self._thread = tag, ThreadPoolExecutor(1, "tagger")
        self._queue: list[_PendingRequest] = []
        self._working: asyncio.Task[None] | None = None
        self._room, self._head_was_passed = _SMALLEST, False

    def submit(self, texts: Sequence[str]) -> asyncio.Future[list[TaggedItem] | None]:
        """A future for the texts' items, or None if the tagger fails.

        Cancelling it drops the rest.
        """
        request = _PendingRequest(texts)
        if not texts:
            request.add([])
        self._queue.append(request)
        if not self._working:
            self._working = asyncio.create_task(self._work())
        return request.answer

    async def _work(self) -> None:
        loop = asyncio.get_running_loop()
        while batch := self._next_batch():
            parts = list(batch.values())
            tagged = await loop.run_in_executor(self._thread, self._tag_parts, parts)
            for request, items in zip(batch, tagged, strict=True):
                request.add(items)
        self._working = None

    def _next_batch(self) -> dict[_PendingRequest, list[str]]:
        """Short requests go first, but the head of the queue is never skipped twice in a row.

        A text is never cut, so one that is longer than a batch has a batch to itself.
        """
        queue = [request for request in self._queue if not request.answer.done()]
        batch: dict[_PendingRequest, list[str]] = {}
        room = self._room
        for request in (
            queue if self._head_was_passed else sorted(queue, key=lambda request: request.left)
        ):
            while request.texts and (not batch or _size(request.texts[0]) <= room):
                room -= _size(request.texts[0])
                batch.setdefault(request, []).append(request.take())
        self._head_was_passed = bool(queue) and queue[0] not in batch
        self._queue = sorted(queue, key=batch.__contains__)  # served requests go last
        return batch

    def _tag_parts(self, parts: list[list[str]]) -> list[list[TaggedItem] | None]:
        """If the batch fails, each request's part is tried alone."""
        texts, started = [text for part in parts for text in part], time.perf_counter()
        try:
            items = iter(self._tag(texts))
        except Exception as error:
            if parts[1:]:
                return [self._tag_parts([part])[0] for part in parts]
            # The error's own message may quote the text.
            places = "".join(traceback.format_tb(error.__traceback__))
            warn(f"A request failed with {type(error).__name__}, at:\n{places.rstrip()}")
            return [None]
        rate = sum(map(_size, texts)) / (time.perf_counter() - started)
        self._room = min(max(int(rate * _SECONDS), _SMALLEST), _LARGEST)
        return [[next(items) for _ in part] for part in parts]


def _size(text: str) -> int:
    return len(text) + _CHARACTERS_A_TEXT
