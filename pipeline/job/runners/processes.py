"""Worker processes on this machine, which open no port and end with the job that started them."""

import os
import subprocess
import sys
import threading
import traceback
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from multiprocessing.connection import Connection, Pipe, wait
from queue import SimpleQueue
from typing import Any, TypeVar, cast

from entitype.common.errors import EntitypeError

T = TypeVar("T")

# Ctrl-C is for the job, which ends its workers.
_BOOT = f"""
import signal, sys
signal.signal(signal.SIGINT, signal.SIG_IGN)
import {__name__} as processes
processes.serve(int(sys.argv[1]))
"""
_ANSWERS_HELD = 4  # for each worker, while a slower one holds up their order


@contextmanager
def started(count: int) -> Iterator[list[Connection]]:
    """New interpreters, since a fork is unsafe in a program that has threads."""
    with ExitStack() as stack:
        yield [stack.enter_context(_worker()) for _ in range(count)]


def in_order(pipes: Sequence[Connection], calls: Iterable[Callable[[], T]]) -> Iterator[T]:
    """Each call's result, from the worker that has least to do. The first failure is raised."""
    owed = {pipe: deque[int]() for pipe in pipes}
    answers: dict[int, T] = {}
    waiting, sent, given = iter(calls), 0, 0
    while True:
        freest = min(pipes, key=lambda pipe: len(owed[pipe]))
        # A second call lies ready, so that no worker idles while this process writes.
        has_room = len(owed[freest]) < 2 and sent - given < _ANSWERS_HELD * len(pipes)
        if has_room and (call := next(waiting, None)):
            with _alive():
                freest.send(call)
            owed[freest].append(sent)
            sent += 1
        elif given in answers:
            yield answers.pop(given)
            given += 1
        elif given == sent:
            return
        else:
            for pipe in cast(list[Connection], wait(pipes)):
                with _alive():
                    answer = pipe.recv()
                if isinstance(answer, Exception):
                    raise answer
                answers[owed[pipe].popleft()] = answer


@contextmanager
def _alive() -> Iterator[None]:
    try:
        yield
    except (EOFError, ConnectionError):
        raise EntitypeError(
            "A worker was ended, perhaps for lack of memory. Run the same command again, with "
            "fewer --workers if so; a folder keeps its finished splits."
        ) from None


@contextmanager
def _worker() -> Iterator[Connection]:
    ours, theirs = Pipe()
    command = [sys.executable, "-P", "-c", _BOOT, str(theirs.fileno())]
    with ours, subprocess.Popen(command, pass_fds=[theirs.fileno()]) as process:
        theirs.close()
        try:
            yield ours
        finally:
            process.kill()


def serve(descriptor: int) -> None:
    pipe = Connection(descriptor)
    calls: SimpleQueue[Callable[[], Any]] = SimpleQueue()

    def listen() -> None:
        """The pipe closes when the job ends, even by `kill -9`, and its workers end with it."""
        try:
            while True:
                calls.put(pipe.recv())
        except (EOFError, ConnectionError):
            pass
        except Exception:
            traceback.print_exc()
        os._exit(1)

    threading.Thread(target=listen, daemon=True).start()
    while True:
        try:
            answer = calls.get()()
        except (EntitypeError, OSError) as error:
            answer = error
        except Exception:
            answer = RuntimeError(traceback.format_exc())
        pipe.send(answer)
