"""The server's limits. A request beyond one is refused at once."""

from typing import NamedTuple


class Limits(NamedTuple):
    """`queue` counts requests from their headers to their answer, so it bounds memory too."""

    body_bytes: int = 1_000_000
    text_characters: int = 100_000
    queue: int = 256
    texts: int = 10_000
    body_seconds: float = 30
