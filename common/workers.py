"""A `ProcessPoolExecutor` whose workers end with their parent. It opens no port."""

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing.connection import Connection
from types import ModuleType
from typing import Any, Generic, TypeVar

from entitype.common.errors import EntitypeError

T = TypeVar("T")

_CALLS_AHEAD = 4  # for each worker, so that none idles while a slow call holds up the order
_STOP_REQUESTS = {signal.SIGINT, signal.SIGUSR1}
_SUBMITTING = threading.Lock()

_function: Callable[..., Any]  # set in each worker


class WorkerPool(Generic[T]):
    """Calls the workers' function with the arguments that it is given."""

    def __init__(self, executor: ProcessPoolExecutor, count: int) -> None:
        self._executor, self._count = executor, count

    def submit(self, *arguments: Any) -> Future[T]:
        """The executor starts its workers in this call.

        A new worker would run the user's script again, unless `__main__` is hidden from it. It
        inherits the blocked signals, which leaves Ctrl-C to the parent.
        """
        with _SUBMITTING:
            main, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
            blocked = signal.pthread_sigmask(signal.SIG_BLOCK, _STOP_REQUESTS)
            try:
                return self._executor.submit(_call, *arguments)
            finally:
                sys.modules["__main__"] = main
                signal.pthread_sigmask(signal.SIG_SETMASK, blocked)

    def starmap(self, calls: Iterable[Iterable[Any]]) -> Iterator[T]:
        """The results in order. Unlike the executor's `map`, it reads only a few calls ahead."""
        pending: deque[Future[T]] = deque()
        for arguments in calls:
            pending.append(self.submit(*arguments))
            while pending and (pending[0].done() or len(pending) >= _CALLS_AHEAD * self._count):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


@contextmanager
def worker_pool(
    count: int, function: Callable[..., T], *, remedy: str, fork: bool = False, wait: bool = True
) -> Iterator[WorkerPool[T]]:
    """Up to `count` workers, each of which receives `function` once.

    `remedy` ends the error for a killed worker. With `fork`, the workers share this process's
    memory and `function` need not be picklable. Without `wait`, leaving the block abandons the
    calls that are running.
    """
    context = multiprocessing.get_context("fork") if fork else multiprocessing.get_context("spawn")
    reader, writer = context.Pipe(duplex=False)
    executor = ProcessPoolExecutor(count, context, _start_worker, (function, reader, writer))
    with reader, writer:
        try:
            yield WorkerPool(executor, count)
        except BrokenExecutor:
            raise EntitypeError(
                f"A worker was killed, perhaps for lack of memory. {remedy}"
            ) from None
        finally:
            if not wait:
                writer.close()
            executor.shutdown(cancel_futures=wait)


def _start_worker(function: Callable[..., Any], reader: Connection, writer: Connection) -> None:
    """The worker exits when the parent's end of the pipe closes, which `kill -9` does too."""

    def watch() -> None:
        reader.poll(None)
        os._exit(1)

    global _function
    _function = function
    writer.close()
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # by which a broken executor ends its workers
    threading.Thread(target=watch, daemon=True).start()


def _call(*arguments: Any) -> Any:
    return _function(*arguments)
