"""Settings of the whole process that make work on large arrays, or on many objects, faster."""

import ctypes
import gc
import platform
from collections.abc import Iterator
from contextlib import contextmanager

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # from glibc's malloc.h
_GIGABYTE = 1 << 30


def keep_freed_memory() -> None:
    """Stop glibc from handing each large array back to the kernel, to fault it in again later."""
    if platform.libc_ver()[0] == "glibc":
        for threshold in (_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD):
            ctypes.CDLL(None).mallopt(threshold, _GIGABYTE)


def collect_rarely() -> None:
    """Collect garbage less often: imports and tasks make millions of objects, but few cycles."""
    gc.set_threshold(500_000)
    if not gc.get_freeze_count():
        # Together these move every object to the oldest generation, without scanning any.
        gc.freeze()
        gc.unfreeze()


@contextmanager
def collector_paused() -> Iterator[None]:
    """Pause garbage collection for work without cycles. A collection walks all torch's objects."""
    if was_on := gc.isenabled():
        gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()
