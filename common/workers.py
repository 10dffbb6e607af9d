"""A `ProcessPoolExecutor` whose workers stop with their parent. It opens no port."""

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from multiprocessing.connection import Connection, wait
from types import ModuleType
from typing import Any, Generic, TypeVar

from entitype.common.errors import EntitypeError

T = TypeVar("T")

_CALLS_AHEAD = 4  # for each worker, so that none idles while a slow call holds up the order
_INTERRUPT = signal.SIGUSR2

# A worker's own state.
_function: Callable[..., Any]
_interrupted = threading.Event()


class WorkerPool(Generic[T]):
    """Calls the workers' function with the arguments that it is given."""

    def __init__(self, executor: ProcessPoolExecutor, count: int) -> None:
        self._executor, self._count = executor, count

    def submit(self, *arguments: Any) -> Future[T]:
        with _starting_processes():
            return self._executor.submit(_call, *arguments)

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
    count: int, function: Callable[..., T], *, remedy: str, fork: bool = False
) -> Iterator[WorkerPool[T]]:
    """Up to `count` workers, each of which receives `function` once.

    An exception in the block interrupts their calls. Killing them could hang the executor.
    `remedy` ends the error for a worker that something else has killed. With `fork`, the workers
    share this process's memory, and `function` need not be picklable.
    """
    context = multiprocessing.get_context("fork") if fork else multiprocessing.get_context("spawn")
    interruption, interrupter = context.Pipe(duplex=False)
    with _starting_processes():
        executor = ProcessPoolExecutor(count, context, _start_worker, (function, interruption))
    with interruption, interrupter:
        try:
            yield WorkerPool(executor, count)
        except BrokenExecutor:
            message = f"A worker was killed, perhaps for lack of memory. {remedy}"
            raise EntitypeError(message) from None
        except BaseException:
            interrupter.send(None)
            raise
        finally:
            executor.shutdown(cancel_futures=True)


@contextmanager
def _starting_processes() -> Iterator[None]:
    """Keep a new process from running the user's script, or importing from the current folder.

    It also inherits the blocked signals, which leaves a request to stop to the parent.
    """
    with ExitStack() as undo:
        undo.callback(sys.modules.update, __main__=sys.modules["__main__"])
        sys.modules["__main__"] = ModuleType("__main__")
        if not os.environ.get("PYTHONSAFEPATH"):
            os.environ["PYTHONSAFEPATH"] = "1"
            undo.callback(os.environ.pop, "PYTHONSAFEPATH")
        blocked = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGUSR1})
        undo.callback(signal.pthread_sigmask, signal.SIG_SETMASK, blocked)
        yield


def _start_worker(function: Callable[..., Any], interruption: Connection) -> None:
    global _function
    _function, main_thread = function, threading.get_ident()

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            wait([interruption, parent.sentinel])
            _interrupted.set()
            signal.pthread_kill(main_thread, _INTERRUPT)
            parent.join()  # which also returns after `kill -9`
        os._exit(1)

    signal.signal(_INTERRUPT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # by which a broken executor ends its workers
    threading.Thread(target=watch, daemon=True).start()


def _call(*arguments: Any) -> Any:
    signal.signal(_INTERRUPT, signal.default_int_handler)
    try:
        if _interrupted.is_set():
            raise KeyboardInterrupt
        return _function(*arguments)
    finally:
        signal.signal(_INTERRUPT, signal.SIG_IGN)
