"""One job at a time in an output folder, also across the nodes of a network file system.

filelock touches the lease's file as a heartbeat, and takes over a lease whose holder is dead. It
would make a second job wait, so that job watches the file and is refused at the first heartbeat.
"""

import _thread
import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import SoftFileLease, Timeout

from entitype.common.errors import EntitypeError, InputError
from entitype.common.progress import note

HEARTBEAT_SECONDS = 1.0
EXPIRY_SECONDS = 15.0

# Not SIGINT, which a job that a script starts in the background ignores.
_LOST_SIGNAL = signal.SIGUSR2


@contextmanager
def lease(folder: Path, name: str = "lease") -> Iterator[None]:
    """Hold `folder`, creating it if need be. Leases with different names do not conflict."""
    path = folder / f".{name}.lock"
    lock = SoftFileLease(
        path,
        lease_duration=EXPIRY_SECONDS,
        timeout=10 * EXPIRY_SECONDS,  # for a dead lease that this user may not remove
        heartbeat_interval=HEARTBEAT_SECONDS,
        on_compromise=lambda _: _thread.interrupt_main(_LOST_SIGNAL),
    )
    try:
        with lock.acquire(cancel_check=_HeartbeatWatch(path).refuse_if_beating), _interruptible():
            yield
    except Timeout:
        raise EntitypeError(f"{path} is left from a dead job. Remove it.") from None
    except KeyboardInterrupt:
        if lock.compromise:
            raise EntitypeError(
                f"{folder} was removed, or taken over while this job stood still."
            ) from None
        raise


def refuse_if_leased(folder: Path, names: str) -> None:
    """Refuse if a lease whose name matches the glob `names` is alive, without taking it."""
    watches = [_HeartbeatWatch(path) for path in folder.glob(f".{names}.lock")]
    deadline = time.monotonic() + EXPIRY_SECONDS
    while any(watch.path.exists() for watch in watches) and time.monotonic() < deadline:
        for watch in watches:
            watch.refuse_if_beating()
        time.sleep(HEARTBEAT_SECONDS / 4)


class _HeartbeatWatch:
    def __init__(self, path: Path) -> None:
        self.path, self.beats = path, set[float]()

    def refuse_if_beating(self) -> bool:
        with suppress(FileNotFoundError), self.path.open("rb") as file:  # NFS drops what it cached
            if not self.beats:
                note(f"{self.path.parent} is locked; checking whether that job is alive.")
            self.beats.add(os.fstat(file.fileno()).st_mtime)
        if len(self.beats) > 1 and (owner := SoftFileLease(self.path).owner):
            raise InputError(
                f"Another job, on {owner.hostname.partition('?')[0]}, is writing to "
                f"{self.path.parent}. Wait for it, or choose another output folder."
            )
        return False


@contextmanager
def _interruptible() -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    earlier = signal.signal(_LOST_SIGNAL, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(_LOST_SIGNAL, earlier)
