"""Running stages on this machine, each in a process of its own."""

import ctypes
import math
import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import NamedTuple

from entitype.common.errors import EntitypeError, InputError
from entitype.common.lease import lease
from entitype.common.progress import note
from entitype.launch.chain.receipts import Receipts
from entitype.launch.chain.recipe import PretrainTable, Recipe
from entitype.launch.chain.stage import Stage, StageKind
from entitype.pretrain.launchers import LOOPBACK
from entitype.pretrain.run.signals import STOP_SIGNALS

# -P keeps the user's own modules, in the current folder, from hiding the libraries'.
_MODULE = (sys.executable, "-P", "-m")
_PR_SET_PDEATHSIG = 1
_GRACE_SECONDS = 30


class Launch(NamedTuple):
    """A command, and the environment variables of each process that runs it."""

    command: Sequence[str]
    ranks: Sequence[Mapping[str, object]] = ({},)


def run_here(recipe: Recipe, stages: Sequence[Stage]) -> None:
    out = Path(recipe.out)
    receipts = Receipts(out)
    with lease(out):
        for number, stage in enumerate(stages, 1):
            note(f"[{number}/{len(stages)}] {stage.name}")
            started, receipt = time.monotonic(), receipts.begin(stage)
            for launch in _launches(recipe, stage):
                if status := _call(launch):
                    raise _failure(stage, status)
            receipt.touch()
            note(f"{stage.name} took {timedelta(seconds=round(time.monotonic() - started))}.")


def _count_ranks(table: PretrainTable) -> int:
    if table.ranks != "gpu":
        return table.ranks
    import torch

    from entitype.common.tensors.devices import gpus_given

    if not (gpus := torch.cuda.device_count()) and not gpus_given():
        raise InputError('pretrain.ranks is "gpu", but torch finds none. Give a number of ranks.')
    return max(gpus, 1)  # a single rank then reports why torch cannot use its GPUs


def _launches(recipe: Recipe, stage: Stage) -> Iterator[Launch]:
    command = [*_MODULE, "entitype.launch", *stage.command]
    if stage.kind != StageKind.PRETRAIN or not recipe.pretrain:
        yield Launch(command)
        return
    yield Launch([*command, "--prepare", "--set-aside"])
    if (ranks := _count_ranks(recipe.pretrain)) == 1:
        yield Launch(command)
        return
    # This avoids torchrun, whose store listens on every interface.
    with socket.create_server((LOOPBACK, 0)) as free:
        shared = {
            "WORLD_SIZE": ranks,
            "MASTER_ADDR": LOOPBACK,
            "MASTER_PORT": free.getsockname()[1],
        }
    yield Launch(command, [shared | {"RANK": rank, "LOCAL_RANK": rank} for rank in range(ranks)])


def _call(launch: Launch) -> int:
    """Run processes that never outlive this one, and pass on a request to stop."""
    end_with_parent = None
    if sys.platform == "linux":
        end_with_parent = partial(_end_with_parent, ctypes.CDLL(None), os.getpid())
    stops: list[int] = []
    processes: list[subprocess.Popen[bytes]] = []

    def stop(number: int, _: object = None) -> None:
        stops.append(number)
        for process in processes:
            process.terminate()

    with ExitStack() as stack:
        for number in STOP_SIGNALS:
            stack.callback(signal.signal, number, signal.signal(number, stop))
        for variables in launch.ranks:
            environment = os.environ | {name: str(value) for name, value in variables.items()}
            process = subprocess.Popen(
                launch.command, stdout=2, env=environment, preexec_fn=end_with_parent
            )
            processes.append(stack.enter_context(process))
        try:
            status = _wait(processes)
        except KeyboardInterrupt:
            stop(signal.SIGINT)
            _wait(processes)
            raise
    return status or (-stops[0] if stops else 0)


def _wait(processes: Sequence[subprocess.Popen[bytes]]) -> int:
    """Return the first failure's exit status. The other ranks get some time to report and exit."""
    failure, deadline = 0, math.inf
    while True:
        statuses = [process.poll() for process in processes]
        if not failure and (failure := next(filter(None, statuses), 0)):
            deadline = time.monotonic() + _GRACE_SECONDS
        if None not in statuses:
            return failure
        if time.monotonic() > deadline:
            for process in processes:
                process.kill()
        time.sleep(0.1)  # a blocking wait would sleep through a signal that lands on another thread


def _end_with_parent(libc: ctypes.CDLL, parent: int) -> None:
    libc.prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)
    if os.getppid() != parent:
        os._exit(1)


def _failure(stage: Stage, status: int) -> EntitypeError:
    """Describe a failure briefly. The stage has printed its own error, unless a signal ended it."""
    how = f"was ended by {signal.Signals(-status).name}" if status < 0 else "did not finish"
    error = EntitypeError(f"{stage.name} {how}. The same command goes on from there.")
    error.exit_status = status if status > 0 else 128 - status
    return error
