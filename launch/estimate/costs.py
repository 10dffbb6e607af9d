"""A stage's cost, the measured rates behind it, and how it is worded."""

from pathlib import Path
from typing import NamedTuple

from entitype.common.settings import read_toml

RATES: dict[str, dict[str, float]] = read_toml(Path(__file__).with_name("rates.toml"))


class Cost(NamedTuple):
    """Bytes of `disk`, CPU seconds, and wall-clock seconds on `devices`.

    `notes` explain the figures in whole sentences. If `is_known` is false, the figures leave out a
    part, which the notes name.
    """

    notes: list[str]
    disk: float = 0
    core_seconds: float = 0
    seconds: float = 0
    devices: str = ""
    is_known: bool = True

    def __str__(self) -> str:
        figures = {
            f"{size(self.disk)} of disk": self.disk,
            duration(self.core_seconds, "core-"): self.core_seconds,
            f"{duration(self.seconds)} of pretraining on {self.devices}": self.seconds,
        }
        if not (text := ", ".join(words for words, figure in figures.items() if figure)):
            return "nothing" if self.is_known else "not known"
        return text if self.is_known else f"{text}, and a part that is not known"


def size(count: float) -> str:
    return f"{rounded(count / 1e9)} GB" if count >= 1e9 else f"{rounded(count / 1e6)} MB"


def duration(seconds: float, kind: str = "") -> str:
    if seconds < 3600:
        return f"{rounded(seconds / 60)} {kind}minutes"
    return f"{rounded(seconds / 3600)} {kind}hours"


def rounded(number: float) -> str:
    """Round to two significant digits, since no estimate is more accurate than that."""
    return f"{float(f'{number:.2g}'):,f}".rstrip("0").rstrip(".")
