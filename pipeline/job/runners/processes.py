"""Worker processes on this machine, which open no port and end with the job that started them.

A fork is unsafe in a program that has threads, as the job's has. So one new interpreter imports
what the workers need, once, and they are forks of that.
"""

import gc
import logging
import os
import signal
import socket
import subprocess
import sys
import threading
import traceback
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from importlib import import_module
from multiprocessing.connection import Connection, Pipe, wait
from queue import SimpleQueue
from typing import Any, NamedTuple, NoReturn, TypeVar, cast

from entitype.common.errors import EntitypeError
from entitype.common.memory import collector_paused

T = TypeVar("T")

# Ctrl-C is for the job, which ends its workers.
_BOOT = f"""
import signal, sys
signal.signal(signal.SIGINT, signal.SIG_IGN)
import {__name__} as processes
processes.fork_workers(int(sys.argv[1]), sys.argv[2:])
"""
_ANSWERS_HELD = 4  # for each worker, while a slower one holds up their order

BEAM = ("entitype.pipeline.job.transforms", "apache_beam.runners.portability.fn_api_runner")


class _Parent(NamedTuple):
    """The workers' parent. It forks one for each descriptor that is sent to its `line`."""

    process: subprocess.Popen[bytes]
    line: socket.socket


_warm: list[_Parent] = []


@contextmanager
def warming_up(modules: Sequence[str]) -> Iterator[None]:
    """Import these for the workers that the block may start, while this process is still busy."""
    with _parent(modules) as parent:
        _warm.append(parent)
        try:
            yield
        finally:
            if _warm:  # it was not needed, and may still be importing
                _warm.pop().process.kill()


@contextmanager
def started(count: int, modules: Sequence[str] = ()) -> Iterator[list[Connection]]:
    with ExitStack() as stack:
        process, line = _warm.pop() if _warm else stack.enter_context(_parent(modules))
        stack.callback(process.wait)
        stack.enter_context(line)
        pipes = []
        for _ in range(count):
            ours, theirs = Pipe()
            pipes.append(stack.enter_context(ours))
            with theirs, _alive():
                socket.send_fds(line, [b"."], [theirs.fileno()])
        yield pipes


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
def _parent(modules: Sequence[str]) -> Iterator[_Parent]:
    ours, theirs = socket.socketpair()
    command = [sys.executable, "-P", "-c", _BOOT, str(theirs.fileno()), *modules]
    with subprocess.Popen(command, pass_fds=[theirs.fileno()]) as process, ours:
        theirs.close()
        yield _Parent(process, ours)


def fork_workers(descriptor: int, modules: Sequence[str]) -> None:
    """The line closes when the job ends, even by `kill -9`, and its workers end with it."""
    logging.disable(logging.WARNING)  # Beam warns of cloud clients that are not needed
    with collector_paused():
        for module in modules:
            import_module(module)
        gc.freeze()  # a collection would write to each object, and so copy its page
    logging.disable(logging.NOTSET)
    line, workers = socket.socket(fileno=descriptor), []
    while pipes := socket.recv_fds(line, 1, 1)[1]:
        if not (worker := os.fork()):
            line.close()
            _serve(pipes[0])
        os.close(pipes[0])
        workers.append(worker)
    for worker in workers:
        os.kill(worker, signal.SIGKILL)
    for worker in workers:
        os.waitpid(worker, 0)
    os._exit(0)


def _serve(descriptor: int) -> NoReturn:
    pipe = Connection(descriptor)
    calls: SimpleQueue[Callable[[], Any]] = SimpleQueue()

    def listen() -> None:
        """Calls are taken in while one runs, so that the job never waits to send."""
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
