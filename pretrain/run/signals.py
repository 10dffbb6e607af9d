"""TERM and USR1, as a request to save and stop."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

STOP_SIGNALS = (signal.SIGTERM, signal.SIGUSR1)


@dataclass
class StopRequest:
    made: bool = False


@contextmanager
def stop_requests() -> Iterator[StopRequest]:
    """Record the signals, and leave it to the ranks to agree on a step at which to stop."""
    request = StopRequest()

    def handle(*_: object) -> None:
        request.made = True

    earlier = {number: signal.signal(number, handle) for number in STOP_SIGNALS}
    try:
        yield request
    finally:
        # A launcher passes the signal on to the other ranks, and must not kill one on its way out.
        for number, handler in earlier.items():
            signal.signal(number, signal.SIG_IGN if request.made else handler)
